// Package launcher starts every shell command of a client that has a shell prefix.
//
// The hook has usually judged the call already, and left a record. Where it has not, as for a skill's
// script or with hooks switched off, the launcher judges the text itself. Either way it logs what was
// not logged, and starts the command: in the sandbox, or as it is. It stays to mask
// the output of a governed call outside the sandbox, and otherwise replaces itself with the command.
package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/client"
	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/enforce/launcher/prefix"
	"example.com/remit/internal/enforce/launcher/record"
	"example.com/remit/internal/enforce/masking"
	"example.com/remit/internal/state/binding"
	"example.com/remit/internal/text"
)

// exitBlocked is a shell's code for a command that it could not start.
const exitBlocked = 126

// IsCalled reports whether a binary's arguments are those that the prefix's script gives it.
func IsCalled(arguments []string) bool { return len(arguments) > 0 && arguments[0] == prefix.Flag }

// Main starts the text that a client has handed to its prefix, and returns its exit code.
func Main(arguments []string, stderr io.Writer) int {
	s, err := plan(arguments, os.Getenv)
	if err == nil {
		var code int
		if code, err = s.run(); err == nil {
			return code
		}
	}
	if refusal, isRefusal := errors.AsType[refusal](err); isRefusal {
		fmt.Fprintln(stderr, refusal)
	} else {
		fmt.Fprintf(stderr, "Remit blocked this command: %s\nIf that keeps happening, run: remit doctor\n", text.Printable(err.Error()))
	}
	return exitBlocked
}

// refusal is the policy's own answer, which needs no preface.
type refusal string

func (r refusal) Error() string { return string(r) }

// launch is one text of one client.
type launch struct {
	protocol.Launch
	client  *adapter.Client
	home    string
	dir     string
	getenv  func(name string) string
	session record.Session
}

// plan decides what is to start, and logs it.
func plan(arguments []string, getenv func(string) string) (start, error) {
	if len(arguments) != 4 {
		return start{}, errors.New("the shell prefix is not the one that this version of Remit writes: run `remit install` again")
	}
	c, err := client.Find(arguments[1])
	if err != nil {
		return start{}, err
	}
	if c.Protocol.Prefix == nil {
		return start{}, fmt.Errorf("%s has no shell prefix", c.Title)
	}
	l := &launch{Launch: c.Protocol.Prefix.Read(arguments[3], getenv), client: c, home: arguments[2], getenv: getenv}
	l.session = record.OpenSession(l.home, c.Name, l.Session)
	if l.dir, err = syscall.Getwd(); err != nil {
		return start{}, fmt.Errorf("finding the working directory: %w", err)
	}
	planOfKind := l.planCall
	if l.IsConfigured {
		planOfKind = l.planConfigured
	}
	s, err := planOfKind()
	if err != nil {
		return start{}, err
	}
	return l.throughOwnPrefix(s)
}

// asBefore starts the text as the client would have without Remit.
func (l *launch) asBefore() start { return start{argv: []string{l.Shell, "-c", l.Text}, line: l.Text} }

// throughOwnPrefix keeps the shell prefix at work that the person had before Remit's.
func (l *launch) throughOwnPrefix(s start) (start, error) {
	own, err := os.ReadFile(prefix.Path(l.home, l.client.Name) + ".next")
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	s.argv = []string{l.Shell, "-c", l.client.Protocol.Prefix.Through(string(own), cmp.Or(s.line, text.ShellLine(s.argv)))}
	return s, err
}

func (l *launch) governing() (binding.Binding, bool, error) {
	return Governing(l.home, l.client.Name, l.session.Project(), l.getenv(l.client.Protocol.ProjectVariable), l.dir)
}

// start is a process to become.
type start struct {
	argv []string
	// line is the text that argv runs, if that is all it does.
	line string
	// env holds the variables to set.
	env map[string]string
	// files are to stay open in the new process.
	files []*os.File
	// masked is nil unless the output is for the model.
	masked *masking.Call
}

// run returns only with an error, unless the output is masked.
func (s start) run() (int, error) {
	for name, value := range s.env {
		if err := os.Setenv(name, value); err != nil {
			return 0, err
		}
	}
	defer runtime.KeepAlive(s.files)
	for _, file := range s.files {
		if _, err := unix.FcntlInt(file.Fd(), unix.F_SETFD, 0); err != nil {
			return 0, err
		}
	}
	if s.masked != nil && s.masked.PolicyFile == "" {
		return s.masked.Run(s.argv)
	}
	if s.masked != nil {
		// Only remit can read a policy file.
		remit, err := Remit()
		if err != nil {
			return 0, err
		}
		s.argv = append([]string{remit}, s.masked.RunArguments(s.argv)...)
	}
	program, err := exec.LookPath(s.argv[0])
	if err == nil {
		err = syscall.Exec(program, s.argv, os.Environ())
	}
	return 0, fmt.Errorf("starting %s: %w", s.argv[0], err)
}
