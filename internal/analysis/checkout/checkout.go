// Package checkout finds what a git command needs in order to finish.
//
// Git goes on after a write that is refused, and leaves the work tree between two commits. So its writes are judged before the first.
package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// These bound the look ahead. What it misses, the sandbox still refuses.
const (
	patience  = 5 * time.Second
	mostNeeds = 500
)

// Forecaster looks ahead in one repository.
type Forecaster struct {
	Objects git.Objects
	// IsTrusted tells the versions that are not the agent's own work.
	IsTrusted func(context.Context, git.Objects, git.Version) bool
	// IsRefused tells the needs that the policy does not meet.
	IsRefused func(policy.AccessNeed) bool
	// Foresee, if set, is told of each protected file that would be given another content, or with no id be removed.
	Foresee func(name, id string)
}

// Needs returns the unmet needs of a run of git.
func (f Forecaster) Needs(run git.Invocation) (needs []policy.AccessNeed) {
	dir, command := run.Dir, run.Command
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var resolver fspath.Resolver
	write := func(name string) policy.AccessNeed {
		// A link on the way will be replaced by a folder, so only the top is resolved.
		file, err := resolver.ResolveEntry(f.Objects.Repo.Top, policy.AnyName)
		if err != nil {
			file = rawx.Resource{Kind: rawx.Path, Name: path.Join(f.Objects.Repo.Top, policy.AnyName)}
		}
		file.Name, file.Aliases = path.Join(path.Dir(file.Name), name), nil
		return policy.Access(rawx.Write, file)
	}
	// Where git may not write at all, its own needs say so.
	if f.IsRefused(write(path.Join(strings.TrimPrefix(dir, f.Objects.Repo.Top), policy.AnyName))) {
		return nil
	}
	for _, change := range f.Objects.Changes(ctx, run, func(name string) bool { return f.IsRefused(write(name)) }) {
		if len(needs) == mostNeeds {
			break
		}
		need := write(change.Path)
		if f.Foresee != nil {
			f.Foresee(need.Resource.Name, change.ID)
		}
		switch {
		case change.IsMerged:
			need.Note = "`git " + command[0] + "` would merge two changes to it"
		case change.IsFiltered:
			need.Creates, need.Note = isAbsent(need), "`git "+command[0]+"` would pass it through a filter, whose output cannot be checked"
		case change.ID != "" && !f.IsTrusted(ctx, f.Objects, change.Version):
			need.Creates, need.Note = isAbsent(need), "`git "+command[0]+"` would give it content that the agent committed and no one approved"
		default:
			need.CheckedOut, need.Note = true, "`git "+command[0]+"` would change it"
		}
		isListed := slices.ContainsFunc(needs, func(other policy.AccessNeed) bool {
			return other.Resource.Name == need.Resource.Name && other.CheckedOut == need.CheckedOut
		})
		if !isListed && f.IsRefused(need) {
			needs = append(needs, need)
		}
	}
	return needs
}

func isAbsent(need policy.AccessNeed) bool {
	_, err := os.Lstat(need.Resource.Name)
	return errors.Is(err, fs.ErrNotExist)
}
