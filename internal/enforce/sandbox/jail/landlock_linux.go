package jail

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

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

func landlockVersion() (int, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	switch {
	case errno == unix.EOPNOTSUPP:
		return 0, errors.New("the sandbox needs Landlock, which this kernel has switched off: add landlock to its lsm= boot parameter")
	case errno != 0 || version < versionWithRefer:
		return 0, errors.New("the sandbox needs Landlock, which this kernel lacks or a container hides: use Linux 5.19 or later, built with it")
	}
	return int(version), nil
}

// Gaps names, in words, what this kernel cannot do for the sandbox.
func Gaps() (gaps []string) {
	version, _ := landlockVersion()
	if version < versionWithUnixSockets {
		gaps = append(gaps, "this kernel cannot tell a call's own unix sockets from the machine's, so a confined call can make none")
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

// allowListing lets folders be listed. Those that are not granted are made up, and hold only what is.
func (r *ruleset) allowListing(root int) error { return r.add(root, unix.LANDLOCK_ACCESS_FS_READ_DIR) }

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
