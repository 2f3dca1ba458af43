package launcher

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/enforce/launcher/record"
	"example.com/remit/internal/enforce/masking"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/binding"
	"example.com/remit/internal/state/undo"
)

// planCall starts a shell call of the agent's.
func (l *launch) planCall() (start, error) {
	if l.isInClientSandbox() {
		if l.session.AwaitsLauncher(l.dir, l.Command) {
			return start{}, fmt.Errorf("it is in %s's own sandbox, which no settings file switches on: switch it on there, and run `remit permissions sync`", l.client.Title)
		}
		s := l.asBefore()
		// The home is hidden here, so only a policy file shows that the project is governed.
		if users, _ := project.UserFile(); hasPolicyFile(l.dir) || exists(users) {
			s.masked = l.masking(record.Record{})
		}
		return s, nil
	}
	call, found, err := l.session.Claim(l.dir, l.Command)
	if err != nil {
		return start{}, err
	}
	g := governor.OpenForOneAgent(l.home)
	defer g.Close()
	if !found {
		bound, isGoverned, err := l.governing()
		if err != nil || !isGoverned {
			return l.asBefore(), err
		}
		if call, err = l.judge(g, bound); err != nil {
			return start{}, err
		}
	}
	// The hook could not tell whether the client's own sandbox would hold the call, and it does not.
	if call.Place == policy.Unsandboxed && !OwnOffer(l.home).Unsupported {
		call.Place = policy.Confined
	}
	if len(call.Subagents) > 1 {
		return start{}, g.LogFailure(l.request(call.Agent, ""), errAmbiguous(call.Subagents))
	}
	s, err := l.startOf(call)
	if err != nil {
		return start{}, g.LogFailure(l.request(call.Agent, ""), err)
	}
	if call.Pending != nil {
		call.Pending.Sandbox = call.Place
		if err := g.Log().Append(call.Pending); err != nil {
			return start{}, fmt.Errorf("the call cannot be logged: %w", err)
		}
		call.LoggedAs = call.Pending.ID
	}
	if err := Keep(l.home, l.Session, KeyOf(l.Command), call); err != nil {
		return start{}, g.LogFailure(l.request(call.Agent, ""), err)
	}
	logged := s(call.LoggedAs)
	// The session server masks the output of a confined call.
	if call.Place != policy.Confined {
		logged.masked = l.masking(call)
	}
	return logged, nil
}

// masking describes a call whose output is masked.
func (l *launch) masking(call record.Record) *masking.Call {
	return &masking.Call{
		Home: l.home, Agent: call.Agent, Subagent: cmp.Or(call.Subagents...), PolicyFile: call.PolicyFile, Session: l.Session, Dir: l.dir,
		Patience: masking.PatienceFor(l.Command),
	}
}

func hasPolicyFile(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, "remit.yaml"))
	return err == nil || dir != filepath.Dir(dir) && hasPolicyFile(filepath.Dir(dir))
}

func errAmbiguous(subagents []string) error {
	return fmt.Errorf("it may be the call of the subagent %s, whose policies differ: run it again when one has finished",
		strings.Join(subagents, " or of "))
}

// path returns the PATH that the command will run with.
func (l *launch) path() string { return cmp.Or(l.Path, l.getenv("PATH")) }

func (l *launch) request(agent, subagent string) governor.Request {
	getenv := func(name string) string {
		if name == "PATH" {
			return l.path()
		}
		return l.getenv(name)
	}
	return governor.Request{
		Point: audit.Hook, Agent: agent, Subagent: subagent, Session: l.Session, Getenv: getenv,
		Calls: []analysis.Call{{Tool: "Bash", Input: analysis.Input{Command: l.Command}, Dir: l.dir}},
	}
}

// judge decides a call that no hook has announced. There is no one to ask.
func (l *launch) judge(g *governor.Governor, bound binding.Binding) (record.Record, error) {
	if l.session.Project() == "" {
		if err := l.session.SetProject(bound.Project); err != nil {
			return record.Record{}, err
		}
	}
	subagents, err := l.session.Subagents()
	if err != nil || len(subagents) > 1 {
		return record.Record{Agent: bound.Agent, Subagents: subagents}, err
	}
	request := l.request(bound.Agent, cmp.Or(subagents...))
	request.LogsAtStart = true
	request.CanConfine, request.Offer = true, OwnOffer(l.home)
	ruling, err := g.Enforce(request)
	if err == nil && !ruling.Verdict.Passes() {
		err = refusal(ruling.Explain())
	}
	return RecordOf(request, ruling, ""), err
}

