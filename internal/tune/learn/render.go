package learn

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

const (
	// A list longer than this is written several names to a line.
	longestColumn = 6
	widestRow     = 72
	// mostQuestions is how many of each reason are written out.
	mostQuestions = 10
)

// learntKeys are the keys of an agent that a proposal replaces. It keeps all others.
var learntKeys = []string{"mode", "templates", "toolgroups", "tools", "executables", "groups", "allowedSessions", "grants"}

// YAML returns the policy file that has the proposal in the place of its agent, and all else as in the present file.
func (p Proposal) YAML(present *config.File) (string, error) {
	var out page
	out.line(0, "# Proposed from %d call(s). Beside each rule is the number that needed it.", p.Calls)
	if len(p.UnusedGrants) > 0 {
		out.line(0, "# Grants that no call used: %s.", strings.Join(p.UnusedGrants, ", "))
	}
	if p.isSandboxed {
		out.line(0, "# The log does not show what programs do inside the sandbox. A build may need more than is granted here.")
	}
	outline := present.Outline()
	agents := valueOf(outline, "agents")
	own := valueOf(agents, p.Agent)

	out.line(0, "agents:")
	out.line(1, "%s:", text.YAMLScalar(p.Agent))
	out.line(2, "mode: %s", p.Mode)
	replaced := learntKeys
	if p.NeedsSandbox {
		replaced = append(slices.Clip(replaced), "sandbox")
		out.line(2, "sandbox: auto # with write and action, only a sandbox holds the code that the agent saves")
	}
	for _, key := range learntKeys {
		out.list(2, key, p.Relations[key])
	}
	out.line(2, "grants:")
	taken := out.keptGrants(valueOf(own, "grants"), p.keptIDs(present))
	for _, grant := range p.Grants {
		out.grant(grant, taken)
	}
	out.questions(p.Questions)
	out.keys(2, own, replaced...)
	out.keys(1, agents, p.Agent)
	out.keys(0, outline, "agents")
	if out.err != nil {
		return "", out.err
	}
	if _, err := config.ParseStored(present.Path, []byte(out.String())); err != nil {
		return "", fmt.Errorf("the proposal does not load, which is a bug in Remit: %w", err)
	}
	return out.String(), nil
}

// isWritable reports whether a policy file can list just this name under a key.
func isWritable(key, name string) bool {
	if strings.Contains(name, "*") || !isPlain(name) {
		return false
	}
	_, err := config.Parse("/remit.yaml", fmt.Appendf(nil, "agents: {a: {%s: [%s]}}", key, text.YAMLScalar(name)))
	return err == nil
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return &yaml.Node{}
}

// page is a policy file being written.
type page struct {
	strings.Builder
	err error
}

// line keeps what an agent wrote from starting a line of its own, where it would be policy.
func (p *page) line(level int, format string, args ...any) {
	p.WriteString(strings.Repeat("  ", level) + text.Printable(fmt.Sprintf(format, args...)) + "\n")
}

func (p *page) list(level int, key string, rules []Rule) {
	if len(rules) == 0 {
		return
	}
	if len(rules) <= longestColumn {
		p.line(level, "%s:", key)
		for _, rule := range rules {
			p.line(level+1, "- %s # %d", text.YAMLScalar(rule.Name), rule.Calls)
		}
		return
	}
	p.line(level, "%s: [", key)
	for len(rules) > 0 {
		var names, counts []string
		for width := 0; len(rules) > 0 && (width == 0 || width+len(rules[0].Name) < widestRow); rules = rules[1:] {
			names, counts = append(names, text.YAMLScalar(rules[0].Name)), append(counts, strconv.Itoa(rules[0].Calls))
			width += len(names[len(names)-1]) + len(", ")
		}
		p.line(level+1, "%-*s # %s", widestRow+1, strings.Join(names, ", ")+",", strings.Join(counts, ", "))
	}
	p.line(level+1, "]")
}

// grant writes one under an id that it adds to those taken.
func (p *page) grant(grant Grant, taken map[string]bool) {
	name := grant.Capability.String()
	if hosts := grant.Allow[rawx.Host]; len(hosts) > 0 {
		name += "-" + hosts[0].Name
	} else if grant.When != "" {
		name += "-in-sandbox"
	}
	id := name
	for n := 2; taken[id]; n++ {
		id = fmt.Sprint(name, "-", n)
	}
	taken[id] = true
	p.line(3, "- id: %s", text.YAMLScalar(id))
	if grant.When != "" {
		p.line(4, "when: %s # for git and the project's code", grant.When)
	}
	p.line(4, "allowed: [%s]", grant.Capability)
	for _, key := range grant.keys() {
		p.line(4, "%s", key)
	}
	for _, kind := range []rawx.Kind{rawx.Path, rawx.Host, rawx.Endpoint} {
		if len(grant.Allow[kind]) == 0 {
			continue
		}
		p.line(4, "%ss:", kind)
		p.list(5, "allow", grant.Allow[kind])
		if len(grant.Deny[kind]) > 0 {
			p.line(5, "deny: %s", text.YAMLList(grant.Deny[kind]))
		}
	}
}

