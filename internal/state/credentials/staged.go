package credentials

import (
	"context"
	"fmt"
	"os"
	"slices"
	"syscall"

	"example.com/remit/internal/git"
	"example.com/remit/internal/policy/secret"
)

// inIndex returns the credentials in the staged versions of secret files, which need be in no file and no commit.
// It reads the index only once that has changed, and runs git only once such a version has.
func (s Sources) inIndex(f *finder, repo git.Repo) (known []secret.Credential) {
	key := s.keyOf(f, repo)
	info, err := os.Stat(repo.IndexFile())
	if key == nil || err != nil {
		return nil
	}
	file := newCacheFile(s.Home, "staged", append(key, repo.GitDir))
	// Git replaces the file at each change.
	stamp := []string{formatTime(info.ModTime()), fmt.Sprint(info.Size(), info.Sys().(*syscall.Stat_t).Ino)}
	var searched []string
	if lists := file.read(3); lists != nil {
		if searched, known = lists[1], fromPairs(lists[2]); slices.Equal(lists[0], stamp) {
			return known
		}
	}
	// Git can print nothing of an index that cannot be read.
	entries, _ := repo.Entries(repo.IndexFile(), func(entry git.Entry) bool { return f.isSecretIn(repo, entry.Path) })
	var versions []git.Version
	var staged []string
	for _, entry := range entries {
		versions, staged = append(versions, git.Version{Path: entry.Path, ID: entry.ID()}), append(staged, entry.Path, entry.ID())
	}
	if !slices.Equal(staged, searched) {
		known = nil
		objects := git.Objects{Program: GitProgram(s.Policy, s.getenv("PATH")), Repo: repo}
		err = objects.Read(context.Background(), versions, LargestFile, func(version git.Version, content string) {
			known = append(known, secret.InFile(version.Path, content, s.Policy.Reveals)...)
		})
	}
	if err == nil {
		_ = file.write(stamp, staged, asPairs(known)) // Without it the next call is slower, and no less right.
	}
	return known
}
