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
		slices.Contains([]string{".env", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keytab", ".htpasswd", ".secret", ".secrets"}, path.Ext(base)) ||
		slices.Contains([]string{
			"netrc", "pgpass", "htpasswd", "git-credentials", "auth.conf", "auth.conf.d", "credentials", "credentials.json", "secrets.json", "userlist.txt",
		}, name)
}

// hideKeysIn looks at the top of a folder that is shown whole. To search all of each toolchain would take seconds.
func (s *survey) hideKeysIn(folder string) {
	for _, entry := range list(folder) {
		switch name := folder + "/" + entry.Name(); {
		case entry.Name() == ".git" && entry.IsDir():
			// A version manager may ask git for its own version, and a remote's URL may hold a token.
			s.redact(name+"/config", withoutGitCredentials)
		case !entry.Type().IsRegular():
		case isKeyName(entry.Name()) && !s.resolve(name).isProgram():
			s.add(name, Closed)
		case secret.IsPackageConfig(name), path.Ext(name) == ".pem":
			s.redact(name, withoutCredentials)
		}
	}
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
