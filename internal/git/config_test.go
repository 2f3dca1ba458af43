package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"example.com/remit/internal/text"
)

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	for name, content := range files {
		name = filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// variables returns an environment of NAME=VALUE pairs. Unless they say otherwise, it has no system file.
func variables(pairs ...string) Getenv {
	env := map[string]string{"GIT_CONFIG_NOSYSTEM": "1"}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return func(name string) string { return env[name] }
}

const sampleConfig = "[Remote \"Up\"] # a comment \\\n\tURL = \"gh:a/\"\\\nb ; another\n[url \"https://github.com/\"]\n\tinsteadOf = gh:\n"

func TestConfigAsPeopleSaveIt(t *testing.T) {
	for _, content := range []string{sampleConfig, "\ufeff" + sampleConfig, strings.ReplaceAll(sampleConfig, "\n", "\r\n")} {
		home := folderWith(t, map[string]string{".gitconfig": content})
		if urls, err := (Repo{}).URLs(Transfer{Names: []string{"Up"}}, "", variables("HOME="+home)); !slices.Equal(urls, []string{"https://github.com/a/b"}) {
			t.Errorf("%q: the remote is %q, %v", content, urls, err)
		}
	}
}

func TestOnlyAUTF8MarkIsDropped(t *testing.T) {
	for content, want := range map[string]string{"\ufeffa\xff": "a\xff", "\xff\xfea\x00": "\xff\xfea\x00", "": ""} {
		if got := ReadFile(folderWith(t, map[string]string{"file": content}) + "/file"); got != want {
			t.Errorf("%q is read as %q", content, got)
		}
	}
}

func TestWhatCannotBeReadIsAnError(t *testing.T) {
	undecided := ""
	for i := range 20 {
		undecided += fmt.Sprintf("[includeIf \"new:%d\"]\npath = empty\n", i)
	}
	for _, c := range []struct{ config, variable, want string }{
		{"[a]\nb = \"c\n", "", "line 2 is malformed"},
		{"[a \"b\x00\"]\n", "", "NUL"},
		{"[include]\npath = pipe\n", "", "not a regular file"},
		{"[include]\npath = .gitconfig\n", "", "too many includes"},
		{undecided, "", "too many includes"},
		{"[include]\npath = ~other/file\n", "", "cannot be found"},
		{"[include]\npath = %(prefix)/file\n", "", "cannot be found"},
		{"", "GIT_CONFIG_GLOBAL=relative", "not an absolute path"},
		{"", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0"},
		{"", "GIT_CONFIG_COUNT=many", "GIT_CONFIG_COUNT"},
		{"", "GIT_CONFIG_PARAMETERS='a.b'='c", "malformed"},
	} {
		home := folderWith(t, map[string]string{".gitconfig": c.config, "empty": ""})
		if err := syscall.Mkfifo(home+"/pipe", 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := (Repo{}).Configs("", variables("HOME="+home, c.variable)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q %s: got %v, want %q", c.config, c.variable, err, c.want)
		}
	}
}

func TestTheSystemFileIsThatOfTheGitOnPATH(t *testing.T) {
	root := folderWith(t, map[string]string{"own/bin/git": "", "own/etc/gitconfig": "", "plain/bin/git": "", "other/etc/gitconfig": ""})
	for folders, want := range map[string]string{"@/other/bin:@/own/bin": root + "/own/etc/gitconfig", "@/plain/bin:@/own/bin": SystemConfig} {
		if got := systemConfig(variables("PATH=" + strings.ReplaceAll(folders, "@", root))); got != want {
			t.Errorf("%s: got %s", folders, got)
		}
	}
}

func TestAnIncludeForALinkedFolderMayApply(t *testing.T) {
	home := folderWith(t, map[string]string{".gitconfig": "[includeIf \"gitdir:~/work/\"]\npath = more\n", "more": "[a]\nb = c\n", "disk/app/.git/HEAD": ""})
	if err := os.Symlink("disk", home+"/work"); err != nil {
		t.Fatal(err)
	}
	repo, _ := At(home + "/disk/app")
	if configs, err := repo.Configs("", variables("HOME="+home)); len(configs) != 2 || configs[0].Get("a.b") != "" || configs[1].Get("a.b") != "c" {
		t.Errorf("got %v, %v", configs, err)
	}
}

func FuzzNoSettingHidesALaterOne(f *testing.F) {
	f.Add(sampleConfig)
	f.Add("[a \"b]\nc = \"d\\")
	f.Add("[a]\nb = c\\")
	f.Fuzz(func(t *testing.T, content string) {
		_, errAlone := parseConfig(content)
		config, err := parseConfig(content + "\n\n[last]\nkey = value\n")
		if err == nil && config.Get("last.key") != "value" || errAlone == nil && err != nil {
			t.Errorf("got %v, %v", config, err)
		}
	})
}

func FuzzAnEscapedPathMatchesItself(f *testing.F) {
	f.Add("/a/[b-]*/[[:alpha:]\\")
	f.Fuzz(func(t *testing.T, name string) {
		wildmatch(name, "/a/b", true)
		if !wildmatch(text.EscapeGlob(name), name, false) {
			t.Errorf("%q is not matched", name)
		}
	})
}

func FuzzAQuotedParameterIsReadBack(f *testing.F) {
	f.Add(`it's ='\''!`)
	f.Fuzz(func(t *testing.T, value string) {
		cutParameter(value)
		quoted := "'" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(value) + "'"
		if setting, rest, ok := cutParameter("'A.B.C'=" + quoted); !ok || rest != "" || setting != (Setting{Key: "a.B.c", Value: value}) {
			t.Errorf("got %+v and %q", setting, rest)
		}
	})
}
