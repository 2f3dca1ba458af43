package install

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"example.com/remit/internal/text"
)

const fastBinary = "remit-hook"

// failClosed follows the hook in its command. Every client lets the tool run
// after some kinds of failure, and none does after exit 2 with a message. The
// inner shell keeps the line valid in fish too, as Codex runs hooks in the user's shell.
const failClosed = ` || /bin/sh -c 'echo "Remit gave no decision, so the call is blocked. If that keeps happening, run: remit doctor" >&2; exit 2'`

// failOpen follows the hook at the events that judge no call, where a missing Remit must not hold the client up.
const failOpen = " || true"

// Hook is how a client is to run Remit.
type Hook struct {
	// Program is the absolute path of remit-hook or remit.
	Program string
	// Home is Remit's home, spelt out because a client may run with another HOME.
	Home string
	// Agent is empty in the user's own entries, which find it by the session's project.
	Agent string
}

// NewHook returns the hook that runs this copy of Remit with an absolute home.
func NewHook(home string) (Hook, error) {
	self, err := os.Executable()
	if err != nil {
		return Hook{}, fmt.Errorf("finding Remit's binary: %w", err)
	}
	program, err := hookProgram(self)
	return Hook{Program: program, Home: home}, err
}

func hookProgram(self string) (string, error) {
	if strings.Contains(self, "/go-build") {
		return "", errors.New("this binary is a temporary of `go run`, and a hook that has lost its binary blocks every call: " +
			"run `go install ./cmd/...`, then use the installed remit")
	}
	if fast, err := exec.LookPath(filepath.Join(filepath.Dir(self), fastBinary)); err == nil {
		return fast, nil
	}
	return self, nil
}

// Command returns the shell command that runs the hook for a client.
func (h Hook) Command(client string) string { return h.invocation(client) + failClosed }

func (h Hook) invocation(client string) string {
	words := []string{"REMIT_HOME=" + text.ShellWord(h.Home), text.ShellWord(h.Program)}
	if filepath.Base(h.Program) != fastBinary {
		words = append(words, "hook")
	}
	if words = append(words, client); h.Agent != "" {
		words = append(words, "--agent", text.ShellWord(h.Agent))
	}
	return strings.Join(words, " ")
}

// parseCommand recognises a command that runs Remit's hook for a client, also one written by hand.
func parseCommand(command, client string) (hook Hook, ok bool) {
	command, ours := strings.CutSuffix(command, failClosed)
	if before, isNotice := strings.CutSuffix(command, failOpen); isNotice {
		command = before
	} else if !ours {
		command, _, _ = strings.Cut(command, " ||")
	}
	words, err := shell.Fields(command, func(name string) string { return "$" + name })
	if err != nil || len(words) == 0 {
		return Hook{}, false
	}
	if home, ok := strings.CutPrefix(words[0], "REMIT_HOME="); ok {
		hook.Home, words = home, words[1:]
	}
	at := slices.Index(words, client)
	if at < 1 {
		return Hook{}, false
	}
	hook.Program = words[0]
	if flag := slices.Index(words, "--agent"); flag > 0 && flag+1 < len(words) {
		hook.Agent = words[flag+1]
	}
	for _, word := range words {
		if agent, ok := strings.CutPrefix(word, "--agent="); ok {
			hook.Agent = agent
		}
	}
	name := filepath.Base(hook.Program)
	return hook, ours || name == fastBinary || name == "remit" && words[1] == "hook"
}
