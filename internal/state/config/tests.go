package config

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// Test is a call and the verdict that the file must give it. The call is a
// Command, a Tool with the Path or URL that it takes, or Needs on a Path, URL or Endpoint.
type Test struct {
	Line  int    `json:"line"`
	Agent string `json:"agent"`

	Command  string            `json:"command,omitempty"`
	Tool     string            `json:"tool,omitempty"`
	Path     string            `json:"path,omitempty"`
	URL      string            `json:"url,omitempty"`
	Endpoint string            `json:"endpoint,omitempty"`
	Needs    rawx.Capabilities `json:"needs,omitempty"`

	Verdict policy.Verdict `json:"verdict"`
}

// String returns the call in a few words.
func (t Test) String() string {
	if t.Command != "" {
		return t.Command
	}
	return strings.TrimSpace(cmp.Or(t.Tool, t.Needs.String()) + " " + cmp.Or(t.Path, t.URL, t.Endpoint))
}

func (t Test) isOneCall() bool {
	resources := len(slices.DeleteFunc([]string{t.Path, t.URL, t.Endpoint}, func(s string) bool { return s == "" }))
	isCommand := t.Command != "" && resources == 0 && t.Tool == "" && t.Needs == 0
	isTool := t.Tool != "" && resources <= 1 && t.Command+t.Endpoint == "" && t.Needs == 0
	isAccess := t.Needs != 0 && resources == 1 && t.Command+t.Tool == ""
	return isCommand || isTool || isAccess
}

func (r *reader) tests(n *yaml.Node, agents []Agent) (tests []Test) {
	var ids, parents []string
	for _, agent := range agents {
		if ids = append(ids, agent.ID); !strings.Contains(agent.ID, "/") {
			parents = append(parents, agent.ID)
		}
	}
	r.list(n, func(item *yaml.Node) {
		problems := len(r.problems)
		test := r.test(item)
		if test.Agent == "" && len(parents) == 1 {
			test.Agent = parents[0]
		}
		parent, _, _ := strings.Cut(test.Agent, "/")
		switch {
		case len(r.problems) > problems:
		case test.Agent == "":
			r.fail(item, "say which agent this test is for: add agent: ID")
		case !slices.Contains(ids, test.Agent) && !slices.Contains(ids, parent):
			r.fail(item, "this file has no agent %q: %s", test.Agent, advice(test.Agent, ids))
		case !test.isOneCall():
			r.fail(item, "a test is a command, a tool with its path or url, or needs with one of path, url and endpoint")
		case test.Verdict == "":
			r.fail(item, "this test has no verdict: add verdict: allow, ask or deny")
		}
		tests = append(tests, test)
	})
	return tests
}

func (r *reader) test(n *yaml.Node) Test {
	test := Test{Line: n.Line}
	into := func(target *string) func(*yaml.Node) {
		return r.text(func(text string) error { *target = text; return nil })
	}
	r.object(n, keys{
		"agent": into(&test.Agent), "command": into(&test.Command), "tool": into(&test.Tool),
		"path": into(&test.Path), "url": into(&test.URL), "endpoint": into(&test.Endpoint),
		"needs":   r.capabilities(&test.Needs),
		"verdict": choice(r, "verdict", &test.Verdict, policy.Allow, policy.Prompt, policy.Deny),
	})
	return test
}
