package toolchain

import (
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/policy/secret"
)

// isKeyName reports whether a name says that all in a file or folder is secret, in whatever form.
func isKeyName(base string) bool {
	name := strings.TrimPrefix(base, ".")
	if strings.Contains(name, "truststore") || strings.Contains(name, "cacerts") {
		return false
	}
	return strings.HasPrefix(base, ".env.") || base == ".envrc" ||
		slices.Contains([]string{".env", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keytab", ".htpasswd", ".secret", ".secrets", ".tfstate"}, path.Ext(base)) ||
		slices.Contains([]string{
			"netrc", "pgpass", "htpasswd", "git-credentials", "auth.conf", "auth.conf.d", "credentials", "credentials.json", "secrets.json", "userlist.txt",
			"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "kubeconfig", "service-account.json", "secrets.toml",
		}, name)
}

// mostSearched bounds the entries that are looked at below one folder, since a session's first call waits for it.
const mostSearched = 5000

// othersFolders hold other people's files, which only look like secrets.
var othersFolders = []string{"node_modules", "site-packages", "dist-packages", "gems", "testdata", "__pycache__"}

// hideKeysIn searches a folder that is shown whole, level by level. Of an installer's folder it looks only at the top,
// since to search all of each toolchain would take seconds.
func (s *survey) hideKeysIn(top string) {
	holdsPrograms := slices.Contains(programFolders, path.Base(top))
	isDeep := s.kind != System && (holdsPrograms || !s.isInstalled(top))
	for folders, left := []string{top}, mostSearched; len(folders) > 0 && left > 0; folders = folders[1:] {
		for _, entry := range list(folders[0]) {
			left--
			switch name := folders[0] + "/" + entry.Name(); {
			case entry.Name() == ".git" && entry.IsDir():
				// A version manager may ask git for its own version, and a remote's URL may hold a token.
				s.redact(name+"/config", withoutGitCredentials)
			case entry.IsDir() && isDeep && !slices.Contains(othersFolders, entry.Name()):
				folders = append(folders, name)
			case !entry.Type().IsRegular():
			case isKeyName(entry.Name()) && !s.resolve(name).isProgram():
				s.add(name, Closed)
			case secret.IsPackageConfig(name), path.Ext(name) == ".pem":
				s.redact(name, withoutCredentials)
			case holdsPrograms && folders[0] != top && s.resolve(name).size <= largestText:
				// Those at the top are examined as programs.
				s.redact(name, withoutKeysOfSource)
			}
		}
	}
}

// isInstalled reports whether a folder is an installer's, or a part of a kind of installation that is known.
func (s *survey) isInstalled(folder string) bool {
	for _, layout := range layouts {
		if s.has(folder, layout.marker) || s.has(path.Dir(folder), layout.marker) {
			return true
		}
	}
	return s.isManaged(folder) || slices.Contains(othersFolders, path.Base(folder))
}

// hideKeysOf looks at the settings that an installation keeps: those of Homebrew's services, npm's global ones, conda's variables.
func (s *survey) hideKeysOf(prefix string) {
	if settings := s.resolve(prefix + "/etc"); settings.isFolder() && s.shows(settings.name) && !isInBaseline(settings.name) && settings.name != settingsFolder {
		// Under a strict umask every file is private, which then says nothing.
		for _, name := range s.listSettings(settings.name, uint32(settings.mode.Perm()), new(int64)) {
			s.redact(name, withoutLiterals)
		}
	}
	if state := s.resolve(prefix + "/conda-meta/state"); state.isFile() && s.shows(state.name) {
		s.redact(state.name, withoutCredentials)
	}
	if environments := s.resolve(prefix + "/envs"); environments.isFolder() && s.shows(environments.name) {
		for _, entry := range slices.DeleteFunc(list(environments.name), func(entry os.DirEntry) bool { return !entry.IsDir() }) {
			s.hideKeysIn(environments.name + "/" + entry.Name())
			s.hideKeysOf(environments.name + "/" + entry.Name())
		}
	}
}

// withoutKeysOfSource takes a file for code unless its name is that of settings. Some toolchains keep their libraries' source below bin, as Flutter does.
func withoutKeysOfSource(name, content string) string {
	extension := path.Ext(strings.TrimPrefix(path.Base(name), "."))
	isSettings := slices.Contains([]string{"", ".cfg", ".cnf", ".conf", ".ini", ".json", ".properties", ".toml", ".txt", ".xml", ".yaml", ".yml"}, extension)
	if isSettings || strings.Contains(content, "\x00") {
		return withoutLiterals(name, content)
	}
	return secret.RedactCode(content)
}
