package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/analysis/programs"
	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/toolchain"
)

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:                   "explain [TOOL | PROGRAM | SERVER | coding | -- COMMAND]",
		Short:                 "Show what each tool needs, what one command does, or what the preset holds",
		Example:               "  remit explain Grep\n  remit explain sort\n  remit explain playwright\n  remit explain coding\n  remit explain -- 'cd src && sed -i s/a/b/ *.go'",
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case cmd.ArgsLenAtDash() == 0 && len(args) > 0:
				return a.explainCall(commandLine(args))
			case len(args) == 0:
				return a.explainDirectory()
			case len(args) == 1 && args[0] == config.CodingPreset:
				return a.explainPreset()
			case len(args) == 1:
				return a.explainName(args[0])
			default:
				return usagef("name one tool or program, or put a command after --")
			}
		},
	}
}

// publishedDirectory is all that `remit explain` lists.
type publishedDirectory struct {
	Tools    []analysis.Entry            `json:"tools"`
	Programs []programs.Family           `json:"programs"`
	Servers  map[string][]mcptools.Entry `json:"servers"`
	Sandbox  sandboxBaseline             `json:"sandbox"`
}

type sandboxBaseline struct {
	Readable  []string `json:"readable"`
	Temporary []string `json:"temporary"`
}

func (a *app) explainDirectory() error {
	published := publishedDirectory{
		Tools:    analysis.Entries(),
		Programs: programs.Families(),
		Servers:  map[string][]mcptools.Entry{},
		Sandbox:  sandboxBaseline{toolchain.Baseline(), []string{plan.UsualTemp, plan.SpareTemp}},
	}
	for _, kind := range mcptools.Kinds() {
		published.Servers[kind] = mcptools.Entries(kind)
	}
	if err := a.toolTable(published.Tools...); err != nil {
		return err
	}
	a.say("MCP servers whose tools Remit knows (see `remit explain SERVER`): %s.", strings.Join(mcptools.Kinds(), ", "))
	a.say("Any other tool needs its relation, and action on endpoint:tool:NAME or endpoint:mcp:SERVER.")
	a.say("")
	a.say("Programs whose arguments Remit reads (see `remit explain PROGRAM`). Any other needs action.")
	for _, family := range published.Programs {
		a.paragraph(family.Title+":", family.Names())
	}
	a.say("")
	a.say("In the sandbox, with no grant:")
	a.paragraph("Read-only:", published.Sandbox.Readable)
	a.say("  The toolchains and settings of this machine, which `remit agents show` lists.")
	a.say("  A private temporary folder, $TMPDIR: at %s, or at %s if a grant shows the real one.", plan.UsualTemp, plan.SpareTemp)
	return emit(a, published)
}

func (a *app) toolTable(entries ...analysis.Entry) error {
	rows := [][]string{{"TOOL", "NEEDS", "ON"}}
	for _, entry := range entries {
		needs := "its relation only"
		switch {
		case entry.Capabilities != 0:
			needs = entry.Capabilities.String()
		case entry.On != "":
			needs = "any of the four"
		}
		rows = append(rows, []string{entry.Tool, needs, entry.On})
	}
	return a.table(rows)
}

// paragraph prints a heading and its words, wrapped and indented.
func (a *app) paragraph(heading string, words []string) {
	const width = 100
	line := "  " + heading
	for _, word := range words {
		if len(line)+1+len(word) > width {
			a.say("%s", line)
			line = "   "
		}
		line += " " + word
	}
	a.say("%s", line)
}

func (a *app) explainName(name string) error {
	entries := analysis.Entries()
	if i := slices.IndexFunc(entries, func(entry analysis.Entry) bool { return entry.Tool == name }); i >= 0 {
		return errors.Join(a.toolTable(entries[i]), emit(a, entries[i]))
	}
	if served := a.serverEntries(name); len(served) > 0 {
		return a.explainServer(served)
	}
	if program, found := programs.Describe(name); found {
		a.describeProgram("", program)
		a.hint("The notation is in docs/shell.md. For one run, see: remit explain -- COMMAND")
		return emit(a, program)
	}
	a.hint("Remit has no description of %q. As a program it needs action on the working directory, and as a tool:", name)
	return a.explainNeeds(analysis.Needs(analysis.Call{Tool: name}, analysis.Environment{}))
}

// serverEntries returns the entries for an MCP server's name, or for one of its tools'.
func (a *app) serverEntries(name string) []mcptools.Entry {
	var classes []policy.ToolClass
	dir, _ := os.Getwd() // outside a project there are only Remit's own entries
	if agents, err := a.governor.AgentsAt(dir); err == nil && len(agents) > 0 {
		if p, err := a.governor.Outline(cmp.Or(a.caller, agents[0])); err == nil {
			classes = p.Definition().ToolClasses
		}
	}
	if call, isTool := mcptools.Parse(name); isTool {
		return []mcptools.Entry{mcptools.Lookup(call.Server, call.Tool, classes)}
	}
	return mcptools.Known(name, classes)
}

func (a *app) explainServer(entries []mcptools.Entry) error {
	rows := [][]string{{"TOOL", "NEEDS"}}
	for _, entry := range entries {
		rows = append(rows, []string{entry.Tool, entry.String()})
	}
	return errors.Join(a.table(rows), emit(a, entries))
}

func (a *app) describeProgram(parent string, program policy.Program) {
	a.say("%s%s", parent, program.Name)
	if program.Needs != 0 {
		a.say("  needs: %s on the working directory", program.Needs)
	}
	if len(program.Options) > 0 {
		a.paragraph("options:", program.Options)
	}
	if len(program.Operands) > 0 {
		a.paragraph("operands:", program.Operands)
	}
	for _, subcommand := range program.Subcommands {
		a.describeProgram(parent+program.Name+" ", subcommand)
	}
}

func (a *app) explainCall(command string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	// A command means the same with no policy, but the project's may describe more programs.
	p := policy.New(policy.Sources{Agent: policy.Definition{Agent: a.caller, Projects: []string{dir}}}, policy.Protection{})
	if agents, err := a.governor.AgentsAt(dir); err == nil && len(agents) > 0 {
		if p, err = a.governor.Policy(cmp.Or(a.caller, agents[0])); err != nil {
			return err
		}
	}
	call := analysis.Call{Tool: "Bash", Input: analysis.Input{Command: command}, Dir: dir}
	return a.explainNeeds(governor.Request{Agent: p.Agent(), Getenv: os.Getenv, Calls: []analysis.Call{call}}.CallNeeds(&p.Outline, p.Projects()))
}

func (a *app) explainNeeds(needs []policy.Need) error {
	rows := [][]string{{"WORD", "NEEDS"}}
	encoded := audit.EncodeNeeds(needs...)
	for i, need := range encoded {
		// A run of a program is there for rules on commands to match, and by itself needs nothing.
		if need.Command == nil {
			rows = append(rows, []string{strings.Join(strings.Fields(need.Word), " "), needs[i].String()})
		}
	}
	return errors.Join(a.table(rows), emit(a, encoded))
}
