//go:build integration

package git

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/remit/internal/git"
)

// compareConfig fails unless git and Remit read the same settings, or both refuse. It returns the settings.
func (w *world) compareConfig(input string) git.Config {
	w.t.Helper()
	listing, ok := w.try("config", "--list", "--show-origin", "--null")
	repo := w.repo()
	configs, err := repo.Configs(repo.Branch(w.getenv), w.getenv)
	if ok != (err == nil) || ok && len(configs) != 1 {
		w.t.Fatalf("for %q, git says %q and Remit %v, %v", input, listing, configs, err)
	}
	if !ok {
		return nil
	}
	var want git.Config
	for fields := strings.Split(listing, "\x00"); len(fields) > 2; fields = fields[2:] {
		key, value, hasValue := strings.Cut(fields[1], "\n")
		want = append(want, git.Setting{Key: key, Value: value, NoValue: !hasValue})
	}
	isSame := func(got, want git.Setting) bool {
		// An older git turns each unquoted blank within a value into a space.
		if blanks := strings.NewReplacer("\t", " ", "\r", " "); w.program != os.Getenv("INTEGRATION_NEW_GIT") {
			got.Value, want.Value = blanks.Replace(got.Value), blanks.Replace(want.Value)
		}
		return got == want
	}
	if !slices.EqualFunc(configs[0], want, isSame) {
		w.t.Fatalf("for %q\ngit reads   %#v\nRemit reads %#v", input, want, configs[0])
	}
	return want
}

