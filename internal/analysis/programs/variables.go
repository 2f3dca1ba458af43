package programs

import (
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
)

const (
	// loaders make the shell or a program load code, or read its settings or arguments from somewhere else.
	loaders = `PATH HOME SHELL BASH_ENV BASHOPTS SHELLOPTS BASH_CMDS BASH_ALIASES BASH_LOADABLES_PATH BASH_COMPAT BASH_XTRACEFD
		CDPATH GLOBIGNORE EXECIGNORE PS4 PROMPT_COMMAND ZDOTDIR FPATH PWD POSIXLY_CORRECT GCONV_PATH XDG_CONFIG_HOME XDG_CONFIG_DIRS
		NODE_REPL_EXTERNAL_MODULE BUN_OPTIONS PYTHONSTARTUP PYTHONHOME PYTHONINSPECT PYTHONUSERBASE PYTHONBREAKPOINT
		PERL5OPT PERL5DB RUBYOPT PHPRC PHP_INI_SCAN_DIR LUA_INIT JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS
		AWKPATH AWKLIBPATH GREP_OPTIONS RIPGREP_CONFIG_PATH TAR_OPTIONS TAPE ZIPOPT UNZIP UNZIPOPT GZIP XZ_OPT XZ_DEFAULTS
		SIMPLE_BACKUP_SUFFIX MAGIC LESSOPEN LESSCLOSE LESS MANOPT CURL_HOME WGETRC SYSTEM_WGETRC SSLKEYLOGFILE OPENSSL_CONF
		RSYNC_RSH RSYNC_CONNECT_PROG SSH_ASKPASS SUDO_ASKPASS MAKEFILES RUSTC RUSTC_WRAPPER RUSTC_WORKSPACE_WRAPPER RUSTDOC
		GOENV GOROOT GH_CONFIG_DIR DOCKER_CONFIG DOCKER_HOST HOSTALIASES
		http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY`
	// helpers name a program that another one starts.
	helpers = "PAGER MANPAGER GIT_PAGER GH_PAGER EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR GH_EDITOR BROWSER GH_BROWSER GIT_ASKPASS"
	// searchPaths list folders that an interpreter takes modules from.
	searchPaths = "PYTHONPATH NODE_PATH PERL5LIB PERLLIB RUBYLIB CLASSPATH"
	// outputFolders are where programs put files of their own accord.
	outputFolders = "TMPDIR GOCACHE GOBIN GOTMPDIR GOMODCACHE CARGO_TARGET_DIR"
)

// SetVariable records what giving a variable a value needs. Unsetting one gives it the empty value.
func SetVariable(record *effects.Record, dir, name string, value effects.Word) {
	switch {
	case among(searchPaths, name):
		// In NAME=src:$NAME the unknown part is the user's own.
		extends := strings.Contains(value.Source, "$"+name) || strings.Contains(value.Source, "${"+name)
		for folder := range strings.SplitSeq(value.Text, ":") {
			if isInherited := extends && folder == effects.Anything && folder != value.Text; !isInherited {
				record.Touch(dir, value.With(folder), effects.Read)
			}
		}
	case among(outputFolders, name):
		record.Touch(dir, value, effects.Change)
	case loadsCode(name, value.Text):
		record.Execute(dir, policy.InlineCode, value.Source, name+" can make a program load code")
	}
}

func loadsCode(name, value string) bool {
	hasPrefix := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	mentions := func(texts ...string) bool {
		return !effects.Known(value) || slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(value, text) })
	}
	switch {
	case value == "" && !among("PATH HOME POSIXLY_CORRECT PWD BASH_CMDS BASH_ALIASES", name) && !git.HeedsEmptyVariable(name):
		return false
	case among(helpers, name):
		return !git.IsIdleProgram(value)
	case name == "ENV":
		return mentions("/", ".", "$", "`")
	case name == "NODE_OPTIONS":
		return slices.ContainsFunc(strings.Fields(value), func(option string) bool {
			option, _, _ = strings.Cut(strings.ReplaceAll(option, "_", "-"), "=")
			return !among("--max-old-space-size --no-warnings --no-deprecation --trace-warnings --enable-source-maps --experimental-vm-modules --openssl-legacy-provider", option)
		})
	case among("CC CXX LD AR AS FC PKG_CONFIG", name):
		return !among("cc c++ gcc g++ clang clang++ ld lld ar as gfortran pkg-config", strings.TrimRight(value, "0123456789-"))
	case among("GOFLAGS MAKEFLAGS GNUMAKEFLAGS MFLAGS RUSTFLAGS CFLAGS CXXFLAGS LDFLAGS CGO_CFLAGS CGO_LDFLAGS", name):
		return mentions("exec", "eval", "-E", "SHELL", "$", "`", ";", "linker", "plugin", "wrapper", "extld", "vettool", "overlay")
	case hasPrefix("GIT_"):
		return !git.IsPlainVariable(name, value)
	case strings.HasPrefix(strings.ToLower(name), "npm_config_"):
		setting := strings.ReplaceAll(strings.ToLower(name)[len("npm_config_"):], "-", "_")
		return among("script_shell shell node_options userconfig globalconfig git editor call", setting)
	case hasPrefix("CARGO_"):
		return strings.HasSuffix(name, "_RUNNER") || strings.HasSuffix(name, "_LINKER") || strings.Contains(name, "RUSTC")
	}
	return hasPrefix("LD_", "DYLD_", "BASH_FUNC_") || among(loaders, name)
}

// isPlainVariable reports whether no program takes a variable for the name of a file to load.
// That is more than needing nothing: any program may have a variable like KRB5_CONFIG, which no list here knows.
func isPlainVariable(name string) bool {
	ending := name[strings.LastIndexByte(name, '_')+1:]
	// The helpers and git's own need execute for any value that is not idle.
	return among(helpers, name) || strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "LC_") ||
		among("CI TZ LANG TERM COLUMNS OLDPWD CLICOLOR CLICOLOR_FORCE GH_HOST GH_PROMPT_DISABLED GH_FORCE_TTY DOCKER_BUILDKIT", name) ||
		among("TOKEN PROFILE REGION REPO PROJECT NAME NAMESPACE TAG VERSION PLATFORM COLOR DEBUG", ending)
}

// IsHarmlessVariable reports whether a variable with this value can make no program load a file or run code.
func IsHarmlessVariable(name, value string) bool {
	return isPlainVariable(name) && !loadsCode(name, value)
}
