package cli

import (
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/internal/toolchain"
	"example.com/remit/rawx"
)

// toolchainsOf returns what the sandbox shows of this machine to a call made in this process's environment.
func (a *app) toolchainsOf(agent string) ([]toolchain.Fact, error) {
	p, err := a.governor.Policy(agent)
	if err != nil || p.SandboxMode() == policy.NoSandbox {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(a.governor.Toolchains(p, os.Getenv).Facts), func(fact toolchain.Fact) bool {
		return p.SecrecyOf(rawx.Resource{Kind: rawx.Path, Name: fact.Path}) == policy.AllSecret
	}), nil
}

// describeToolchains calls add with a label and its paths.
func describeToolchains(facts []toolchain.Fact, add func(label string, items ...string)) {
	addPaths := func(label string, test func(toolchain.Fact) bool) {
		add(label, byFolder(slices.DeleteFunc(slices.Clone(facts), func(fact toolchain.Fact) bool { return !test(fact) }))...)
	}
	for _, kind := range []struct {
		toolchain.Kind
		label string
	}{
		{toolchain.Programs, "Sees the programs"}, {toolchain.Interpreters, "Sees the interpreters"}, {toolchain.Git, "Sees git's files"},
		{toolchain.Settings, "Sees your settings"}, {toolchain.System, "Sees the system's"},
	} {
		addPaths(kind.label, func(fact toolchain.Fact) bool {
			return fact.Kind == kind.Kind && (fact.Form == toolchain.Tree || fact.Form == toolchain.File)
		})
	}
	addPaths("  without credentials", func(fact toolchain.Fact) bool { return fact.Form == toolchain.Redacted })
	addPaths("  but not", func(fact toolchain.Fact) bool { return fact.Form == toolchain.Closed })
}

// byFolder writes the paths that share a folder as folder/{a,b}.
func byFolder(facts []toolchain.Fact) (words []string) {
	var folders []string
	names := map[string][]string{}
	for _, fact := range facts {
		folder, base := path.Split(text.ShortPath(fact.Path, nil, os.Getenv("HOME")))
		if names[folder] == nil {
			folders = append(folders, folder)
		}
		names[folder] = append(names[folder], base)
	}
	for _, folder := range folders {
		if list := strings.Join(names[folder], ","); len(names[folder]) > 1 {
			words = append(words, folder+"{"+list+"}")
		} else {
			words = append(words, folder+list)
		}
	}
	return words
}
