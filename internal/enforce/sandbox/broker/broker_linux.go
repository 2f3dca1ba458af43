package broker

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/enforce/sandbox/thread"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/provenance"
	"example.com/remit/internal/state/undo"
	"example.com/remit/rawx"
)

// Options are what a broker must know of one call and its session.
type Options struct {
	// Listener is the call's seccomp listener, and Root the root folder of its programs, which was built from Plan.
	Listener, Root *os.File
	Plan           *plan.Plan
	Files          policy.FileAccess
	Journal        *undo.Journal
	// LockFile is locked around each change, by all the brokers of a project.
	LockFile string
	// Guarded returns the files and folders that no other name may be used to write.
	Guarded func() []string
	// Approved are the files that a person has let the call write.
	Approved []string
	// Needs are those of its text, which say what a yes to git's config was for.
	Needs policy.Approval
	// Remotes are the words that the call's own text gives to git. The project's repository may gain a remote only at one of these.
	Remotes []string
	// WorkTrees are the tops of the project's own repositories.
	WorkTrees []string
	// Git returns a git that no agent can replace.
	Git func() string
	// Getenv is the call's environment, which says where git's config is.
	Getenv     git.Getenv
	Provenance provenance.Log

	Sockets *Sockets
	// GovernsUnixSockets is set if the kernel keeps the call from the machine's unix sockets.
	GovernsUnixSockets bool

	Session Session
	Hider   Hider
}

// Session is what a broker reports to.
type Session interface {
	// Refuse logs needs that the call's policy does not meet, and returns what to tell the model.
	// If a person has permitted them since the call began, it returns true instead.
	Refuse(needs ...policy.AccessNeed) (note string, isPermitted bool)
	// Fail logs a change that was not made for another reason, and returns what to tell the model.
	Fail(name string, cause error) (note string)
	// Tell shows the model a note.
	Tell(note string)
	// WillListen and WillConnect come before a program does so by TCP. For a connection that is
	// to fail for want of a grant, WillConnect returns a function that logs that, as Refuse does.
	WillListen()
	WillConnect(to netip.AddrPort) (refuse func() (note string, isPermitted bool))
	// MayConnect is Refuse for a unix socket of the machine's. It logs a refusal only if told to.
	MayConnect(socket rawx.Resource, isLogged bool) (note string, isPermitted bool)
}

// Broker serves all the processes of one call.
type Broker struct {
	Options
	listener   listener
	root, lock int
	calls      map[int32]systemCall

	// buffer, opened and notes belong to the request in hand.
	buffer [unix.PathMax]byte
	opened []int
	notes  []string

	// waiting counts the goroutines that have a call to finish.
	waiting sync.WaitGroup

	judge
	scratchHome
	repositories
	checkouts
	drafts
	// watched holds, by inode, the name of each file that was handed out in the place of a protected one.
	watched map[uint64]string
	// removed holds the protected files that the call has removed, and removedSize their bytes.
	removed     map[string]removedFile
	removedSize int64
}

// errPass hands a system call back to the kernel.
var errPass = errors.New("the kernel is to answer")

// errLater says that a goroutine will respond, since the call must wait for another process.
var errLater = errors.New("the answer comes later")

// errEnd has the caller ended, since it would take a refusal for success.
var errEnd = errors.New("the caller is to end")

// New returns a broker that is yet to serve.
func New(options Options) *Broker {
	b := &Broker{
		Options: options, listener: listener(options.Listener.Fd()), root: int(options.Root.Fd()),
		calls: map[int32]systemCall{}, watched: map[uint64]string{}, scratchHome: scratchHomeOf(options.Plan),
	}
	for _, call := range systemCalls() {
		b.calls[int32(call.Number)] = call
	}
	return b
}

// Serve answers until the call's last process has ended. After an error they must be ended, as nothing answers them.
func (b *Broker) Serve() (err error) {
	thread.Disposable(func() {
		// The thread has a umask and a working directory of its own, and no more right to a file than the caller has.
		var none [2]unix.CapUserData
		if err = errors.Join(unix.Unshare(unix.CLONE_FS), unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])); err != nil {
			return
		}
		if b.lock, err = unix.Open(b.LockFile, unix.O_RDONLY|unix.O_CREAT|unix.O_CLOEXEC, 0o600); err != nil {
			return
		}
		defer closeFile(b.lock)
		defer b.closePending()
		b.listener.wakeInTurn()
		for r := (&request{Broker: b}); ; r.answer() {
			var isAlive bool
			if isAlive, err = b.listener.receive(&r.notification); !isAlive {
				return
			}
		}
	})
	if err != nil {
		return fmt.Errorf("the sandbox's broker has stopped: %w", err)
	}
	b.waiting.Wait()
	return nil
}

func (r *request) answer() {
	value, err := r.perform(r.calls[r.number])
	closeFiles(r.opened)
	// A note may have to wait for its reader, which no lock should.
	for _, note := range r.notes {
		r.Session.Tell(note)
	}
	r.opened, r.notes = r.opened[:0], nil
	if errors.Is(err, errEnd) && r.listener.isWaiting(r.id) {
		// Git removes its locks on this signal, and no shell remarks on it.
		_ = unix.Kill(int(r.thread), unix.SIGPIPE) // It may have ended.
	}
	if !errors.Is(err, errLater) {
		r.listener.respond(r.id, value, err)
	}
}

func (r *request) perform(call systemCall) (int, error) {
	if call.lock != 0 {
		for err := error(unix.EINTR); err != nil; err = unix.Flock(r.lock, call.lock) {
			if !errors.Is(err, unix.EINTR) {
				return 0, err
			}
		}
		defer unix.Flock(r.lock, unix.LOCK_UN) //nolint:errcheck // It is held.
	}
	return call.perform(r)
}

// later has a goroutine finish a call, with copies of some descriptors. It may use nothing of the broker's but the listener.
func (r *request) later(files []int, finish func(waiting *request, copies []int) (int, error)) (int, error) {
	for i, file := range files {
		var err error
		if files[i], err = unix.FcntlInt(uintptr(file), unix.F_DUPFD_CLOEXEC, 0); err != nil {
			closeFiles(files[:i])
			return 0, err
		}
	}
	waiting := *r
	r.waiting.Go(func() {
		value, err := finish(&waiting, files)
		closeFiles(files)
		waiting.listener.respond(waiting.id, value, err)
	})
	return 0, errLater
}

// commit makes a change that has been judged, once the journal has kept what it would lose.
func (r *request) commit(change undo.Change, perform func() error) error {
	if !r.listener.isWaiting(r.id) {
		return unix.ESRCH
	}
	if err := r.noteCommit(change); err != nil {
		return r.reportFinal(change.Entry.Name, "the commit cannot be noted: "+err.Error())
	}
	err := r.Journal.Record(change, perform)
	if unkept, is := errors.AsType[*undo.KeepError](err); is {
		r.note(unkept.Name, func() string { return r.Session.Fail(unkept.Name, unkept) })
	}
	return err
}
