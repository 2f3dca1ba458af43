package toolchain

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/text"
)

// installed are the programs that version managers keep, which a project's files or a shell function choose among.
var installed = []place{
	"$NVM_DIR/versions", "$NVM_DIR/alias", "$NVM_DIR/nvm.sh", "$NVM_DIR/nvm-exec",
	"$FNM_DIR/node-versions|$XDG_DATA_HOME/fnm/node-versions",
	"$UV_PYTHON_INSTALL_DIR|$XDG_DATA_HOME/uv/python", "$UV_TOOL_DIR|$XDG_DATA_HOME/uv/tools", "~/.local/lib",
	"$RUSTUP_HOME/toolchains", "$RUSTUP_HOME/update-hashes", "$MISE_DATA_DIR/installs|$XDG_DATA_HOME/mise/installs",
	"$SDKMAN_DIR/candidates/java|~/.sdkman/candidates/java", "~/.jdks",
	"$PLAYWRIGHT_BROWSERS_PATH|$CACHE/ms-playwright", "$PUPPETEER_CACHE_DIR|~/.cache/puppeteer", "$CYPRESS_CACHE_FOLDER|$CACHE/Cypress",
}

// addOnFolder holds a folder for each package that is no part of the system.
const addOnFolder = "/opt"

const pnpmHome place = "$PNPM_HOME|$XDG_DATA_HOME/pnpm"

// prefixVariables name an installation that need not be on PATH.
var prefixVariables = []string{"JAVA_HOME", "GOROOT", "VIRTUAL_ENV", "CONDA_PREFIX", "MAVEN_HOME", "M2_HOME", "GRADLE_HOME", "GEM_HOME"}

