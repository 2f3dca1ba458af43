package plan

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/state/credentials"
	"example.com/remit/rawx"
)

// writingTime is how long a program may take to write a file that is spared.
const writingTime = time.Second

// fill gives a stand-in its content, and the mode and time of the real file, whose credentials it reports.
func (f *Follower) fill(folder place, standIn *Mount, secrecy policy.Secrecy) {
	s, source := f.search, standIn.Path
	formatName := source
	if target, err := filepath.EvalSymlinks(source); err == nil && target != source {
		// The agent may have had git make the link, so what it leads to must be a file of the same kind.
		if source = target; folder.access.Contains(rawx.Write) {
			formatName = target
			namesake := s.file(path.Join(folder.path, path.Base(target)))
			if s.policy.SecrecyOf(namesake) != policy.SecretValues || secret.IsPackageConfig(target) {
				secrecy = policy.AllSecret
			}
		}
		if ground := s.files.Bars(rawx.Read, s.file(target), policy.Edit); ground == policy.SelfProtection || s.policy.SecrecyOf(s.file(target)) == policy.AllSecret {
			secrecy = policy.AllSecret
		}
	}
	content, info := readRegular(source)
	if info == nil {
		return
	}
	standIn.Mode, standIn.Modified = uint32(info.Mode().Perm()), info.ModTime().UnixNano()
	f.learn(secret.InFile(formatName, content, s.policy.Reveals))
	if secrecy == policy.SecretValues {
		var sent []secret.Sent
		standIn.Text, sent = secret.StandInSending(formatName, content, s.policy.Reveals, s.policy.SentKeys())
		for _, key := range sent {
			s.options.Sent(key)
		}
	}
}

// learnStaged reports the credentials in what git's index holds, which need be in no file and no commit.
func (f *Follower) learnStaged() {
	for _, mount := range f.current.Mounts {
		if mount.Kind == Committed {
			f.learn(secret.InFile(mount.Path, mount.Text, f.search.policy.Reveals))
		}
	}
}

// readRegular follows no link, since a program could swap one in on the way. A file that is too large counts as empty.
func readRegular(name string) (string, os.FileInfo) {
	// A pipe is not even opened: its writer, such as a password manager, would take that for a request.
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return "", nil
	}
	descriptor, err := unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{
		Flags: unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
	if err != nil {
		return "", nil
	}
	file := os.NewFile(uintptr(descriptor), name)
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > credentials.LargestFile {
		return "", info
	}
	content, _ := io.ReadAll(io.LimitReader(file, credentials.LargestFile)) // A part gives a shorter stand-in.
	return string(content), info
}

// Spare is told of a secret file that a call is about to make. The call knows what it holds, and git
// would take a stand-in for a change, so it is not hidden from running programs until someone changes it.
func (f *Follower) Spare(name string) { f.spared.Store(name, time.Now()) }

// IsSpared reports whether a file is still as a call made it.
func (f *Follower) IsSpared(name string) bool {
	made, found := f.spared.Load(name)
	if !found {
		return false
	}
	info, err := os.Lstat(name)
	return err == nil && info.ModTime().Sub(made.(time.Time)).Abs() < writingTime
}
