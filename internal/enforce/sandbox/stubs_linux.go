package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/jail"
	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/internal/enforce/sandbox/wire"
	"example.com/remit/internal/git"
	"example.com/remit/internal/text"
)

// stubHandler serves one run of a stub, and returns its exit code. An error is printed on its stderr.
type stubHandler func(*stubRun) (int, error)

// standingStubs are the stubs that every call has, at [stub.Path] and not on PATH. Any other is an unconfined program's.
func standingStubs() map[string]stubHandler {
	return map[string]stubHandler{
		git.OpenPGP.UsualProgram(): signerStub(git.OpenPGP, serveGPG),
		git.X509.UsualProgram():    signerStub(git.X509, serveGPG),
		git.SSH.UsualProgram():     signerStub(git.SSH, serveSSH),
		sshStub:                    relayGit,
		keyCommandStub:             signerStub(git.SSH, serveKeyCommand),
	}
}

// stubRun is one run of a stub. All that the stub has said of itself is the word of a confined program.
type stubRun struct {
	stub.Request
	conn wire.Conn
	// streams are its stdin, stdout and stderr, and then any that its arguments name.
	streams []*os.File
	// spared are those of them that something else will close.
	spared []*os.File
	// lineage, dir and call are what the kernel says. Call is nil once the call that left the process has ended.
	lineage lineage
	dir     string
	call    *runningCall
}

// become is the error with which a handler has the stub replace itself with a program, which gets nothing from Remit.
type become string

func (b become) Error() string { return "the stub is to become " + string(b) }

// serveStubs answers the session's stubs until it ends.
func (s *session) serveStubs() error {
	for name := range standingStubs() {
		if err := s.makeStub(name); err != nil {
			return err
		}
	}
	listener, err := s.jail.ListenForStubs()
	if err != nil {
		return err
	}
	go func() {
		<-s.ctx.Done()
		listener.Close()
	}()
	go acceptStubs(listener.Accept, s.dispatch, s.jail.Pid())
	return nil
}

func (s *session) dispatch(r *stubRun) (int, error) {
	r.call = s.callOf(r.lineage)
	if handle := s.clientsHandler(r); handle != nil {
		return handle(r)
	}
	if handle := standingStubs()[r.name()]; handle == nil || r.Args[0] != stub.Path(r.name()) {
		return runUnconfined(r)
	} else if r.call != nil {
		return handle(r)
	}
	return 0, errors.New("the call that started this program has ended")
}

// launchWithStubs launches a program, with a [stub.Channel] if it could not connect to the session's socket.
func (s *session) launchWithStubs(launch jail.Launch, view *jail.View, streams []*os.File) (jail.Process, error) {
	if launch.HasChannel = !HasBroker() && !jail.GovernsUnixSockets(); launch.HasChannel {
		channel, farEnd, err := wire.Pair()
		if err != nil {
			return jail.Process{}, err
		}
		defer farEnd.Close()
		go acceptStubs(func() (net.Conn, error) { return wire.AcceptOver(channel) }, s.dispatch, s.jail.Pid())
		streams = append(slices.Clone(streams), farEnd)
	}
	return s.jail.Launch(launch, view, streams)
}

