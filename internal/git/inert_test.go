package git

import "testing"

func TestInertSettings(t *testing.T) {
	for key, want := range map[string]bool{
		"branch.main.remote": true, "pull.rebase": true, "user.name": true,
		"branch.main.mergeoptions": false, "pull.twohead": false, "core.fsmonitor": false, "remote.origin.uploadpack": false,
	} {
		if IsInert(key) != want {
			t.Errorf("%s: inert is %v", key, !want)
		}
	}
}

func TestInertRepositories(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  bool
	}{
		"a new one":               {map[string]string{".git/config": "[core]\nbare = false\n", ".git/hooks/update.sample": ""}, true},
		"reftable":                {map[string]string{".git/config": "[extensions]\nrefStorage = reftable\n"}, true},
		"a hook":                  {map[string]string{".git/hooks/update": ""}, false},
		"a key below a comment":   {map[string]string{".git/config": "[core]\n# \\\nhooksPath = x\n"}, false},
		"a malformed config":      {map[string]string{".git/config": "[core\n"}, false},
		"a folder for its config": {map[string]string{".git/config/x": ""}, false},
	} {
		if repo, _ := At(folderWith(t, c.files)); repo.IsInert() != c.want {
			t.Errorf("%s: inert is %t", name, !c.want)
		}
	}
}

func TestMayRunHook(t *testing.T) {
	const hook = "[hook \"a\"]\ncommand = x\nevent = "
	const none = AnyWork + 1
	// Each config is given with the least work that may run a hook under it.
	for config, least := range map[string]Work{
		"":                                none,
		"[core]\nfsmonitor = true\n":      none,
		"[hook \"a\"]\nevent = update\n":  none,
		hook + "pre-push\n":               AnyWork,
		hook + "post-checkout\n":          AddingFiles,
		hook + "reference-transaction\n":  UpdatingRefs,
		"[core]\nfsmonitor = ./watch\n":   UpdatingRefs,
		"[core]\n; \\\nhooksPath = new\n": AddingFiles,
		"[core]\nhooksPath = ours\n":      UpdatingRefs,
		"[core\n":                         UpdatingRefs,

		"[includeIf \"onbranch:side\"]\npath = more\n":  AddingFiles,
		"[includeIf \"gitdir:/other/\"]\npath = more\n": none,
	} {
		repo, _ := At(folderWith(t, map[string]string{".git/config": config, ".git/more": hook + "post-checkout", "ours/post-index-change": ""}))
		for work := range none {
			if got, err := repo.MayRunHook(work, variables()); got != (work >= least) {
				t.Errorf("%q, work %d: got %t, %v", config, work, got, err)
			}
		}
	}
}
