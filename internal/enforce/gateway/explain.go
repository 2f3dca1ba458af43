package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

func (s *session) explainIsTaken() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, taken := s.listed[mcptools.Explain]
	return taken
}

func (s *session) isExplain(tool string) bool {
	return tool == mcptools.SpareExplain || tool == mcptools.Explain && !s.explainIsTaken()
}

func (s *session) explainTool() json.RawMessage {
	name := mcptools.Explain
	if s.explainIsTaken() {
		name = mcptools.SpareExplain
	}
	return encode(object{
		"name": encode(name),
		"description": encode("Remit governs this server. With no arguments, show what each tool requires (read, action, write, execute) " +
			"and what you are granted. With a tool and its arguments, say whether that call would be permitted, without making it."),
		"inputSchema": []byte(`{"type":"object","properties":{` +
			`"tool":{"type":"string","description":"The tool to ask about"},` +
			`"arguments":{"type":"object","description":"The arguments that you would call it with"}}}`),
		"annotations": []byte(`{"readOnlyHint":true,"openWorldHint":false}`),
	})
}

// explain needs no permission, as it tells an agent only about itself.
func (s *session) explain(ctx context.Context, arguments object) json.RawMessage {
	describe := s.describePolicy
	if tool := arguments.text("tool"); tool != "" {
		describe = func() (string, error) { return s.describeCall(ctx, tool, arguments) }
	}
	description, err := describe()
	if err != nil {
		return textResult("Remit cannot say: "+err.Error(), true)
	}
	return textResult(description, false)
}

func (s *session) describeCall(ctx context.Context, tool string, arguments object) (string, error) {
	// The model knows the tool by the client's name for it.
	if named, isFull := mcptools.Parse(tool); isFull {
		tool = named.Tool
	}
	call, err := s.parseCall(tool, arguments)
	if err != nil {
		return "", err
	}
	needs, err := s.situate(ctx, &call)
	if err != nil {
		return "", err
	}
	ruling, err := s.Governor.Preview(s.question(call, needs))
	if err != nil {
		return "", err
	}
	lines := []string{map[policy.Verdict]string{
		policy.Allow:     "ALLOWED",
		policy.Deny:      "DENIED",
		policy.Prompt:    "The person in charge would be asked.",
		policy.WouldDeny: "Not granted, but only logged in observe mode.",
	}[ruling.Verdict], "It needs:"}
	for _, need := range needs {
		lines = append(lines, "  "+need.String())
	}
	return strings.TrimSpace(strings.Join(append(lines, ruling.Explain()), "\n")), nil
}

func (s *session) describePolicy() (string, error) {
	p, err := s.Governor.Policy(s.Agent)
	if err != nil {
		return "", err
	}
	own := p.Definition()
	own.Rules = own.Whole()
	var out strings.Builder
	fmt.Fprintf(&out, "You are agent:%s. A call needs the relation `use tool:mcp__%s__TOOL`, and capabilities that your grants allow.\n", s.Agent, s.name)
	out.WriteString("read observes, write makes a declared change, action sends input of unknown effect, execute runs your code. None implies another.\n")
	if own.Mode != policy.Enforce {
		fmt.Fprintf(&out, "Mode: %s\n", own.Mode)
	}
	if own.Held.IsSuperadmin() {
		out.WriteString("You are a superadmin, and pass every check.\n")
	}
	fmt.Fprintf(&out, "\nThe directory (the endpoint is mcp:%s):\n", s.name)
	for _, entry := range s.directory(own.ToolClasses) {
		fmt.Fprintf(&out, "  %s: %s", entry.Tool, entry)
		if !s.couldUse(&p.Outline, entry.Tool) {
			out.WriteString(" (not available to you)")
		}
		out.WriteString("\n")
	}
	out.WriteString("  resources and prompts: read on the endpoint\n  any other tool: action on the endpoint\n")
	if s.browser != nil {
		out.WriteString("A javascript: or data: URL needs execute, and a file: URL is a path. To see a reply, you need read on its page.\n")
	}
	out.WriteString("\nYour grants:\n")
	for _, grant := range own.Grants {
		if grant.When != "" {
			continue
		}
		fmt.Fprintf(&out, "  %s: %s%s%s%s\n", grant.ID, grant.Allowed,
			describeScope("hosts", grant.Hosts)+grant.DescribeRequests(), describeScope("paths", grant.Paths), describeScope("endpoints", grant.Endpoints))
	}
	if never := slices.Concat(own.Never.Hosts, own.Never.Paths, own.Secrets.Files); len(never) > 0 {
		fmt.Fprintf(&out, "Never: %s\n", strings.Join(never, ", "))
	}
	return out.String(), nil
}

func describeScope(kind string, scope rawx.Scope) string {
	if len(scope.Allow) == 0 {
		return ""
	}
	description := " on the " + kind + " " + strings.Join(scope.Allow, ", ")
	if len(scope.Deny) > 0 {
		description += " (but not " + strings.Join(scope.Deny, ", ") + ")"
	}
	return description
}

// directory returns the entries of the tools that the server offers, or before it has been asked, all that are known.
func (s *session) directory(classes []policy.ToolClass) (entries []mcptools.Entry) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, tool := range slices.Sorted(maps.Keys(s.listed)) {
		entries = append(entries, mcptools.Lookup(s.name, tool, classes))
	}
	if entries == nil {
		return mcptools.Known(s.name, classes)
	}
	return entries
}