func TestConfigSyntax(t *testing.T) {
	withEachGit(t, func(t *testing.T, w *world) {
		accepted := 0
		for range *rounds {
			text := w.pick("", "", "\ufeff")
			for range 1 + w.IntN(6) {
				text += w.some(2, " ", "\t", "\r") + w.line() + w.pick("\n", "\n", "\r\n", "\n\n")
			}
			if at := w.IntN(len(text)); w.IntN(3) == 0 {
				text = text[:at] + w.pick("", `"`, `\`, "[", "]", "\n", " ", "=", ".", "_", "\v", "\xff", "\ufeff") + w.pick(text[at:], text[at+1:], "")
			}
			w.write(".gitconfig", text)
			if w.compareConfig(text) != nil {
				accepted++
			}
		}
		if accepted < *rounds/2 || accepted == *rounds {
			t.Errorf("git accepted %d of %d files, which tests too little", accepted, *rounds)
		}
	})
}

func (w *world) line() string {
	comment := w.pick("#", ";") + w.some(3, " ", "note", `"`, `\`, "[a]")
	header := w.pick("[a]", "[A-1]", "[a.Old]", "[a.b \"C\"]", "[a \t\""+w.some(4, "B", ".", " ", "]", `\"`, `\\`, `\n`, "#", "é")+`"]`)
	value := w.some(5, "v", "W", " ", "\t", "\r", "=", `""`, `" a;#b "`, `\n`, `\t`, `\b`, `\\`, `\"`, "\\\n", "\\\r\n", "\"a\\\nb\"", "\xe9", "[x]")
	key := w.pick("k", "Key-2", "hooksPath") + w.some(1, " ", "\t")
	return w.pick(comment, header, header+comment, header+key+"="+value, key, key+"="+value, key+"="+value+comment)
}

func TestConfigFilesAndIncludes(t *testing.T) {
	withEachGit(t, func(t *testing.T, w *world) {
		w.git("commit", "-q", "--allow-empty", "-m", "first")
		w.git("worktree", "add", "-q", "-b", "side", "../linked")
		w.write("deep/er/file", "")
		if err := os.Symlink("deep/er", w.home+"/link"); err != nil {
			t.Fatal(err)
		}
		// A file includes only later ones, and so never itself.
		targets := []string{"one", "deep/two", "work/three"}
		included := 0
		for range *rounds {
			var input strings.Builder
			fill := func(name, text string, targets []string) {
				text += "[from]\nfile = " + name + "\n"
				for _, target := range targets {
					spelled := w.pick(target, "~/"+target, w.home+"/"+target, "../"+target, "~/link/../../"+target)
					text += w.pick("", "[include]\npath = "+spelled+"\n", fmt.Sprintf("[includeIf %q]\nPath = %s\n", w.condition(), spelled))
				}
				w.write(name, text+"[after]\nfile = "+name+"\n")
				fmt.Fprintf(&input, "%s: %s", name, text)
			}
			for i, name := range targets {
				fill(name, "", targets[i+1:])
			}
			for _, name := range []string{"system", ".gitconfig", ".config/git/config", "xdg/git/config", "work/App/.git/config.worktree", "work/App/.git/worktrees/linked/config.worktree"} {
				fill(name, "", targets[w.IntN(3):])
			}
			fill("work/App/.git/config", w.pick("", "[core]\nrepositoryformatversion = 0\n", "[core]\nrepositoryformatversion = 1\n")+
				w.pick("", "[extensions]\nworktreeConfig\n", "[extensions]\nworktreeConfig = off\n")+"[remote \"a\"]\nurl = https://example.com/a/b.git\n", targets)
			for name, value := range map[string]string{
				"XDG_CONFIG_HOME": w.home + "/xdg", "GIT_CONFIG_GLOBAL": w.pick(os.DevNull, w.home+"/one"), "GIT_CONFIG_NOSYSTEM": w.pick("1", "0", "Yes", "off"),
				"GIT_CONFIG_COUNT": w.pick("0", "1", "2"), "GIT_CONFIG_PARAMETERS": w.some(3, `'A.B.C'='it'\''s' `, `'a.b=c=d' `, `'a.b'= `, `'a.b' `, `'include.path'='~/one' `),
			} {
				if w.env[name] = value; w.IntN(3) > 0 {
					delete(w.env, name)
				}
			}
			w.env["GIT_CONFIG_KEY_0"], w.env["GIT_CONFIG_VALUE_0"] = "Url.Base.insteadOf", "a"
			w.env["GIT_CONFIG_KEY_1"], w.env["GIT_CONFIG_VALUE_1"] = "include.path", "~/work/three"
			w.top = w.home + w.pick("/work/App", "/work/App", "/work/App/.git/refs", "/work/linked", "/deep")
			if slices.Contains(w.compareConfig(fmt.Sprint(input.String(), w.env, w.top)).All("from.file"), "one") {
				included++
			}
		}
		if included < *rounds/4 {
			t.Errorf("only %d of %d cases included a file", included, *rounds)
		}
	})
}

func (w *world) condition() string {
	folder := w.pick("~/", "./", "", "**/", w.home+"/") + w.pick("work/", "WORK/", "*/", "", "other/") + w.pick("", "App/", "app/", "App/.git", "App", "A?p/**", "**/linked")
	return w.pick("gitdir:"+folder, "gitdir/i:"+folder,
		"onbranch:"+w.pick("topic/", "topic", "*", "**", "topic/o*", "side", "Side"),
		"hasconfig:remote.*.url:"+w.pick("https://example.com/**", "https://example.com/*", "https://*/a/*", "**/b.git", "git@*:*/**"))
}

func TestIncludePatterns(t *testing.T) {
	withEachGit(t, func(t *testing.T, w *world) {
		w.write("met", "[is]\nmet\n")
		matches := 0
		for range *rounds / 4 {
			name := w.pick("a", "B", "b") + w.some(2, "a", "B", "-", "]", "/a", "/B", "{a}", "é", "1")
			w.top = w.home + "/all/" + name
			w.write("all/"+name+"/README", "")
			w.git("init", "-q", "--template=")
			text := fmt.Sprintf("[remote \"a\"]\nurl = %s\n", w.pick(name, name+"/", "a//"+name))
			for range 100 {
				pattern := w.some(4, "a", "B", "b", "/", "*", "*", "**", "**/", "/**", "?", "[ab]", "[!a]", "[^B]", "[A-C]", "[a-]", "[]-b]", "[B]", `\B`, `\/`, `[\]a]`,
					"[[:upper:]]", "[[:punct:][:digit:]]", "[[:no:]]", "[[:a]", "[a-c-e]", `[+-\]]`, "[/]", "[", "{a}", "é", `\`)
				condition := w.pick("hasconfig:remote.*.url:"+pattern, "gitdir:all/"+pattern+"/.git", "gitdir/i:all/"+pattern+"/.git")
				text += fmt.Sprintf("[includeIf %q]\npath = met\n", condition)
			}
			w.write(".gitconfig", text)
			matches += len(w.compareConfig(name).All("is.met"))
		}
		if matches < *rounds/4 {
			t.Errorf("only %d patterns matched", matches)
		}
	})
}
