package protocol

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/memory"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// LoadsMemory records that the event's calls have the client load the memory files above each file that they touch.
// If they write one, apply gives what it may then hold. Of a shell command, only the files that it plainly reads count.
func (e *Event) LoadsMemory(format *memory.Format, apply func(before string) string) {
	for i := range e.Calls {
		isShell := e.Calls[i].Tool == "Bash"
		e.Calls[i].Loads = func(direct []policy.Need, env analysis.Environment) []policy.Need {
			scan := memory.Scan{Format: format, Home: env.Getenv("HOME")}
			for _, need := range policy.Only[policy.AccessNeed](direct) {
				if !need.IsOnPath() || need.Suspected || need.RunsCode() || isShell && (need.Capabilities != rawx.Read || need.Tree != nil) {
					continue
				}
				if apply != nil {
					scan.Edit = memory.Edit{File: need.Resource.Name, Apply: apply}
				}
				for _, name := range append(slices.Clip(need.Resource.Aliases), need.Resource.Name) {
					if e.Calls[i].Tool != "Glob" { // which names a folder
						name = path.Dir(name)
					}
					scan.Upwards(name, env.Projects)
				}
			}
			return scan.Needs()
		}
	}
}

// LoadsMemoryBelow is [Event.LoadsMemory] for calls that may read any file below the path that they name.
func (e *Event) LoadsMemoryBelow(format *memory.Format) {
	for i, call := range e.Calls {
		e.Calls[i].Loads = func(_ []policy.Need, env analysis.Environment) []policy.Need {
			scan := memory.Scan{Format: format, Home: env.Getenv("HOME")}
			scan.Upwards(path.Dir(call.Input.FilePath), env.Projects)
			// With the slash, a link to a folder is followed. What cannot be listed is skipped.
			_ = filepath.WalkDir(call.Input.FilePath+"/", func(name string, entry fs.DirEntry, err error) error {
				switch {
				case err != nil:
				case slices.ContainsFunc(format.Names, func(known string) bool { return strings.EqualFold(known, entry.Name()) }):
					scan.Upwards(path.Dir(name), env.Projects)
				}
				return nil
			})
			return scan.Needs()
		}
	}
}

// LoadsMemoryAtStart records that the event's first call starts an agent, which loads the memory files afresh.
func (e *Event) LoadsMemoryAtStart(format *memory.Format) {
	e.Calls[0].Loads = func(_ []policy.Need, env analysis.Environment) []policy.Need {
		return StartNeeds(format, env.Getenv("HOME"), e.Dir)
	}
}

// StartNeeds returns the needs of the memory files that a client loads when it starts in a folder.
func StartNeeds(format *memory.Format, home, dir string) []policy.Need {
	scan := memory.Scan{Format: format, Home: home}
	scan.Upwards(dir, nil)
	if path.IsAbs(home) {
		scan.Upwards(home, nil)
		scan.Notes()
	}
	return scan.Needs()
}

// BlockPrompt returns the reply, the same for every client, that keeps a prompt from the model.
func BlockPrompt(reason string) Reply {
	return map[string]string{"decision": "block", "reason": reason}
}
