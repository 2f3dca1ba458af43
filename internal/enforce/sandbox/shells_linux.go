package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/client/unattended"
	"example.com/remit/internal/enforce/hook"
	"example.com/remit/internal/enforce/launcher/record"
	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/text"
)

// clientsHandler returns what serves the hook or a shell of the session's client, or nil for any other stub.
func (s *session) clientsHandler(r *stubRun) stubHandler {
	if s.client == nil || r.Args[0] != HookProgram() && strings.HasPrefix(r.Args[0], stub.Links) {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.running) == 0 {
		return func(*stubRun) (int, error) { return 0, errors.New("the client has ended") }
	}
	// Every process here is the client's, even one that has lost its parent.
	if r.call = s.running[0]; r.Args[0] == HookProgram() {
		return s.client.serveHook
	}
	return s.client.serveShell
}

// request returns the start of a question about one of the client's calls. No one is there to ask.
func (h *hosted) request() governor.Request {
	return governor.Request{
		Point: audit.Hook, Agent: h.shells.agent, Session: h.shells.name, Getenv: h.shellCall.getenv,
		Confined: true, AsIfEnforcing: true, Offer: policy.Offer{Unbrokered: !HasBroker()},
	}
}

// serveHook judges a tool call before it runs. The kernel holds its files and hosts anyway, but cannot explain itself, and knows no tools.
func (h *hosted) serveHook(r *stubRun) (int, error) {
	if h.Adapter == nil {
		return 0, errors.New("this program has no hook")
	}
	reply, err := hook.AnswerInSandbox(h.shells.governor, h.Adapter, h.request(), r.streams[0])
	if err == nil && reply != nil {
		err = json.NewEncoder(r.streams[1]).Encode(reply)
	}
	if err != nil {
		return hook.Block(r.streams[2], err), nil
	}
	return 0, nil
}

// serveShell runs a shell that the client has started, as a call of the other session.
func (h *hosted) serveShell(r *stubRun) (int, error) {
	if r.lineage[0].innerID == r.call.pid {
		// The person has started the client by way of a script.
		return 0, become(path.Join(realShells, r.name()))
	}
	call := h.shellCall
	argv, at := readShellLine(r.Args)
	script := unattended.Script{Command: text.ShellLine(argv)}
	if at > 0 {
		script = h.Read(argv[at], Call{Env: r.Env}.getenv)
		argv[at] = script.Text
	}
	switch {
	case script.IsNeedless:
		return 1, nil
	case script.Command == HookProgram():
		return h.serveHook(r)
	case unattended.IsInstalledHook(script.Command):
		return 0, nil
	}
	// What the client sets reaches only the call's own programs, and none that Remit runs outside for it.
	call.inner = slices.DeleteFunc(changedVariables(r.call.env, r.Env), secret.IsStandIn)
	call.Argv, call.Command, call.Dir, call.Umask = argv, script.Command, r.dir, r.Umask
	if !script.IsConfigured {
		if refusal, err := h.judge(&call); err != nil {
			return 0, err
		} else if refusal != "" {
			fmt.Fprintln(r.streams[2], refusal)
			return stub.CannotRun, nil
		}
	}
	if script.EmptyFile != "" {
		// Without it the client only complains.
		if file, err := r.open(stub.Create, script.EmptyFile); err == nil {
			file.Close()
		}
	}
	if script.DirFile != "" {
		file, err := r.open(stub.Create, script.DirFile)
		if err != nil {
			return 0, err
		}
		defer keepDir(file, r.dir)
		r.streams = append(r.streams, file)
	}
	if err := r.catchSignals(); err != nil {
		return 0, err
	}
	var code int
	var err error
	finished, pipeErr := h.shells.runMasked(r.streams, func(streams []*os.File, started func(*runningCall)) bool {
		code, err = h.shells.runFor(r.conn, call, streams, started)
		return code != 0
	})
	// A stream that a background job still writes to is closed when that ends.
	r.spared = slices.DeleteFunc(slices.Clone(r.streams), func(stream *os.File) bool { return slices.Contains(finished, stream) })
	return code, errors.Join(err, pipeErr)
}

// keepDir names the folder that a call started in if it has named none, since a client takes an empty file for a folder that is gone.
func keepDir(file *os.File, dir string) {
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		fmt.Fprintln(file, dir)
	}
}

// judge decides and logs a shell call, and returns why it is refused, if it is.
func (h *hosted) judge(call *Call) (refusal string, err error) {
	request := h.request()
	request.Calls = []analysis.Call{{Tool: "Bash", Input: analysis.Input{Command: call.Command}, Dir: call.Dir}}
	ruling, err := h.shells.governor.Enforce(request)
	if err != nil {
		return "", err
	}
	if call.LoggedAs = ruling.ID; ruling.Verdict != policy.Allow {
		return ruling.Explain(), nil
	}
	call.Analysis, err = json.Marshal(record.NewAnalysis(ruling.Needs))
	return "", err
}

// readShellLine returns a shell's command line with the position of its -c text, or 0.
// It leaves out the option for a login shell, which would set PATH anew, without the call's toolchains and stubs.
func readShellLine(args []string) (argv []string, at int) {
	argv, hasText := []string{args[0]}, false
	for i := 1; i < len(args); i++ {
		word := args[i]
		switch {
		case word == "--login", word == "-l":
			continue
		case word == "--" && i+1 < len(args):
			argv, i = append(argv, word), i+1
			fallthrough
		case len(word) < 2 || word[0] != '-' && word[0] != '+':
			if hasText {
				at = len(argv)
			}
			return append(argv, args[i:]...), at
		case word[1] != '-':
			word, hasText = strings.ReplaceAll(word, "l", ""), hasText || strings.Contains(word, "c")
		}
		argv = append(argv, word)
		takesValue := word == "--rcfile" || word == "--init-file" || !strings.HasPrefix(word, "--") && strings.ContainsAny(word, "oO")
		if takesValue && i+1 < len(args) {
			argv, i = append(argv, args[i+1]), i+1
		}
	}
	return argv, 0
}