// RecordOf returns what it takes to start a call that was not denied.
func RecordOf(request governor.Request, ruling governor.Ruling, policyFile string) record.Record {
	r := record.Record{Agent: request.Agent, PolicyFile: policyFile, Place: ruling.Sandbox, LoggedAs: ruling.ID, Pending: ruling.Pending}
	r.HasStubs = ruling.HasStubs
	if ruling.Caller != request.Agent {
		r.Subagents = []string{request.Subagent}
	}
	// A prompt's record carries what it asks about: unless the person agrees, the call never starts.
	if ruling.Verdict == policy.Prompt || ruling.Approval != "" || ruling.MetByLeave != nil {
		r.Approved = audit.EncodeNeeds(ruling.Approved()...)
	}
	for _, need := range policy.Only[policy.CommandNeed](ruling.Needs) {
		r.Unsaved = append(r.Unsaved, need.Unsaved...)
	}
	if r.Place != policy.Confined && len(request.Calls) > 0 && undo.HasFilesToKeep(ruling.Needs) {
		r.Projects, r.Project = ruling.Projects, undo.ProjectOf(ruling.Projects, request.Calls[0].Dir)
	}
	if r.Place == policy.Confined || r.Projects != nil {
		r.Analysis, r.Path = record.NewAnalysis(ruling.Needs), request.Getenv("PATH")
	}
	return r
}

// startOf does all that can fail, and returns how the call starts once it has its id in the log.
func (l *launch) startOf(call record.Record) (func(loggedAs string) start, error) {
	if call.Place == policy.Confined {
		return l.confined(call)
	}
	s := l.asBefore()
	s.env = map[string]string{settings.AgentVariable: call.Agent}
	return func(string) start { return s }, nil
}

// confined has `remit run` start the client's whole script in the session's sandbox.
func (l *launch) confined(call record.Record) (func(loggedAs string) start, error) {
	remit, err := Remit()
	if err != nil {
		return nil, err
	}
	s := start{env: map[string]string{"REMIT_HOME": l.home, "PATH": l.path(), settings.AgentVariable: call.Agent}}
	preamble := l.Preamble
	if call.HasStubs {
		// The preamble sets PATH anew.
		preamble += `PATH="${` + record.StubsVariable + `-}$PATH" && `
	}
	script, flags := preamble+l.Text[len(l.Preamble):], []string{"--judged", l.Command}
	for _, file := range l.Readable {
		flags = append(flags, "--readable", file)
	}
	if l.DirFile != "" {
		// The sandbox may have a temporary folder of its own, so the working directory comes back on a descriptor.
		file, err := os.OpenFile(l.DirFile, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|syscall.O_NOFOLLOW, 0o600)
		if err != nil {
			return nil, err
		}
		script = "{ " + preamble + l.Body + "\n} 3>&- && pwd -P >&3"
		s.files, flags = append(s.files, file), append(flags, "--dir-to", fmt.Sprint(file.Fd()))
	}
	// The analysis still holds unless a prompt has taken time, or the user's profile has changed PATH. It does not tell of unsaved work.
	if call.Analysis != nil && call.Approved == nil && call.Unsaved == nil && call.Path == l.path() {
		file, err := unnamedFile(l.home, call.Analysis)
		if err != nil {
			return nil, err
		}
		s.files, flags = append(s.files, file), append(flags, "--needs-from", fmt.Sprint(file.Fd()))
	}
	return func(loggedAs string) start {
		call.LoggedAs = loggedAs
		s.argv = slices.Concat(RunCommand(remit, l.Session, call), flags, []string{"--", l.Shell, "-c", script})
		return s
	}, nil
}

// unnamedFile returns an analysis in a file, as it may be too large for an argument.
func unnamedFile(home string, content *record.Analysis) (*os.File, error) {
	file, err := os.CreateTemp(home, ".needs")
	if err != nil {
		return nil, err
	}
	err = errors.Join(os.Remove(file.Name()), json.NewEncoder(file).Encode(content))
	_, seekErr := file.Seek(0, io.SeekStart)
	return file, errors.Join(err, seekErr)
}
