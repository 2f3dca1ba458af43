package jail

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/rawx"
)

// The versions of Landlock's interface that brought each right.
const (
	versionWithRefer       = 2
	versionWithTruncate    = 3
	versionWithScopes      = 6
	versionWithUnixSockets = 9
)

const (
	readRights  = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR | unix.LANDLOCK_ACCESS_FS_EXECUTE
	writeRights = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK
	// fileRights are those that apply to something other than a folder.
	fileRights = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
)

// landlockLimit, set with the linker's -X, holds a build to an older version, so that tests can stand in for older kernels.
var landlockLimit string

func landlockVersion() (int, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	switch {
	case errno == unix.EOPNOTSUPP:
		return 0, errors.New("the sandbox needs Landlock, which this kernel has switched off: add landlock to its lsm= boot parameter")
	case errno != 0 || version < versionWithRefer:
		return 0, errors.New("the sandbox needs Landlock, which this kernel lacks or a container hides: use Linux 5.19 or later, built with it")
	}
	if limit, err := strconv.Atoi(landlockLimit); err == nil {
		return min(int(version), limit), nil
	}
	return int(version), nil
}

// GovernsUnixSockets reports whether the kernel can tell a launch's own unix sockets from the machine's.
func GovernsUnixSockets() bool {
	version, _ := landlockVersion()
	return version >= versionWithUnixSockets
}

// Gaps names, in words, what this kernel cannot do for the sandbox.
func Gaps() (gaps []string) {
	version, _ := landlockVersion()
	obstacle := BrokerObstacle()
	if obstacle != nil {
		gaps = append(gaps, obstacle.Error()+". So mounts protect what exists when a call starts, two levels into the project; "+
			"a refused write is not logged; and `remit undo` knows only the files that a call names, and unsaved ones")
	}
	if version < versionWithUnixSockets && obstacle != nil {
		gaps = append(gaps, "this kernel cannot tell a call's own unix sockets from the machine's, so a confined call can make none")
	} else if version < versionWithUnixSockets {
		gaps = append(gaps, "on this kernel a confined call can make unix sockets for streams, but none for datagrams")
	}
	if version < versionWithScopes {
		gaps = append(gaps, "on this kernel a program under `remit run` can signal the others in its process group")
	}
	return gaps
}

// ruleset is a Landlock domain in the making. Mounts decide what is seen; this
// repeats the grants by inode, keeps write-only files unread, and shields other
// launches, whose mounts may show more, from /proc and ptrace.
//
// The go-landlock library confines every thread at once, which the init must not.
type ruleset struct {
	descriptor int
	handled    uint64
}

func newRuleset(ownSignalsOnly bool) (*ruleset, error) {
	version, err := landlockVersion()
	if err != nil {
		return nil, err
	}
	attributes := unix.LandlockRulesetAttr{
		Handled_access_fs: readRights | writeRights | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK,
	}
	if version < versionWithTruncate {
		attributes.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if version >= versionWithScopes && ownSignalsOnly {
		attributes.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	if version >= versionWithUnixSockets {
		// No rule gives this right, which leaves only the sockets made within the domain.
		attributes.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	descriptor, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return nil, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	return &ruleset{int(descriptor), attributes.Handled_access_fs}, nil
}

func (r *ruleset) governsUnixSockets() bool {
	return r.handled&unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX != 0
}

// allow grants read, write or both on an open file, or on all below an open folder.
func (r *ruleset) allow(file int, access rawx.Capabilities) error {
	var rights uint64
	if access.Contains(rawx.Read) {
		rights |= readRights
	}
	if access.Contains(rawx.Write) {
		rights |= writeRights
	}
	if !isFolder(file) {
		rights &= fileRights
	}
	return r.add(file, rights)
}

// allowView grants what the calling thread's file system shows.
func (r *ruleset) allowView(p *plan.Plan) error {
	const readWrite = rawx.Read | rawx.Write
	// Folders may be listed: those that are not granted are made up, and hold only what is.
	err := errors.Join(
		atPath("/", func(root int) error { return r.add(root, unix.LANDLOCK_ACCESS_FS_READ_DIR) }),
		r.allowPath("/proc", rawx.Read),
		r.allowPath(stub.Folder, rawx.Read),
	)
	for _, name := range append([]string{"/dev/shm", "/dev/pts", console}, devices...) {
		err = errors.Join(err, r.allowPath(name, readWrite))
	}
	for _, mount := range p.Mounts {
		if p.IsBrokered && mount.Kind != plan.PrivateTemp {
			mount.Access &= rawx.Read
		}
		if mount.Access != 0 {
			err = errors.Join(err, r.allowPath(mount.Path, mount.Access))
		}
	}
	return err
}

func (r *ruleset) allowPath(name string, access rawx.Capabilities) error {
	return atPath(name, func(file int) error { return r.allow(file, access) })
}

// atPath passes over a file that is absent, which then gets no right.
func atPath(name string, use func(file int) error) error {
	file, err := unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ENOENT) {
		return nil
	} else if err != nil {
		return fmt.Errorf("granting %s: %w", name, err)
	}
	defer closeDescriptor(file)
	return use(file)
}

// allowReopening lets /dev/stdout and its like open a stream again, in the direction that it is open in.
func (r *ruleset) allowReopening(stream *os.File) error {
	descriptor := int(stream.Fd())
	if isFolder(descriptor) {
		return errors.New("a standard stream is a folder, which would lead out of the sandbox")
	}
	flags, err := unix.FcntlInt(stream.Fd(), unix.F_GETFL, 0)
	if err != nil {
		return err
	}
	access := map[int]rawx.Capabilities{unix.O_RDONLY: rawx.Read, unix.O_WRONLY: rawx.Write, unix.O_RDWR: rawx.Read | rawx.Write}
	// Pipes and sockets need no rule, and can have none.
	if err := r.allow(descriptor, access[flags&unix.O_ACCMODE]); !errors.Is(err, unix.EBADFD) {
		return err
	}
	return nil
}

func (r *ruleset) add(file int, rights uint64) error {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.handled, Parent_fd: int32(file)}
	if rule.Allowed_access == 0 {
		return nil
	}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		uintptr(r.descriptor), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return fmt.Errorf("landlock_add_rule: %w", errno)
	}
	return nil
}

// enforce puts the calling thread into the domain.
func (r *ruleset) enforce() error {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(r.descriptor), 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}
