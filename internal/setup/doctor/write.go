package doctor

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// saveAndRemove does to a new file what an editor or a build does, and leaves nothing.
const saveAndRemove = `PATH=$PATH:/usr/bin:/bin; echo trial >"$1.new" && mv "$1.new" "$1" && grep -q trial "$1" && rm "$1"`

// tryWrite has a confined program save a file in the project, since its file system, its owner or its path may stand in the way.
func (r *Report) tryWrite(p *policy.Policy, home string) {
	name := filepath.Join(r.Project, "remit-doctor-"+strings.ToLower(rand.Text()[:8]))
	if p.Objects(policy.Access(rawx.Read|rawx.Write, rawx.Resource{Kind: rawx.Path, Name: name}), policy.Circumstances{Confinement: policy.InSandbox()}) {
		r.add(OK, sandboxSubject, "a test program ran confined, as shell commands will; the policy lets it write nothing at the top of the project", "")
		return
	}
	defer os.Remove(name)
	defer os.Remove(name + ".new")
	confined := runConfined(home, p.Agent(), r.Project, "/bin/sh", "-c", saveAndRemove, "sh", name)
	if confined == nil {
		r.add(OK, sandboxSubject, "a test program ran confined, as shell commands will, and wrote a file in the project", "")
	} else if err := os.WriteFile(name, nil, 0o600); err != nil {
		r.add(Warn, sandboxSubject, "you cannot write in the project, and so no shell command can: "+errors.Unwrap(err).Error(),
			"give this user the folder, or mount it for writing")
	} else {
		r.add(Fail, sandboxSubject, "a confined program cannot write in the project, though you can: "+text.Printable(confined.Error()),
			"move the project to a local disk, or set sandbox: false")
	}
}

// runConfined returns what a program printed, if it fails.
func runConfined(home, agent, dir string, argv ...string) error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	code, err := sandbox.Run(sandbox.Options{Home: home, Agent: agent, Streams: []*os.File{null, writer, writer}},
		sandbox.Call{Argv: argv, Env: os.Environ(), Dir: dir, Command: text.ShellLine(argv), RunsCode: true})
	writer.Close()
	if printed, _ := io.ReadAll(reader); err == nil && code != 0 {
		return fmt.Errorf("%s (exit status %d)", strings.TrimSpace(string(printed)), code)
	}
	return err
}
