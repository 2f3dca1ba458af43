package claudecode

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
)

// longestName is where Claude Code cuts a folder's name short and adds a hash.
const longestName = 200

// projectFolders finds the memory, which is kept under the repository's main checkout,
// and the long tool output, which is kept under the folder that a session started in.
func projectFolders(store string, projects []string) (names []string) {
	top, _ := git.MainCheckout(projects[0])
	if !slices.Contains(projects, top) {
		names = append(names, folderName(top))
	}
	for _, project := range projects {
		names = append(names, folderName(project))
	}
	stored := namesIn(store)
	for _, project := range projects {
		for _, name := range likeSubfolders(stored, project) {
			if !slices.Contains(names, name) && fspath.Within(norm.NFC.String(project), ownerOf(store, name)) {
				names = append(names, name)
			}
		}
	}
	return names
}

// likeSubfolders picks the names that a subfolder could have, to spare reading the transcripts of most siblings.
func likeSubfolders(stored []string, project string) (like []string) {
	prefix := stem(project + "/")
	var subfolders []string
	for _, name := range stored {
		if !strings.HasPrefix(name, prefix) {
			continue
		}
		if subfolders == nil {
			for _, entry := range namesIn(project) {
				subfolders = append(subfolders, stem(project+"/"+entry))
			}
		}
		if slices.ContainsFunc(subfolders, func(subfolder string) bool { return strings.HasPrefix(name, subfolder) }) {
			like = append(like, name)
		}
	}
	return like
}

// ownerOf returns the folder that a name stands for, or "". The name alone
// cannot tell /x/app/two from /x/app-two, but a transcript can.
func ownerOf(store, name string) string {
	entries, _ := os.ReadDir(filepath.Join(store, name)) // what cannot be read belongs to no project
	for _, entry := range entries {
		if entry.Type().IsRegular() && filepath.Ext(entry.Name()) == transcriptExtension {
			if dir := startingDir(filepath.Join(store, name, entry.Name())); folderName(dir) == name {
				return dir
			}
		}
	}
	return ""
}

// namesIn returns none for a folder that cannot be read.
func namesIn(folder string) []string {
	file, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(0)
	return names
}

// folderName returns the name under which Claude Code keeps what belongs to a folder.
func folderName(dir string) string {
	units := codeUnits(dir)
	if len(units) <= longestName {
		return stem(dir)
	}
	var hash int32
	for _, unit := range units {
		hash = hash*31 + int32(unit)
	}
	return stem(dir) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}

// stem is a folder's name without the hash.
func stem(dir string) string {
	units := codeUnits(dir)
	name := make([]byte, min(len(units), longestName))
	for i := range name {
		name[i] = '-'
		if c := units[i]; c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' {
			name[i] = byte(c)
		}
	}
	return string(name)
}

// codeUnits returns a path as Claude Code holds it: a JavaScript string in composed form.
func codeUnits(dir string) []uint16 { return utf16.Encode([]rune(norm.NFC.String(dir))) }