// makeStub makes a name's link, in the folder that every view shows at [stub.Links].
func (s *session) makeStub(name string) error {
	folder := filepath.Join(jail.StubsFolder(s.stateFolder), name)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	if err := os.Symlink(stub.Program, filepath.Join(folder, name)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// callOf returns the running call that a process descends from.
func (s *session) callOf(l lineage) *runningCall {
	first := l[len(l)-1]
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// An orphan is still in the session that its call began, which no other process can join.
	if i := slices.IndexFunc(s.running, func(c *runningCall) bool { return c.pid == first.innerID || c.pid == first.innerSession }); i >= 0 {
		return s.running[i]
	}
	return nil
}

// acceptStubs serves a listener until it is closed. Lineages end below the process root.
func acceptStubs(accept func() (net.Conn, error), handle stubHandler, root int) {
	for {
		conn, err := accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(tick) // Descriptors may have run out.
			continue
		}
		go func() {
			defer conn.Close()
			r := &stubRun{conn: wire.Conn{UnixConn: conn.(*net.UnixConn)}}
			_ = wire.Send(r.conn, r.serve(handle, root)) // The stub has ended.
		}()
	}
}

// serve returns the stub's last step.
func (r *stubRun) serve(handle stubHandler, root int) stub.Step {
	sender, err := wire.ReceiveSender(r.conn)
	if err == nil {
		r.Request, r.streams, err = wire.Receive[stub.Request](r.conn)
	}
	defer func() {
		wire.CloseAll(slices.DeleteFunc(r.streams, func(stream *os.File) bool { return slices.Contains(r.spared, stream) }))
	}()
	if err != nil || len(r.streams) != 3 || len(r.Args) == 0 || slices.ContainsFunc(r.streams, isNoStream) {
		return stub.Step{Code: stub.CannotRun}
	}
	var code int
	if r.lineage, err = lineageOf(sender, root); err == nil {
		r.dir, err = os.Readlink(fmt.Sprintf("/proc/%d/cwd", sender))
	}
	if err == nil {
		code, err = handle(r)
	}
	if program, is := errors.AsType[become](err); is {
		return stub.Step{Kind: stub.Become, Name: string(program)}
	} else if err != nil {
		fmt.Fprintf(r.streams[2], "remit: %s: %s\n", text.Printable(r.name()), text.PrintableLines(err.Error()))
		code = stub.CannotRun
	}
	return stub.Step{Code: code}
}

// isNoStream reports whether a descriptor only names a file or folder, and so proves no right to it.
func isNoStream(file *os.File) bool {
	flags, flagsErr := unix.FcntlInt(file.Fd(), unix.F_GETFL, 0)
	info, err := file.Stat()
	return flagsErr != nil || err != nil || flags&unix.O_PATH != 0 || info.IsDir()
}

func (r *stubRun) name() string { return path.Base(r.Args[0]) }

// open has the stub open a file, by [stub.Open], [stub.Create] or [stub.Share].
func (r *stubRun) open(how stub.Kind, name string) (*os.File, error) {
	if err := wire.Send(r.conn, stub.Step{Kind: how, Name: name}); err != nil {
		return nil, err
	}
	failure, files, err := wire.Receive[string](r.conn)
	if err != nil || len(files) != 1 || isNoStream(files[0]) {
		wire.CloseAll(files)
		return nil, cmp.Or(err, errors.New(failure))
	}
	return files[0], nil
}

// substitution matches the end of an argument that a shell has made of <(…) or >(…).
var substitution = text.LazyRegexp(`/(?:dev|proc/self)/fd/(\d{2,})$`)

// takeSubstitutions adds the pipes that the arguments name to the streams, and has the arguments name those.
func (r *stubRun) takeSubstitutions() error {
	const mostStreams = 6
	for i, word := range r.Args {
		match := substitution().FindStringSubmatch(word)
		if match == nil || len(r.streams) == mostStreams {
			continue
		}
		pipe, err := r.open(stub.Share, match[1])
		if err != nil {
			return fmt.Errorf("%s: %w", match[0], err)
		}
		r.Args[i] = fmt.Sprint(strings.TrimSuffix(word, match[0]), "/dev/fd/", len(r.streams))
		r.streams = append(r.streams, pipe)
	}
	return nil
}

// catchSignals has the stub send its signals from now on, for [receiveSignals]. Call it before a program starts.
func (r *stubRun) catchSignals() error {
	if err := wire.Send(r.conn, stub.Step{Kind: stub.Forward}); err != nil {
		return err
	}
	_, files, err := wire.Receive[bool](r.conn)
	wire.CloseAll(files)
	return err
}
