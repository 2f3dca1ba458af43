package toolchain

import (
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/git"
	"example.com/remit/internal/text"
)

// findGitFiles shows each config file that git may read in the projects, and the files that their settings name.
func (s *survey) findGitFiles() {
	for _, file := range git.PersonalConfigs(s.getenv) {
		if s.openRedacted(file, withoutGitCredentials) {
			s.examineGitConfig(file)
		}
	}
	for _, file := range git.PersonalFiles(s.getenv) {
		s.openSettings(file)
	}
	for _, project := range s.request.Projects {
		if repo, found := git.At(project); found {
			s.examineRepositoryConfig(repo.ConfigFile())
			s.examineRepositoryConfig(repo.GitDir + "/config.worktree")
		}
	}
}

func (s *survey) examineRepositoryConfig(file string) {
	if s.watch(file) && !s.request.MayEdit(s.resolve(file).name) {
		s.examineGitConfig(file)
	}
}

// isScriptName tells what a command hands to an interpreter. Any other file that it names may be a secret.
func isScriptName(name string) bool {
	return slices.Contains([]string{".sh", ".bash", ".py", ".pl", ".rb", ".js", ".mjs", ".awk", ".sed", ".jq"}, path.Ext(name))
}

func (s *survey) examineGitConfig(file string) {
	// The same file under two names may include different ones, but a loop must end.
	place := s.resolve(path.Dir(file)).name + "/" + path.Base(file)
	if s.examined[place] {
		return
	}
	s.examined[place] = true
	home := s.getenv("HOME")
	for _, setting := range git.SettingsIn(file) {
		if included, includes := setting.Includes(file, home); includes && s.openRedacted(included, withoutGitCredentials) {
			s.examineGitConfig(included)
		}
		switch name := expandHome(setting.Value, home); git.ValueOf(setting.Key) {
		case git.FileValue:
			s.openSettings(name)
		case git.FolderValue:
			s.openGitFolder(name)
		case git.CommandValue:
			for _, word := range strings.FieldsFunc(setting.Value, func(r rune) bool { return strings.ContainsRune(" \t\"'!;|&()", r) }) {
				if word = expandHome(word, home); s.watch(word) && s.resolve(word).isProgram() {
					s.openStarted(word)
				} else if isScriptName(word) {
					s.openSettings(word)
				}
			}
		default:
		}
	}
}

// openGitFolder shows a folder of hooks or templates, whose entries are often links.
func (s *survey) openGitFolder(name string) {
	if !s.watch(name) {
		return
	}
	if t := s.follow(name); t.isFolder() {
		s.open(t.name)
		s.examineEntries(t.name)
	}
}

// signingKey matches a setting that looks like a credential, and only names one.
var signingKey = text.LazyRegexp(`(?i)^\s*signingkey\s*=`)

func withoutGitCredentials(name, content string) string {
	var shown strings.Builder
	for line := range strings.Lines(content) {
		if !signingKey().MatchString(line) {
			line = withoutCredentials(name, line)
		}
		shown.WriteString(line)
	}
	return shown.String()
}
