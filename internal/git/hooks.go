package git

import (
	"os"
	"path"
	"slices"
	"strings"
)

// Work is a class of subcommands, by the hooks that they run.
type Work int

// Each class runs the hooks of the one before it too.
const (
	// UpdatingRefs changes refs, the index or the config.
	UpdatingRefs Work = iota
	// AddingFiles fetches or checks out.
	AddingFiles
	// AnyWork may run any hook.
	AnyWork
)

func (w Work) runs(event string) bool {
	return w == AnyWork || among("post-index-change reference-transaction", event) || w == AddingFiles && among("post-checkout pre-auto-gc", event)
}

// MayRunHook reports whether work in the repository may run a hook, whichever branch
// it ends on. If that cannot be found out, it returns true and the reason.
func (r Repo) MayRunHook(work Work, getenv Getenv) (bool, error) {
	configs, err := r.Configs(AnyBranch, getenv)
	if err != nil {
		return true, err
	}
	for _, config := range configs {
		folder := config.Get(HooksKey)
		// The hooks of a folder in the work tree may arrive with a checkout.
		if config.definesHook(work) || folder != "" && work != UpdatingRefs || !canExpand(folder, "") || strings.HasPrefix(folder, ":(") {
			return true, nil
		}
		if folder == "" {
			folder = r.hooksFolder()
		} else if !path.IsAbs(folder) {
			folder = r.Top + "/" + folder
		}
		if found, err := holdsHook(folder, work); found {
			return true, err
		}
	}
	return false, nil
}

// definesHook reports whether the config itself gives a command for a hook of this work, or for the file system monitor.
func (c Config) definesHook(work Work) bool {
	if monitor := strings.ToLower(c.Get("core.fsmonitor")); monitor != "" && !among("true yes on 1 false no off 0", monitor) {
		return true
	}
	return slices.ContainsFunc(c.subsections("hook"), func(name string) bool {
		return c.Get("hook."+name+".command") != "" && slices.ContainsFunc(c.All("hook."+name+".event"), work.runs)
	})
}

func (r Repo) hooksFolder() string { return r.CommonDir + "/hooks" }

// holdsHook counts a folder that cannot be listed, since git can still run what is in it.
func holdsHook(folder string, work Work) (bool, error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !isMissing(err) {
		return true, err
	}
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return !strings.HasSuffix(entry.Name(), ".sample") && work.runs(strings.ToLower(entry.Name()))
	}), nil
}

// HooksKey is the setting that names the folder of hooks.
const HooksKey = "core.hookspath"
