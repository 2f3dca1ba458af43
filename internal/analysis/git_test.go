package analysis_test

import (
	"cmp"
	"strings"
	"testing"
)

// In each case, github.com is granted and other.example is not. Grades are those of TestGradedCommands.
func TestTheRemoteThatGitWouldUseIsJudged(t *testing.T) {
	const (
		granted   = "[remote \"origin\"]\nurl = https://github.com/a\n"
		ungranted = "[remote \"origin\"]\nurl = https://other.example/a\n"
		fork      = "[remote \"fork\"]\nurl = https://other.example/a\n"
		toGranted = "[url \"https://github.com/\"]\ninsteadOf = https://other.example/\n"
		toOther   = "[url \"https://other.example/\"]\ninsteadOf = https://github.com/\n"
		reftable  = "[core]\nrepositoryformatversion = 1\n[extensions]\nrefStorage = reftable\n"
		noHead    = "ref: refs/heads/.invalid\n"
		global    = "../home/.gitconfig"
	)
	type files = map[string]string
	includeIf := func(condition string) string { return "[includeIf \"" + condition + "\"]\npath = more\n" }
	tracks := func(branch, remote string) string { return "[branch \"" + branch + "\"]\nremote = " + remote + "\n" }
	for name, c := range map[string]struct {
		config     string
		files, env files
		// command is `git fetch` by default.
		command, want string
	}{
		"an include that does not apply":         {config: ungranted + includeIf("gitdir:/elsewhere/"), files: files{".git/more": toGranted}, want: "denied"},
		"an include that applies":                {config: ungranted + includeIf("gitdir:project/"), files: files{".git/more": toGranted}, want: "write"},
		"an include that would lead elsewhere":   {config: granted + includeIf("gitdir:/elsewhere/"), files: files{".git/more": toOther}, want: "write"},
		"an include by the remote's URL":         {config: granted + includeIf("hasconfig:remote.*.url:https://github.com/**"), files: files{".git/more": toOther}, want: "denied"},
		"an include that only a new git applies": {config: ungranted + includeIf("worktree:project"), files: files{".git/more": toGranted}, want: "denied"},
		"an unknown condition that may apply":    {config: granted + includeIf("weekday:monday"), files: files{".git/more": toOther}, want: "denied"},
		"an unknown condition of no weight":      {config: granted + includeIf("weekday:monday"), files: files{".git/more": "[user]\nname = a\n"}, want: "write"},
		"an include for another branch":          {config: granted + includeIf("onbranch:side"), files: files{".git/more": toOther}, want: "write"},
		"an include for the next branch":         {config: granted + includeIf("onbranch:side"), files: files{".git/more": toOther}, command: "git switch side && git fetch", want: "denied"},
		"the remote of the next branch":          {config: granted + fork + tracks("side", "fork"), command: "git checkout side && git fetch", want: "denied"},
		"the remote of the previous branch":      {config: granted + fork + tracks("side", "fork"), command: "git checkout - && git fetch", want: "denied"},
		"the remote of a third branch":           {config: granted + fork + tracks("side", "fork"), command: "git checkout next && git fetch", want: "write"},

		"reftable with a branch's own remote": {config: reftable + granted + fork + tracks("main", "fork"), files: files{".git/HEAD": noHead}, want: "denied"},
		"reftable with a HEAD that misleads":  {config: reftable + granted + fork + tracks("side", "fork"), want: "denied"},
		"reftable with the remote named":      {config: reftable + granted + fork + tracks("main", "fork"), files: files{".git/HEAD": noHead}, command: "git fetch origin", want: "write"},
		"reftable with one remote":            {config: reftable + granted + tracks("main", "origin"), files: files{".git/HEAD": noHead}, command: "git fetch && git push", want: "action"},
		"a branch that stands for another":    {config: granted + fork + tracks("side", "fork"), files: files{".git/refs/heads/main": "ref: refs/heads/side\n"}, want: "denied"},
		"a HEAD with other spacing":           {config: granted + fork + tracks("side", "fork"), files: files{".git/HEAD": "ref:\trefs/heads/side"}, want: "denied"},

		"a comment that ends in a backslash": {config: granted + "# note \\\n" + toOther, want: "denied"},
		"the only remote":                    {config: fork, want: "denied"},
		"fetch.all":                          {config: granted + fork + "[fetch]\nall\n", want: "denied"},
		"a group":                            {config: granted + fork + "[remotes]\nboth = origin fork\n", command: "git fetch both", want: "denied"},
		"the second remote of an update":     {config: granted + fork, command: "git remote update origin fork", want: "denied"},
		"a second URL on a fetch":            {config: granted + ungranted, want: "write"},
		"a second URL on a push":             {config: granted + ungranted, command: "git push", want: "denied"},
		"a push URL under pushInsteadOf":     {config: granted + "pushurl = https://other.example/a\n" + strings.Replace(toGranted, "instead", "pushInstead", 1), command: "git push", want: "denied"},
		"a helper":                           {config: granted + "vcs = other\n", want: "execute"},
		"a remote in the old form":           {config: granted, files: files{".git/remotes/old": "URL: https://other.example/a\n"}, command: "git fetch old", want: "execute"},
		"a config that git cannot parse":     {config: granted + "[broken\n", want: "execute"},
		"a config that includes itself":      {config: granted + "[include]\npath = config\n", want: "execute"},
		"an alias in a broken config":        {config: "[broken\n", command: "git sync", want: "execute"},
		"an alias with a subsection":         {config: "[alias \"shove\"]\ncommand = push -f\n", command: "git shove", want: "never"},

		"the system's file":             {config: granted, files: files{"../system": toOther}, env: files{"GIT_CONFIG_SYSTEM": "@P@/../system"}, want: "denied"},
		"settings in variables":         {config: granted, env: files{"GIT_CONFIG_PARAMETERS": "'url.https://other.example/.insteadOf'='https://github.com/'"}, want: "denied"},
		"the user's file, switched off": {config: ungranted, files: files{global: toGranted}, command: "GIT_CONFIG_GLOBAL=/dev/null git fetch", want: "denied"},
		"the user's file, set to none":  {config: ungranted, files: files{global: toGranted}, command: "GIT_CONFIG_GLOBAL= git fetch", want: "execute"},
		"a variable that git never has": {config: granted, files: files{global: toOther}, command: "GIT_CONFIG_GLOBAL=/dev/null; git fetch", want: "denied"},
		"a worktree file that is off":   {config: ungranted, files: files{".git/config.worktree": toGranted}, want: "denied"},

		"a .git that git passes over":    {config: ungranted, files: files{"sub/.git/config": granted}, command: "git -C sub fetch", want: "denied"},
		"a bare repository":              {config: granted, files: files{"sub/config": ungranted, "sub/HEAD": noHead, "sub/refs/a": "", "sub/objects/a": ""}, command: "git -C sub fetch", want: "denied"},
		"a repository that is named":     {config: granted, files: files{"sub/config": ungranted}, command: "git --git-dir=sub fetch", want: "denied"},
		"a work tree that is named":      {config: ungranted, files: files{"sub/config": granted, "sub/HEAD": noHead, "sub/refs/a": "", "sub/objects/a": ""}, command: "git --work-tree=sub fetch", want: "denied"},
		"a clone inside a repository":    {config: toGranted, command: "git clone https://other.example/a", want: "denied"},
		"an include for a clone's place": {files: files{global: includeIf("gitdir:new/"), "../home/more": toOther}, command: "git clone https://github.com/a new", want: "denied"},
		"a clone in another place":       {files: files{global: includeIf("gitdir:new/"), "../home/more": toOther}, command: "git clone https://github.com/a", want: "write"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "testdata/graded.yaml")
			w.Write(".git/config", c.config)
			for file, content := range c.files {
				w.Write(file, content)
			}
			for variable, value := range c.env {
				t.Setenv(variable, w.place(value))
			}
			if got, why := w.grade(t, cmp.Or(c.command, "git fetch")); got != c.want {
				t.Errorf("got %s, want %s\n%s", got, c.want, why)
			}
		})
	}
}
