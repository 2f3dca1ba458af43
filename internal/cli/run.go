package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/state/running"
	"example.com/remit/internal/text"
)

type runOptions struct {
	sandbox.Options
	unattendedOptions
	subagent      string
	approved      []string
	approvedNeeds string
	loggedAs      string
	shell         bool
	// judged is the command that a client's script runs, readable what that script needs, and needsFrom a descriptor with the command's analysis.
	judged    string
	readable  []string
	needsFrom int
	// dirTo is a descriptor to write the shell's last working directory to.
	dirTo int
}

func (a *app) runCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run [--agent ID | --policy FILE] -- COMMAND",
		Short: "Run a program or a whole agent in the kernel sandbox, and return its exit code",
		Long: "Run a program so that it, and all it starts, can reach only the files and hosts that the agent's\n" +
			"policy grants. Where nothing is synced, that policy is the preset.\n\n" +
			"claude, codex, gemini, and a program with --client or --model, also reach their model, with a stand-in\n" +
			"for their key. Their shell calls do not. At the end Remit says what was refused and what changed.",
		Example:               "  remit run --agent dev -- make test\n  remit run --fail-on-denial -- claude -p 'Fix the failing test'",
		Args:                  cobra.MinimumNArgs(1),
		DisableFlagsInUseLine: true,
		Annotations:           map[string]string{launchedByClient: ""},
		RunE: func(_ *cobra.Command, args []string) error {
			if err := a.choosePolicy(&o); err != nil {
				return err
			}
			if err := o.findClient(args); err != nil {
				return err
			}
			if o.Home = a.governor.Home(); o.Client != nil || o.report != "" || o.failOnDenial {
				return a.runAndSumUp(o, args)
			}
			return o.run(args)
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	o.addFlags(flags)
	flags.StringVar(&o.Agent, "agent", "", "the agent (default: the one agent of this project)")
	flags.StringVar(&o.PolicyFile, "policy", "", "follow this file in place of the store")
	flags.StringVar(&o.subagent, "subagent", "", "also hold the program to this subagent's policy")
	flags.StringVar(&o.Session, "session", "", "share processes, loopback and the temporary folder with other runs of this name")
	flags.DurationVar(&o.Idle, "idle", 30*time.Minute, "end a new session, and its processes, after this long unused")
	flags.StringArrayVar(&o.approved, "approved", nil, "also allow CAPABILITIES=path:PATH or CAPABILITIES=host:HOST (repeatable)")
	flags.StringVar(&o.loggedAs, "logged-as", "", "the id of the line in which the hook has logged this call")
	flags.BoolVar(&o.shell, "shell", false, "COMMAND is one line of bash")
	flags.IntVar(&o.dirTo, "dir-to", 0, "with --shell, write the last working directory to this descriptor")
	flags.StringVar(&o.judged, "judged", "", "COMMAND is a client's script around this command, and gets --dir-to as its descriptor 3")
	flags.StringArrayVar(&o.readable, "readable", nil, "a file that such a script needs")
	flags.IntVar(&o.needsFrom, "needs-from", 0, "read the needs of the judged command from this descriptor")
	flags.StringVar(&o.approvedNeeds, "approved-needs", "", "all that a person said yes to, as the log spells needs")
	for _, ofLauncher := range []string{"approved-needs", "logged-as", "judged", "readable", "needs-from"} {
		_ = flags.MarkHidden(ofLauncher) // Each exists.
	}
	return cmd
}

func (o runOptions) run(args []string) error {
	dir, err := syscall.Getwd()
	if err != nil {
		return fmt.Errorf("finding the working directory: %w", err)
	}
	call := sandbox.Call{Argv: args, Env: os.Environ(), Dir: dir, Command: text.ShellLine(args), Subagent: o.subagent, LoggedAs: o.loggedAs}
	// A call that a hook has rewritten is for a model, like one from the launcher.
	call.IsMasked = strings.HasPrefix(o.Session, running.ClientPrefix)
	for _, words := range o.approved {
		approval, err := sandbox.ParseApproval(words)
		if err != nil {
			return usageError{err}
		}
		call.Approved = append(call.Approved, approval)
	}
	if err := json.Unmarshal([]byte(cmp.Or(o.approvedNeeds, "null")), &call.ApprovedNeeds); err != nil {
		return usagef("--approved-needs: %v", err)
	}
	o.Streams = []*os.File{os.Stdin, os.Stdout, os.Stderr}
	var code int
	switch {
	case o.judged != "":
		code, err = o.runScript(call)
	case o.shell && len(args) != 1, o.dirTo != 0 && !o.shell:
		return usagef("--shell takes the command as one argument, and --dir-to needs --shell")
	case o.dirTo != 0:
		code, err = o.runKeepingDir(call, args[0])
	case o.shell:
		call.Argv, call.Command = []string{"bash", "-c", args[0]}, args[0]
		fallthrough
	default:
		code, err = sandbox.Run(o.Options, call)
	}
	if err == nil && code != 0 {
		return exitStatus(code)
	}
	return err
}

// runScript runs what the launcher has made of a client's script.
func (o runOptions) runScript(call sandbox.Call) (int, error) {
	call.Command, call.Readable, call.IsMasked = o.judged, o.readable, true
	if o.needsFrom != 0 {
		file := os.NewFile(uintptr(o.needsFrom), "needs")
		var err error
		if call.Analysis, err = io.ReadAll(file); errors.Join(err, file.Close()) != nil {
			return 0, fmt.Errorf("reading the call's needs: %w", err)
		}
	}
	if o.dirTo == 0 {
		return sandbox.Run(o.Options, call)
	}
	syscall.CloseOnExec(o.dirTo)
	dirFile := os.NewFile(uintptr(o.dirTo), "directory")
	o.Streams = append(o.Streams, dirFile)
	code, err := sandbox.Run(o.Options, call)
	// A script that exits early names no folder, and the client takes an empty file for one that is gone.
	if info, statErr := dirFile.Stat(); statErr == nil && info.Size() == 0 {
		_, _ = fmt.Fprintln(dirFile, call.Dir) // Without it the client still stays where it is.
	}
	return code, err
}

// runKeepingDir runs a line of bash and reports where it ended up, so that a client's `cd` can last.
func (o runOptions) runKeepingDir(call sandbox.Call, line string) (int, error) {
	// The caller waits for its descriptor to close, so nothing that outlives the call may inherit it.
	syscall.CloseOnExec(o.dirTo)
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	defer writer.Close()
	call.Command = line
	call.Argv = []string{"bash", "-c", "eval " + text.ShellWord(line) + ` 3>&-; { set -- $?; set +x; } 2>/dev/null; builtin pwd -P >&3; builtin exit $1`}
	o.Streams = append(o.Streams, writer)
	code, err := sandbox.Run(o.Options, call)
	// With a byte of its own in the pipe, the read cannot wait, even after an `exit` that wrote nothing.
	_, writeErr := writer.WriteString("\n")
	dir := make([]byte, 8192)
	size, readErr := reader.Read(dir)
	if err == nil {
		_, err = syscall.Write(o.dirTo, dir[:size])
	}
	return code, errors.Join(err, writeErr, readErr)
}
