// Package doctor reports what is really enforced in a project.
package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/server/daemon"
	"example.com/remit/internal/setup/install"
	"example.com/remit/internal/setup/starter"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/state/sync"
	"example.com/remit/internal/text"
)

// Status is how a check came out.
type Status string

const (
	// OK is a protection that was seen to hold.
	OK Status = "ok"
	// Warn is a gap that the person should know of.
	Warn Status = "warn"
	// Fail is a hook that does not govern its client.
	Fail Status = "fail"
)

// Finding is the outcome of one check.
type Finding struct {
	Status Status `json:"status"`
	// Subject is a client's name, "agent:ID", "clients", "policy" or "sandbox".
	Subject string `json:"subject"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Report is every finding, in the order of the checks.
type Report struct {
	Project  string    `json:"project"`
	Findings []Finding `json:"findings"`
}

// Failed reports whether any check failed.
func (r *Report) Failed() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Status == Fail })
}

// add leaves out a finding that another client with the same agent has already made.
func (r *Report) add(status Status, subject, message, fix string) {
	if finding := (Finding{status, subject, message, fix}); !slices.Contains(r.Findings, finding) {
		r.Findings = append(r.Findings, finding)
	}
}

// Examine checks each client that is governed in dir, a folder of the project. Home is the Remit home of the person's own commands.
func Examine(project, dir, home string) *Report {
	for _, client := range install.Clients() {
		if bound := client.ProjectAt(home, project, dir); bound != project {
			project = bound
			break
		}
	}
	r := &Report{Project: project}
	var hooks []install.Hook
	for _, client := range install.Clients() {
		for _, hook := range r.examineClient(client, dir, home) {
			if !slices.Contains(hooks, hook) {
				hooks = append(hooks, hook)
			}
		}
	}
	if len(r.Findings) == 0 {
		r.add(Fail, "clients", "no client has Remit's hook in "+project, "run: remit init --global, or remit init for this project alone")
	}
	if content, err := os.ReadFile(filepath.Join(project, "remit.yaml")); err == nil && starter.IsLong(content) {
		r.add(Warn, "policy", "remit.yaml is an earlier version's long starter, which names this machine's paths and misses later fixes",
			"run `remit init`, which shows the difference and offers the short form")
	}
	for _, hook := range hooks {
		if hook.Home != home {
			r.add(Warn, "policy", fmt.Sprintf("the hook decides by %s, and your commands change %s", hook.Home, home),
				"set REMIT_HOME="+text.ShellWord(hook.Home))
		}
		r.examineAgent(hook)
	}
	return r
}

func (r *Report) examineAgent(hook install.Hook) {
	g := governor.Open(hook.Home)
	defer g.Close()
	subject := "agent:" + hook.Agent
	p, err := g.Policy(hook.Agent)
	if err != nil {
		r.add(Fail, subject, err.Error(), "")
		return
	}
	version, void := p.FleetStatus()
	if _, err := daemon.Find(hook.Home); err != nil && version != 0 {
		r.add(Fail, "fleet", fmt.Sprintf("the daemon is not running, so this machine keeps version %d of the policy and ships no log", version),
			"run: remit daemon restart")
	}
	if void != "" {
		r.add(Fail, "fleet", "every call is refused: "+void, "")
	} else if version != 0 {
		r.add(OK, "fleet", fmt.Sprintf("calls must also pass version %d of the fleet's policy", version), "")
	}
	switch own := p.Definition(); {
	case own.Held.IsSuperadmin() && version != 0:
		r.add(Warn, subject, "it is a superadmin, so only the fleet's policy refuses anything", "install the hook for another agent")
	case own.Held.IsSuperadmin():
		r.add(Fail, subject, "it is a superadmin, so nothing is refused", "install the hook for another agent")
	case own.Mode == policy.Observe:
		r.add(Warn, subject, "observe mode: only `never` and self-protection are enforced", "set mode: ask or mode: enforce, and sync")
	case own.Mode == policy.Ask:
		r.add(OK, subject, "ask mode: what is not granted needs your approval, or is refused where the client cannot ask", "")
	default:
		r.add(OK, subject, "enforce mode: what is not granted is refused", "")
	}

	r.examineLost(g)
	drifted, err := sync.Drift(g)
	if err != nil {
		r.add(Fail, "policy", err.Error(), "")
	}
	for _, file := range drifted {
		r.add(Warn, "policy", file+" has changed since it was synced, and the old version is in force", "read it, then run: remit permissions sync")
	}
	if notice, _ := g.Notice(hook.Agent); notice != "" && len(drifted) == 0 { // A failure was reported above.
		r.add(Warn, "policy", notice, "")
	}
	r.examineSandbox(p, hook.Home)
	r.examineHistory(p)
}

func (r *Report) examineLost(g *governor.Governor) {
	// A store that cannot be read is reported with the agent.
	_ = g.View(func(tx *store.Tx) error {
		hasLost, err := tx.HasLost()
		if hasLost {
			r.add(Warn, "policy", "the manual grants and triggers of an earlier store are not in force", "sync each project, then run: remit permissions recover")
		}
		return err
	})
}
