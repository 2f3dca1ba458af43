package undo

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/git"
)

// raw is a string that passes through JSON whole, though it may not be UTF-8.
type raw string

func (r raw) MarshalText() ([]byte, error) {
	quoted := strconv.AppendQuote(nil, string(r))
	return quoted[1 : len(quoted)-1], nil
}

func (r *raw) UnmarshalText(data []byte) error {
	s, err := strconv.Unquote(`"` + string(data) + `"`)
	*r = raw(s)
	return err
}

// Omission is why a file's content was not kept.
type Omission string

// The omissions.
const (
	TooLarge Omission = "it is over 256 MB"
	Excluded Omission = "it holds caches or installed packages"
	TooMany  Omission = "it holds more files than there was time to keep"
	Dropped  Omission = "its copy was deleted to make room"
	Spoilt   Omission = "it has since been changed under another name"
	Foreign  Omission = "it is another user's, and you cannot read it"
	// notAtStake is for a file of which the call changed only attributes.
	notAtStake Omission = "its content was not changed"
)

// State is what lies at a name. The zero State is that nothing does.
type State struct {
	// Mode is the type and the permissions, as stat(2) gives them.
	Mode     uint32 `json:"mode,omitempty"`
	Size     int64  `json:"size,omitempty"`
	Modified int64  `json:"mtime,omitempty"`
	Changed  int64  `json:"ctime,omitempty"`
	Device   uint64 `json:"dev,omitempty"`
	Inode    uint64 `json:"ino,omitempty"`
	Links    uint64 `json:"nlink,omitempty"`
	Owner    uint32 `json:"uid,omitempty"`
	Group    uint32 `json:"gid,omitempty"`
	// Target is that of a symbolic link.
	Target     raw         `json:"target,omitempty"`
	Attributes map[raw]raw `json:"xattrs,omitempty"`

	// Digest stands for a file's content, where that has been read.
	Digest string `json:"digest,omitempty"`
	// Ref is the content of a file that holds one of git's refs.
	Ref raw `json:"ref,omitempty"`
	// Copy is the file that holds the content: in a journal its name there, and otherwise its path.
	Copy string `json:"copy,omitempty"`
	// Linked is set for a copy that is a hard link, to the time of modification that shows it to be intact.
	Linked  *int64   `json:"linked,omitempty"`
	Omitted Omission `json:"omitted,omitempty"`
}

// Exists reports whether anything lies at the name.
func (s State) Exists() bool { return s.Mode != 0 }

// IsFile reports whether it is a regular file.
func (s State) IsFile() bool { return s.kind() == unix.S_IFREG }

// IsFolder reports whether it is a folder.
func (s State) IsFolder() bool { return s.kind() == unix.S_IFDIR }

// IsSymlink reports whether it is a symbolic link.
func (s State) IsSymlink() bool { return s.kind() == unix.S_IFLNK }

// Permissions returns the mode without the type.
func (s State) Permissions() uint32 { return s.Mode &^ unix.S_IFMT }

func (s State) kind() uint32 { return s.Mode & unix.S_IFMT }

type inode struct{ device, number uint64 }

func (s State) inode() inode { return inode{s.Device, s.Inode} }

// version tells one content of a file from another, without reading it.
type version struct {
	inode
	size, modified int64
}

func (s State) version() version { return version{s.inode(), s.Size, s.Modified} }

// stamp differs after any change that the kernel sees.
type stamp struct {
	version
	changed int64
}

func (s State) stamp() stamp { return stamp{s.version(), s.Changed} }

func (s State) isUntouched(later State) bool { return s.stamp() == later.stamp() }

//nolint:unconvert // The fields' types differ between systems.
func stateOf(st *unix.Stat_t) State {
	return State{
		Mode: uint32(st.Mode), Size: st.Size, Modified: st.Mtim.Nano(), Changed: st.Ctim.Nano(),
		Device: uint64(st.Dev), Inode: st.Ino, Links: uint64(st.Nlink), Owner: st.Uid, Group: st.Gid,
	}
}

func isAbsent(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) || errors.Is(err, unix.ENAMETOOLONG)
}

// stat returns the state without what only an open file tells.
func (e Entry) stat() (State, error) {
	var st unix.Stat_t
	if err := unix.Fstatat(e.Folder, e.base(), &st, unix.AT_SYMLINK_NOFOLLOW); isAbsent(err) {
		return State{}, nil
	} else if err != nil {
		return State{}, err
	}
	state := stateOf(&st)
	if !state.IsSymlink() {
		return state, nil
	}
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(e.Folder, e.base(), target)
	state.Target = raw(target[:max(n, 0)])
	return state, err
}

var errReplaced = errors.New("another program replaced it meanwhile")

// open opens the file or folder that state describes for reading, and adds its extended attributes to state.
func (e Entry) open(state *State) (*os.File, error) {
	fd, err := unix.Openat(e.Folder, e.base(), unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	var st unix.Stat_t
	if err = unix.Fstat(fd, &st); err == nil && stateOf(&st).kind() != state.kind() {
		err = errReplaced
	}
	if err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	*state = stateOf(&st)
	state.Attributes = attributesOf(fd)
	return os.NewFile(uintptr(fd), e.Name), nil
}

// attributesOf leaves out the labels that the system gives to each file by itself.
func attributesOf(fd int) map[raw]raw {
	var attributes map[raw]raw
	for name := range strings.SplitSeq(sized(func(b []byte) (int, error) { return unix.Flistxattr(fd, b) }), "\x00") {
		if name == "" || strings.HasPrefix(name, "security.") || name == "com.apple.provenance" {
			continue
		}
		if attributes == nil {
			attributes = map[raw]raw{}
		}
		attributes[raw(name)] = raw(sized(func(b []byte) (int, error) { return unix.Fgetxattr(fd, name, b) }))
	}
	return attributes
}

// sized makes a system call that tells the size of its result when given no room. A failure gives nothing.
func sized(call func([]byte) (int, error)) string {
	n, err := call(nil)
	if err != nil || n == 0 {
		return ""
	}
	data := make([]byte, n)
	if n, err = call(data); err != nil {
		return ""
	}
	return string(data[:n])
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// digestOf reads the content of the file called name. A mere refresh of git's index does not change its digest.
func digestOf(name string, content io.Reader) (string, error) {
	hash := sha256.New()
	if git.IsIndex(name) {
		data, err := io.ReadAll(content)
		if err != nil {
			return "", err
		}
		content = bytes.NewReader(git.WithoutStatus(data))
	}
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	// Without its WriteTo, a file does not bring a buffer of its own.
	_, err := io.CopyBuffer(hash, struct{ io.Reader }{content}, buffer[:])
	return hex.EncodeToString(hash.Sum(nil)), err
}

// statPath is for Remit's own files, and for looks that decide nothing about what is read or written.
func statPath(name string) (State, error) {
	var st unix.Stat_t
	err := unix.Lstat(name, &st)
	return stateOf(&st), err
}
