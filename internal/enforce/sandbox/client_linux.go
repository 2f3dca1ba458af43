package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/enforce/egress"
	"example.com/remit/internal/enforce/sandbox/jail"
	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
)

// hosted is a client that runs in a session. Its shell calls run in a second one, which has
// other processes, another network and another proxy, and knows nothing of the client's keys.
type hosted struct {
	*Client
	shells *session
	// shellCall is what all those calls share.
	shellCall Call
	// private is the real folder that the client has for its own.
	private *jail.TempFolder
}

// host readies a session for its client, and returns the call that starts that.
func (s *session) host(options Options, call Call) (Call, error) {
	h := s.client
	// Inside, a program that is not installed looks like one that lacks a grant.
	if _, err := exec.LookPath(h.Argv[0]); err != nil {
		return call, fmt.Errorf("%s cannot be started: %w", text.Printable(h.Argv[0]), errors.Unwrap(err))
	}
	p, err := s.governor.PolicyFor(governor.Request{Agent: s.agent, Getenv: call.getenv})
	if err != nil {
		return call, err
	}
	if err := s.makeStub(hookStub); err != nil {
		return call, err
	}
	for _, server := range h.Model {
		s.keys.keepFor(server.Host, h.Keys)
	}
	// A key that the policy gives to programs by name is theirs too.
	withheld := slices.DeleteFunc(slices.Clone(h.KeyVariables), func(name string) bool { return p.NamesVariable(name) || slices.Contains(p.SentKeys(), name) })
	h.shellCall = Call{Env: withVariables(call.Env, withheld...), RunsCode: true, IsMasked: true, logins: governor.SettlePatterns(escaped(h.KeyFiles))}
	view := &plan.Client{Folder: h.Path, History: h.History, Settings: h.Settings}
	for _, name := range h.Shown {
		view.Shown = append(view.Shown, h.File(name))
		h.shellCall.shown = append(h.shellCall.shown, text.EscapeGlob(h.File(name))+"/**")
	}
	if err := errors.Join(replaceShells(view, call), s.makeClientFolder(view, p)); err != nil {
		return call, err
	}
	if h.Helpers != "" {
		// They may be links to the client's own program.
		h.shellCall.view = &plan.Client{Helpers: h.File(h.Helpers), HelpersSource: filepath.Join(view.Private, h.Helpers)}
		h.shellCall.shown = append(h.shellCall.shown, installationOf(h.Argv[0])...)
	}
	options.Client, options.servesClient, options.Session = nil, true, s.name
	if h.shells, err = newSession(options, nil); err != nil {
		return call, err
	}
	call.Argv, call.Env, call.inner, call.RunsCode = h.Argv, withVariables(call.Env, h.KeyVariables...), h.Variables, true
	// The client starts Remit for each MCP server that `install` has wrapped.
	self, err := os.Executable()
	call.view, call.logins, call.shown = view, h.shellCall.logins, slices.Concat(installationOf(h.Argv[0]), installationOf(self), h.shellCall.shown)
	return call, err
}

func (h *hosted) close() (err error) {
	if h == nil {
		return nil
	}
	if h.shells != nil {
		err = h.shells.close()
	}
	return errors.Join(err, h.private.Remove())
}

// model is nil for a session with no client.
func (h *hosted) model() policy.Model {
	if h == nil {
		return nil
	}
	return h.Model
}

// keepFor has the proxy put some keys in the place of their stand-ins, towards a host.
func (k *keyring) keepFor(host string, keys map[string]string) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	kept := map[string]egress.Key{}
	for standIn, value := range keys {
		kept[standIn] = egress.Key{Value: value}
	}
	k.tokens[strings.Trim(host, "[]")] = kept
}

// makeClientFolder makes one for this run alone, so that nothing which an agent leaves there is obeyed later.
func (s *session) makeClientFolder(view *plan.Client, p *policy.Policy) (err error) {
	h := s.client
	if h.Path == "" {
		return nil
	}
	view.Kept = s.projectState(p) + h.Folder
	if err := os.MkdirAll(view.Kept, 0o700); err != nil {
		return err
	}
	if h.private, err = jail.NewTempFolder(s.stateFolder); err != nil {
		return err
	}
	view.Private = h.private.Name()
	err = os.MkdirAll(filepath.Join(view.Private, h.Helpers), 0o700)
	for name, content := range h.State {
		err = errors.Join(err, os.WriteFile(filepath.Join(view.Private, name), []byte(content), 0o600))
	}
	return err
}

// realShells is where a client's view has the shells that stubs have replaced.
const realShells = stub.Folder + "/shells"

var shellNames = []string{"sh", "bash", "dash", "zsh", "ksh", "fish"}

// replaceShells puts a stub in the place of each shell. No flag or setting of a client's can then start one beside it.
func replaceShells(view *plan.Client, call Call) error {
	view.Replaced, view.Moved = map[string]string{}, map[string]string{}
	folders := slices.Concat(filepath.SplitList(call.getenv("PATH")), filepath.SplitList(jail.UsualPath), []string{path.Dir(call.getenv("SHELL"))})
	for _, folder := range slices.Backward(folders) {
		for _, name := range shellNames {
			shell, err := filepath.EvalSymlinks(filepath.Join(folder, name))
			if err != nil || !filepath.IsAbs(shell) {
				continue
			}
			if filepath.Base(shell) == "busybox" {
				return fmt.Errorf("%s is BusyBox, so a client's shell calls cannot be told from its other programs: install dash or bash as %s", filepath.Join(folder, name), name)
			}
			view.Replaced[shell], view.Moved[path.Join(realShells, name)] = stub.Script, shell
		}
	}
	return nil
}

// installationOf returns the patterns of a program that a person has named, with the npm packages around it.
func installationOf(name string) []string {
	program, err := exec.LookPath(name)
	if err != nil {
		return nil
	}
	program, _ = filepath.Abs(program) // The call's own folder has been found.
	patterns := escaped([]string{program})
	target, _ := filepath.EvalSymlinks(program) // It has just been found.
	if above, _, isPackaged := strings.Cut(target, "/node_modules/"); isPackaged {
		patterns = append(patterns, text.EscapeGlob(above)+"/node_modules/**")
	}
	return patterns
}

func escaped(names []string) (patterns []string) {
	for _, name := range names {
		patterns = append(patterns, text.EscapeGlob(name))
	}
	return patterns
}
