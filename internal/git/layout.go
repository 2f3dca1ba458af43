package git

import (
	"bytes"
	"path"
	"strings"
)

// SplitMetadata cuts the path of a .git, or of something in one, into that folder and the rest.
func SplitMetadata(name string) (gitDir, rest string, isMetadata bool) {
	top, rest, isMetadata := strings.Cut(name+"/", "/.git/")
	return top + "/.git", strings.TrimSuffix(rest, "/"), isMetadata
}

// IsIndex reports whether a path is that of an index.
func IsIndex(name string) bool {
	_, rest, isMetadata := SplitMetadata(name)
	return isMetadata && path.Base(rest) == "index" && !isAmongRefs(rest)
}

// IsObject reports whether a path is in a store of objects, which are named by their content and never change.
func IsObject(name string) bool {
	_, rest, isMetadata := SplitMetadata(name)
	return isMetadata && strings.Contains("/"+rest, "/objects/") && !strings.Contains(rest, "objects/info/") && !isAmongRefs(rest)
}

func isAmongRefs(rest string) bool { return strings.Contains("/"+rest, "/refs/") }

// RefOf returns the ref that a file holds, if it is a loose ref or a HEAD.
func RefOf(name string) (gitDir, ref string, isRef bool) {
	gitDir, ref, isMetadata := SplitMetadata(name)
	isLog := strings.Contains("/"+ref, "/logs/") && !strings.HasPrefix(ref, "refs/")
	return gitDir, ref, isMetadata && !isLog && !strings.HasSuffix(ref, ".lock") && (isAmongRefs(ref) || path.Base(ref) == "HEAD")
}

// PackedRefs returns the values of the refs in a packed-refs file.
func PackedRefs(content []byte) map[string]string {
	refs := map[string]string{}
	for line := range bytes.Lines(content) {
		if value, ref, found := strings.Cut(strings.TrimSpace(string(line)), " "); found && value != "#" {
			refs[ref] = value
		}
	}
	return refs
}

// WithoutStatus returns what an index says is staged, without the times and other caches that `git status`
// refreshes. Anything but an index is returned as it is.
func WithoutStatus(index []byte) []byte {
	for _, hashSize := range []int{20, 32} {
		entries, staged, err := parseIndex(index, hashSize)
		if err != nil {
			continue
		}
		staged = bytes.Clone(staged)
		for _, e := range entries {
			staged = append(append(staged, e.fixed[modeOffset:modeOffset+4]...), e.fixed[statSize:]...)
			staged = append(append(staged, e.name...), 0)
		}
		return staged
	}
	return index
}

// StartsChange reports whether a name is one of those that git makes first, before a command changes the work tree or a ref.
func StartsChange(name string) bool {
	return among("index.lock ORIG_HEAD.lock rebase-merge rebase-apply sequencer", path.Base(name))
}
