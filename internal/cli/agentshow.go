package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/policy"
	"example.com/remit/rebac"
)

func (a *app) showAgent(id string) error {
	view, err := a.viewAgent(id)
	if err != nil {
		return err
	}
	if view.Toolchains, err = a.toolchainsOf(id); err != nil {
		return err
	}
	var lines [][]string
	add := func(label string, items ...string) {
		if joined := strings.Join(items, ", "); joined != "" {
			lines = append(lines, []string{label + ":", joined})
		}
	}
	add("Agent", id)
	add("Policy file", view.File)
	add("Your own file", view.UsersFile)
	add("Mode", fmt.Sprintf("%s (%s)", view.Mode, explainMode(view.Mode)))
	if view.FleetVersion != 0 {
		add("Fleet", fmt.Sprintf("every call must also pass version %d of the fleet's policy", view.FleetVersion))
	}
	if view.Superadmin {
		add("Superadmin", "passes every check, so nothing below limits it")
	}
	add("Sandbox", explainSandbox(view.Rules))
	add("Uses your keys", view.Unconfined...)
	add("Passes into it", view.Env...)
	for _, kind := range groupRelations(view.Relations) {
		add(kind.label, kind.objects...)
	}
	for _, grant := range view.Grants {
		add("Grant "+grant.ID, describeGrant(grant))
	}
	if len(view.Grants) == 0 {
		add("Grants", "none, so it can reach no file or host")
	}
	describeToolchains(view.Toolchains, add)
	add("Never touches", slices.Concat(view.Never.Paths, view.Never.Hosts)...)
	add("Secret files", view.Secrets.Files...)
	add("  except", view.Never.Except...)
	add("Reveals the keys", view.Secrets.Reveal...)
	var sent []string
	for _, send := range view.Secrets.Send {
		sent = append(sent, send.Name+" to "+strings.Join(send.To, " and "))
	}
	add("Sends the keys", sent...)
	add("Never runs", view.Never.Commands...)
	add("Needs a yes to run", view.Confirm.Commands...)
	add("Needs a yes to write", view.Confirm.Writes...)
	for _, program := range view.Programs {
		for _, described := range describePrograms("", program) {
			add("Program "+described.name, described.words...)
		}
	}
	for _, class := range view.ToolClasses {
		add("Server "+class.Server, class.Tool+" needs "+mcptools.Lookup(class.Server, class.Tool, []policy.ToolClass{class}).String())
	}
	return errors.Join(a.table(lines), emit(a, view))
}

func explainSandbox(rules policy.Rules) string {
	switch {
	case rules.Sandbox == policy.NoSandbox:
		return "off"
	case rules.Mode == policy.Observe:
		return "on, but not used in observe mode"
	case rules.Sandbox == policy.AutoSandbox:
		return "auto (Remit's own where it can run, and otherwise the client's: `remit doctor` says which)"
	default:
		return "on (the kernel holds shell commands to this policy)"
	}
}

type describedProgram struct {
	name  string
	words []string
}

// describePrograms returns a program's description, and then those of its subcommands.
func describePrograms(parent string, program policy.Program) []describedProgram {
	own := describedProgram{name: parent + program.Name}
	if program.Needs != 0 {
		own.words = append(own.words, "needs "+program.Needs.String())
	}
	if len(program.Options) > 0 {
		own.words = append(own.words, "options "+strings.Join(program.Options, " "))
	}
	if len(program.Operands) > 0 {
		own.words = append(own.words, "operands "+strings.Join(program.Operands, " "))
	}
	if own.words == nil {
		own.words = []string{"needs nothing"}
	}
	all := []describedProgram{own}
	for _, subcommand := range program.Subcommands {
		all = append(all, describePrograms(own.name+" ", subcommand)...)
	}
	return all
}

func explainMode(mode policy.Mode) string {
	switch mode {
	case policy.Ask:
		return "the client prompts for what is not permitted"
	case policy.Observe:
		return "what is not permitted is only logged; `never` still holds"
	default:
		return "what is not permitted is denied"
	}
}

type relationKind struct {
	label   string
	objects []string
}

// groupRelations gathers the neighbours, in a sorted list, that differ only in their object's id.
func groupRelations(permissions []rebac.Permission) (kinds []relationKind) {
	for _, permission := range permissions {
		label, object := labelRelation(permission)
		if len(kinds) == 0 || kinds[len(kinds)-1].label != label {
			kinds = append(kinds, relationKind{label: label})
		}
		last := &kinds[len(kinds)-1]
		last.objects = append(last.objects, object)
	}
	return kinds
}

func labelRelation(p rebac.Permission) (label, object string) {
	switch id := p.Object.ID; p {
	case rebac.Use.On(rebac.Tool, id):
		return "Uses the tools", id
	case rebac.Use.On(rebac.ToolGroup, id):
		return "Uses the tool groups", id
	case rebac.Execute.On(rebac.Executable, id):
		return "Runs the programs", id
	case rebac.Execute.On(rebac.Group, id):
		return "Runs the command groups", id
	case rebac.Member.On(rebac.Team, id):
		return "Belongs to the teams", id
	default:
		return "Has " + string(p.Relation) + " on", p.Object.String()
	}
}
