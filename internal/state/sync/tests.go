package sync

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/store"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// TestResult is what became of one of a policy file's tests.
type TestResult struct {
	config.Test
	File   string         `json:"file"`
	Passed bool           `json:"passed"`
	Got    policy.Verdict `json:"got"`
	// Why gives the first objection, or else the grants that permit the call.
	Why string `json:"why,omitempty"`
}

func (r TestResult) String() string {
	line := fmt.Sprintf("%s:%d: `%s` by agent:%s: want %s, got %s", r.File, r.Line, r.Test, r.Agent, r.Verdict, r.Got)
	return strings.TrimSuffix(line+": "+r.Why, ": ")
}

// RunTests decides each of a file's tests by that file alone, and what [FoundFor] has returned for it.
func RunTests(g *governor.Governor, found policy.Rules, file *config.File) ([]TestResult, error) {
	results, outlook := make([]TestResult, len(file.Tests)), OutlookOf(g, found, file)
	for i, test := range file.Tests {
		request := testRequest(test, filepath.Dir(file.Path))
		p, err := outlook.Policy(request.Agent, request.Subagent)
		if err != nil {
			return nil, err
		}
		ruling := governor.Decide(p, request)
		results[i] = TestResult{Test: test, File: file.Path, Passed: ruling.Verdict == test.Verdict, Got: ruling.Verdict}
		if len(ruling.Objections) > 0 {
			first := ruling.Objections[0]
			results[i].Why = strings.TrimPrefix(first.Message, "Permission denied: ") + " (" + first.Reason + ")"
		} else if len(ruling.Grants) > 0 {
			results[i].Why = "permitted by the grant " + strings.Join(ruling.Grants, ", ")
		}
	}
	return results, nil
}

func testRequest(test config.Test, dir string) governor.Request {
	// Only a test that expects a prompt is about the agent's mode.
	request := governor.Request{Point: audit.CLI, Getenv: os.Getenv, CanPrompt: true, AsIfEnforcing: test.Verdict != policy.Prompt, CanConfine: test.Command != ""}
	request.Agent, request.Subagent, _ = strings.Cut(test.Agent, "/")
	if rest, inHome := strings.CutPrefix(test.Path, "~/"); inHome {
		test.Path = filepath.Join(os.Getenv("HOME"), rest)
	}
	switch {
	case test.Command != "":
		request.Calls = []analysis.Call{{Tool: "Bash", Input: analysis.Input{Command: test.Command}, Dir: dir}}
	case test.Tool != "":
		request.Calls = []analysis.Call{{Tool: test.Tool, Input: analysis.Input{FilePath: test.Path, Path: test.Path, URL: test.URL}, Dir: dir}}
	case test.Path != "":
		request.Needs = []policy.Need{governor.NeedOnPath(test.Needs, dir, test.Path)}
	case test.URL != "":
		request.Needs = []policy.Need{governor.NeedOnURL(test.Needs, test.URL)}
	default:
		request.Needs = []policy.Need{policy.Access(test.Needs, rawx.Resource{Kind: rawx.Endpoint, Name: test.Endpoint})}
	}
	return request
}

// passTests fails unless every test of the files passes, and counts them.
func passTests(g *governor.Governor, tx *store.Tx, files []*config.File) (count int, err error) {
	sets, err := tx.RuleSets(rebac.Entity{})
	if err != nil {
		return 0, err
	}
	var failures []error
	for _, file := range files {
		if len(file.Tests) == 0 {
			continue
		}
		found, err := foundAmong(sets, file)
		if err != nil {
			return 0, err
		}
		results, err := RunTests(g, found, file)
		if err != nil {
			return 0, err
		}
		count += len(results)
		for _, result := range results {
			if !result.Passed {
				failures = append(failures, errors.New(result.String()))
			}
		}
	}
	if len(failures) > 0 {
		return 0, fmt.Errorf("nothing was synced, because %d of %d test(s) failed:\n%w", len(failures), count, errors.Join(failures...))
	}
	return count, nil
}
