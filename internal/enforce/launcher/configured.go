package launcher

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/enforce/launcher/record"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// planConfigured starts a hook, a status line or an MCP server. The person chose it, so it is not
// judged. But the code that it runs may be the agent's to write, and then it runs in the sandbox.
func (l *launch) planConfigured() (start, error) {
	bound, isGoverned, err := l.governing()
	if err != nil || !isGoverned {
		// With no list of projects the hook blocks every call, and the person's own hooks need not fail as well.
		return l.asBefore(), nil
	}
	g := governor.OpenForOneAgent(l.home)
	defer g.Close()
	request := l.request(bound.Agent, "")
	request.Calls[0].Input.Command = l.withVariables()
	p, err := g.PolicyFor(request)
	if err != nil {
		return start{}, err
	}
	server, words := l.server(bound.Project)
	request.CanConfine, request.Offer = true, OwnOffer(l.home)
	isConfined := request.Circumstances(&p.Outline, nil).Confinement.Sandbox == policy.Confined &&
		runsAgentsCode(p, request.CallNeeds(&p.Outline, p.Projects()), server != "")
	if !isConfined && server == "" {
		s := l.asBefore()
		if words != nil {
			// With no shell between them, the hook finds the gateway among its client's children.
			s.line, s.argv = "", words
		}
		return s, nil
	}
	remit, err := Remit()
	if err != nil {
		return start{}, err
	}
	s := l.asBefore()
	if s.line = ""; server != "" {
		s.argv = words
	}
	if isConfined {
		s.argv = slices.Concat(RunCommand(remit, l.Session, record.Record{Agent: bound.Agent}), []string{"--"}, s.argv)
		s.env = map[string]string{"REMIT_HOME": l.home}
	}
	if server != "" {
		gateway := []string{remit, "mcp", "--agent", bound.Agent, "--name", server, "--home", l.home}
		if kind := mcptools.KindOfCommand(words); kind != "" {
			gateway = append(gateway, "--server", kind)
		}
		s.argv = slices.Concat(gateway, []string{"--"}, s.argv)
	}
	return s, nil
}

// withVariables returns the text after assignments of the variables that it uses, so that the analysis knows their values.
func (l *launch) withVariables() string {
	var assignments strings.Builder
	os.Expand(l.Text, func(reference string) string {
		if name, _, _ := strings.Cut(reference, ":"); l.getenv(name) != "" {
			assignments.WriteString(name + "=" + text.ShellWord(l.getenv(name)) + "\n")
		}
		return ""
	})
	return assignments.String() + l.Text
}

// server returns the name and the command of the project's MCP server that the text starts, or the
// command alone if that is a gateway already. The hook judges the calls of any other server.
func (l *launch) server(project string) (name string, words []string) {
	if !l.MayBeServer {
		return "", nil
	}
	started := l.client.Protocol.Prefix.Words(l.Text)
	if len(started) > 0 && filepath.Base(started[0]) == "remit" {
		return "", started
	}
	for _, folder := range slices.Compact([]string{l.dir, project}) {
		files, _ := l.client.Settings.ServerFiles(folder) // Nor does the client start a server from a file that it cannot read.
		for _, file := range files {
			for _, server := range file.Servers() {
				if slices.EqualFunc(append([]string{server.Program}, server.Arguments...), started, l.expandsTo) {
					return server.Name, started
				}
			}
		}
	}
	return "", nil
}

// expandsTo reports whether a word of a server's entry comes to another once ${NAME} and ${NAME:-DEFAULT} are filled in.
func (l *launch) expandsTo(written, word string) bool {
	return written == word || word == os.Expand(written, func(reference string) string {
		name, fallback, _ := strings.Cut(reference, ":-")
		return cmp.Or(l.getenv(name), fallback)
	})
}

// runsAgentsCode reports whether a command with these needs runs a file that the agent can write.
func runsAgentsCode(p *policy.Policy, needs []policy.Need, isServer bool) bool {
	files := p.FileAccess(policy.ConfinedCall{})
	isWritable := func(file rawx.Resource) bool { return files.On(file).Contains(rawx.Write) }
	runsWritableProgram := policy.Has(needs, func(need policy.RelationNeed) bool {
		program := need.AnyOf[0].Object
		// A program that cannot be known is named "*", and may be any file.
		return program.Type == rebac.Executable &&
			(program.ID == "*" || filepath.IsAbs(program.ID) && isWritable(rawx.Resource{Kind: rawx.Path, Name: program.ID}))
	})
	var scripts []rawx.Resource
	for _, need := range policy.Only[policy.AccessNeed](needs) {
		if info, err := os.Stat(need.Resource.Name); err == nil && need.IsOnPath() && need.Capabilities.Contains(rawx.Read) && info.Mode().IsRegular() {
			scripts = append(scripts, need.Resource)
		}
	}
	// A build tool names no script, and runs the project's. The usual server is a package that npx starts, and needs its network.
	runsProject := scripts == nil && !isServer && policy.Has(needs, func(need policy.AccessNeed) bool {
		return need.Cause == policy.ProjectCode && isWritable(need.Resource)
	})
	return runsWritableProgram || runsProject || policy.Has(needs, policy.AccessNeed.RunsCode) && slices.ContainsFunc(scripts, isWritable)
}
