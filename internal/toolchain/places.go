package toolchain

import (
	"cmp"
	"os"
	"path"
	"runtime"
	"strings"
)

// place is where a tool keeps something: the first of some paths, parted by "|", whose variables are all set.
type place string

// defaults are the folders, below the home, that variables stand for when they are not set.
var defaults = map[string]string{
	"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "XDG_CACHE_HOME": ".cache",
	"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup", "GRADLE_USER_HOME": ".gradle", "GOPATH": "go", "NVM_DIR": ".nvm",
}

// in returns the place's path, or "". $CACHE is the system's own folder for caches.
func (p place) in(getenv func(name string) string) string {
	for alternative := range strings.SplitSeq(string(p), "|") {
		start, rest, _ := strings.Cut(alternative, "/")
		if folder := folderOf(start, getenv); path.IsAbs(folder) {
			return path.Join(folder, rest)
		}
	}
	return ""
}

func folderOf(start string, getenv func(name string) string) string {
	name := strings.TrimPrefix(start, "$")
	switch {
	case start == "~":
		return getenv("HOME")
	case name == "CACHE" && runtime.GOOS == "darwin":
		return getenv("HOME") + "/Library/Caches"
	case name == "CACHE":
		name = "XDG_CACHE_HOME"
	}
	folder, _, _ := strings.Cut(getenv(name), string(os.PathListSeparator))
	if usual := defaults[name]; usual != "" && path.IsAbs(getenv("HOME")) {
		return cmp.Or(folder, getenv("HOME")+"/"+usual)
	}
	return expandHome(folder, getenv("HOME"))
}

// expandHome takes the ways in which settings and scripts spell the home.
func expandHome(name, home string) string {
	for _, start := range []string{"~/", "$HOME/", "${HOME}/", "${user.home}/"} {
		if rest, found := strings.CutPrefix(name, start); found && home != "" {
			return home + "/" + rest
		}
	}
	return name
}

// valueIn returns what the last line of the form "key = value" gives a key.
func valueIn(content, key string) (value string) {
	for line := range strings.Lines(content) {
		if name, rest, found := strings.Cut(line, "="); found && strings.Trim(name, " \t\ufeff") == key {
			value = strings.Trim(rest, " \t\r\n\"'")
		}
	}
	return value
}