// keys returns each key that is set, with its value.
func (n Narrowing) keys() (keys []string) {
	add := func(isSet bool, key, value string) {
		if isSet {
			keys = append(keys, key+": "+value)
		}
	}
	add(n.Port != 0, "ports", fmt.Sprint([]uint16{n.Port}))
	add(n.Repo != "", "repos", text.YAMLList([]string{n.Repo}))
	add(n.Branches != nil, "branches", text.YAMLList(n.Branches))
	add(n.Routes != nil, "routes", text.YAMLList(n.Routes))
	add(n.Login, "login", "true")
	return keys
}

func (p *page) questions(questions []Question) {
	headings := map[Reason]string{
		Execute: "Execute: code that the agent supplies, or that Remit cannot see into.", Secret: "Secrets.", Outside: "Outside the project.",
		WholeProject: "A write that could reach any file of the project.",
		CarvedOut:    "Carved out by a deny of the present policy.", Login: "With your login.",
		Unplaced: "Requests whose repository or branch is not known. Such a grant covers all of them.",
	}
	if len(questions) > 0 {
		p.WriteString("\n")
		p.line(3, "# For you to decide. None of this is granted until you take the # from its line.")
	}
	for len(questions) > 0 {
		reason, count := questions[0].Reason, 0
		p.line(3, "# %s", headings[reason])
		for ; len(questions) > 0 && questions[0].Reason == reason; questions = questions[1:] {
			if count++; count <= mostQuestions {
				q := questions[0]
				p.line(3, "# - {id: %s-%d, %ss: {allow: [%s]}, %s} # %d, such as %.60s", reason, count, q.Kind, text.YAMLScalar(q.Name),
					strings.Join(append(q.keys(), "allowed: "+text.YAMLList(q.Capabilities.Names())), ", "), q.Calls, q.Example)
			}
		}
		if count > mostQuestions {
			p.line(3, "# … and %d rarer one(s), which --json lists.", count-mostQuestions)
		}
	}
}

// keptIDs returns those of the file's grants that are kept. A preset that is spelt out has what
// it finds today, such as a remote that the agent has since set, so each must be one that is in force.
func (p Proposal) keptIDs(present *config.File) map[string]bool {
	ids := map[string]bool{}
	for _, agent := range present.Agents {
		for _, written := range agent.Rules.Grants {
			if agent.ID == p.Agent && slices.ContainsFunc(p.kept, func(stored policy.Grant) bool {
				// The store adds where a pattern's links lead.
				paths := stored.Paths.Allow[:min(len(stored.Paths.Allow), len(written.Paths.Allow))]
				return stored.ID == written.ID && stored.DescribeRequests() == written.DescribeRequests() &&
					slices.Equal(stored.Hosts.Allow, written.Hosts.Allow) && slices.Equal(paths, written.Paths.Allow)
			}) {
				ids[written.ID] = true
			}
		}
	}
	return ids
}

// keptGrants copies the grants with some ids, and returns those.
func (p *page) keptGrants(grants *yaml.Node, ids map[string]bool) map[string]bool {
	for _, grant := range grants.Content {
		if ids[valueOf(grant, "id").Value] {
			p.copy(3, &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{grant}})
		}
	}
	return ids
}

// keys copies a mapping, bar some of its keys.
func (p *page) keys(level int, mapping *yaml.Node, except ...string) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if !slices.Contains(except, pair[0].Value) {
			p.copy(level, &yaml.Node{Kind: yaml.MappingNode, Content: pair})
		}
	}
}

func (p *page) copy(level int, n *yaml.Node) {
	dropComments(n)
	unfoldLongLists(n)
	written, err := yaml.Dump(n, yaml.WithIndent(2), yaml.WithLineWidth(100), yaml.WithCompactSeqIndent(false))
	if err != nil {
		p.err = err
	}
	for line := range strings.Lines(string(written)) {
		p.WriteString(strings.Repeat("  ", level) + line)
	}
}

// dropComments removes what may no longer be true, nor stand by what it spoke of.
func dropComments(n *yaml.Node) {
	n.HeadComment, n.LineComment, n.FootComment = "", "", ""
	for _, inner := range n.Content {
		dropComments(inner)
	}
}

// unfoldLongLists gives each item of a long list of phrases its own line. In brackets, a line could end in the middle of one.
func unfoldLongLists(n *yaml.Node) {
	width, hasPhrase := 0, false
	for _, inner := range n.Content {
		if unfoldLongLists(inner); inner.Kind != yaml.ScalarNode && inner.Style&yaml.FlowStyle == 0 {
			n.Style &^= yaml.FlowStyle
		}
		width, hasPhrase = width+len(inner.Value)+len(", "), hasPhrase || strings.Contains(inner.Value, " ")
	}
	if n.Kind == yaml.SequenceNode && hasPhrase && width > widestRow {
		n.Style &^= yaml.FlowStyle
	}
}