// libraryVariables list the folders in which compilers and loaders look.
var libraryVariables = []string{"LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "PKG_CONFIG_PATH", "NODE_PATH", "PERL5LIB"}

var (
	programFolders = []string{"bin", "sbin", "condabin", "shims"}
	libraryFolders = []string{"lib", "lib64", "libexec"}
)

// layouts give, by a name that tells an installation's kind, what it needs besides its programs and libraries.
// The rest stays closed, since the folder above a bin may be a project, or hold a login as ~/.cargo does.
// So a name that opens it all must be one that no project has.
var layouts = []struct{ marker, parts string }{
	{"src/runtime/extern.go", "."}, {"lib/jvm.cfg", "."}, {"jre/lib/rt.jar", "."}, {"composer/installed.json", "."},
	{"include/node", "etc"}, {"pyvenv.cfg", "pyvenv.cfg"},
	{"bin/m2.conf", "boot conf"}, {"conda-meta", "conda-meta condabin envs etc plugins ssl x86_64-conda-linux-gnu aarch64-conda-linux-gnu"},
	{"shims", "asdf.sh completions installs plugins pyenv.d rbenv.d nodenv.d version version.txt versions"},
	{"Cellar", "Cellar Homebrew etc opt"}, {"bin/volta", "tools"}, {"specifications", "extensions gems specifications"},
}

func (s *survey) findPrograms() {
	for _, p := range installed {
		if name := p.in(s.getenv); s.watch(name) {
			s.open(name)
		}
	}
	var folders []string
	for _, entry := range filepath.SplitList(s.getenv("PATH")) {
		// WSL adds dozens of slow folders, whose programs cannot run in the sandbox.
		if s.getenv("WSL_DISTRO_NAME") != "" && windowsDrive().MatchString(entry) || !s.watch(entry) {
			continue
		}
		if t := s.follow(entry); t.isFolder() && !slices.Contains(folders, t.name) {
			folders = append(folders, t.name)
			s.openProgramFolder(t.name, path.Base(entry))
		}
	}
	for _, variable := range prefixVariables {
		if name := s.getenv(variable); s.watch(name) {
			if t := s.follow(name); t.isFolder() {
				s.openPrefix(t.name)
			}
		}
	}
	for _, variable := range libraryVariables {
		for _, name := range filepath.SplitList(s.getenv(variable)) {
			if s.watch(name) {
				s.openLibraries(name)
			}
		}
	}
	for _, folder := range folders {
		s.examineEntries(folder)
	}
	s.findJavaSettings(folders)
}

var (
	windowsDrive = text.LazyRegexp(`^/mnt/[a-z]/`)
	libraryPath  = text.LazyRegexp(`/(lib|lib64|include|pkgconfig|node_modules)(/|$)`)
	// started finds the program that a script hands over to.
	started = text.LazyRegexp(`(?m)(?:\A#! *|\bexec +["']?)((?:/|~/|\$HOME/|\$\{HOME\}/)[^\s"';]+)`)
)

// openLibraries shows a folder in which a compiler or a loader looks, with the headers that belong to it.
func (s *survey) openLibraries(name string) {
	if t := s.follow(name); t.isFolder() && libraryPath().MatchString(t.name) {
		s.open(t.name)
		if prefix, _, isInstalled := strings.Cut(t.name+"/", "/lib/"); isInstalled && s.has(prefix, "include") {
			s.open(prefix + "/include")
		}
	}
}

// openProgramFolder takes a folder on PATH, and the last name by which PATH calls it.
func (s *survey) openProgramFolder(folder, calledAs string) {
	isProgram := func(entry fs.DirEntry) bool { return s.resolve(folder + "/" + entry.Name()).isProgram() }
	switch base := path.Base(folder); {
	case s.shows(folder):
	case slices.Contains(programFolders, base):
		s.openPrefix(path.Dir(folder))
	case strings.HasSuffix(folder, "/node_modules/.bin"):
		s.open(path.Dir(folder))
	case folder == s.resolve(pnpmHome.in(s.getenv)).name && !s.isShared(folder):
		// pnpm moves its store into the project unless it can make a file here, which the scratch home lets it.
		for _, entry := range list(folder) {
			s.open(folder + "/" + entry.Name())
		}
	case base == calledAs && s.isManaged(folder) && slices.ContainsFunc(list(folder), isProgram):
		s.open(folder)
	}
}

// isManaged reports whether an installer made a folder, as opposed to a person who may keep anything in it.
func (s *survey) isManaged(folder string) bool {
	return s.home != "" && strings.HasPrefix(folder, s.home+"/.") || fspath.Within(addOnFolder, folder)
}

// openPrefix shows an installation, whose programs lie in a folder such as bin.
func (s *survey) openPrefix(prefix string) {
	if s.examined[prefix] || systemFolders.holds(prefix) {
		return
	}
	s.examined[prefix] = true
	parts := slices.Concat(programFolders, libraryFolders)
	if !s.isShared(prefix) {
		if s.has(prefix, "share/man") || s.has(prefix, "share/"+path.Base(prefix)) || slices.ContainsFunc(libraryFolders, func(name string) bool { return s.has(prefix, name) }) {
			parts = append(parts, "include", "share")
		}
		for _, layout := range layouts {
			if s.has(prefix, layout.marker) {
				parts = append(strings.Fields(layout.parts), parts...)
			}
		}
	}
	for _, part := range parts {
		s.open(path.Join(prefix, part))
	}
	s.hideKeysOf(prefix)
	if settings := prefix + "/conf/settings.xml"; s.has(prefix, "bin/m2.conf") {
		s.openSettings(settings)
	}
	if s.has(prefix, "pyvenv.cfg") {
		s.openInterpreterOf(prefix)
	}
}

// examineEntries shows what the programs in a folder on PATH lead to, and closes what else a person may have left in it.
func (s *survey) examineEntries(folder string) {
	isSystem := systemFolders.holds(folder)
	// The scripts of an installation start its own programs. Those that pip or a person has put elsewhere may start any.
	readsScripts := folder == "/usr/local/bin" ||
		!isSystem && path.Base(folder) != "shims" && (s.isShared(path.Dir(folder)) || !s.has(path.Dir(folder), "lib") || !s.isInstalled(folder))
	for _, entry := range list(folder) {
		name := path.Join(folder, entry.Name())
		if isSystem && !readsScripts && (entry.Type() != fs.ModeSymlink || leadsToNeighbour(name)) {
			continue
		}
		switch t := s.resolve(name); {
		case t.isProgram():
			s.openProgram(name, readsScripts)
		case isSystem:
		case t.isFile() && isScriptName(name) && entry.Name()[0] != '.' && !s.shows(name) && !s.isShared(folder):
			// Scripts load their neighbours.
			s.openSettings(name)
		case t.name != name || !s.shows(name):
		case entry.Name() == ".git" || t.isFile() && entry.Name()[0] == '.':
			s.add(name, Closed)
		case t.isFile() && t.size <= largestText:
			s.redact(name, withoutKeysOfSource)
		}
	}
}

func leadsToNeighbour(link string) bool {
	target, _ := os.Readlink(link)
	return !strings.Contains(target, "/")
}

// openProgram shows an executable file with the installation that it belongs to.
func (s *survey) openProgram(name string, readsScript bool) {
	t := s.follow(name)
	if !t.isProgram() {
		return
	}
	switch folder := path.Dir(t.name); {
	case s.shows(t.name):
	case strings.Contains(folder, "/node_modules/"):
		above, _, _ := strings.Cut(folder, "/node_modules/")
		s.open(above + "/node_modules")
	case slices.Contains(programFolders, path.Base(folder)):
		s.openPrefix(path.Dir(folder))
	case fspath.Within(addOnFolder, folder) && !s.isShared(folder):
		s.add(folder, Tree)
		s.hideKeysIn(folder)
		s.examineEntries(folder)
	case !s.isShared(folder):
		for _, libraries := range libraryFolders {
			s.open(folder + "/" + libraries)
		}
	}
	s.add(t.name, File)
	if !readsScript || s.examined[t.name] {
		return
	}
	s.examined[t.name] = true
	const longestWrapper = 2 << 10
	if script := readStart(t.name, longestWrapper); strings.HasPrefix(script, "#!") && s.isPersons(t) {
		if t.size <= largestText && !isInBaseline(t.name) {
			s.redact(t.name, withoutLiterals)
		}
		for _, match := range started().FindAllStringSubmatch(script, -1) {
			s.openStarted(expandHome(match[1], s.getenv("HOME")))
		}
	}
}

func (s *survey) openStarted(program string) {
	// An environment's python is a link out of it, and finds it by the name under which it is started.
	if environment := path.Dir(path.Dir(program)); s.has(environment, "pyvenv.cfg") {
		if t := s.follow(environment); t.isFolder() {
			s.openPrefix(t.name)
		}
	}
	s.openProgram(program, true)
}
