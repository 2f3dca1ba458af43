package broker

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"example.com/remit/internal/policy"
)

// drafts are the new files through which editors save an approved one. They may lie beside it, until the call ends.
type drafts struct {
	draftMutex sync.Mutex
	names      map[string]bool
	isOver     bool
}

func isLikeMkstemp(flags int, mode uint32) bool { return isExclusive(flags) && mode == 0o600 }

// draftedFile returns the file that a new one is a draft of, or "". `sed -i` gives its draft a random name, which no yes could
// be for, but has the file open.
func (r *request) draftedFile(name string, ground policy.Ground, flags int, mode uint32) string {
	if ground != policy.ConfirmRule || !isLikeMkstemp(flags, mode) {
		return ""
	}
	descriptors, _ := os.ReadDir(r.procPath("fd")) // The refusal then names the draft.
	for _, descriptor := range descriptors {
		if file, _ := os.Readlink(r.procPath("fd/" + descriptor.Name())); path.Dir(file) == path.Dir(name) && !r.isDraft(file) {
			return file
		}
	}
	return ""
}

// mayDraft admits a file that is made as mkstemp(3) makes one, or that is named after the approved file.
func (r *request) mayDraft(name string, ground policy.Ground, flags int, mode uint32) bool {
	isDraft := ground == policy.ConfirmRule && slices.ContainsFunc(slices.AppendSeq(slices.Clip(r.Approved), maps.Keys(r.permitted)), func(approved string) bool {
		return path.Dir(approved) == path.Dir(name) && (isLikeMkstemp(flags, mode) || strings.Contains(path.Base(name), path.Base(approved)))
	})
	r.draftMutex.Lock()
	defer r.draftMutex.Unlock()
	if isDraft = isDraft && !r.isOver; isDraft {
		put(&r.names, name, true)
	}
	return isDraft
}

func (d *drafts) isDraft(name string) bool {
	d.draftMutex.Lock()
	defer d.draftMutex.Unlock()
	return d.names[name]
}

func (d *drafts) dropDraft(name string) {
	d.draftMutex.Lock()
	defer d.draftMutex.Unlock()
	delete(d.names, name)
}

// EndCall removes the drafts that were not renamed, as no one approved them. Call it when the call's first process has ended.
func (b *Broker) EndCall() {
	b.draftMutex.Lock()
	left := b.names
	b.names, b.isOver = nil, true
	b.draftMutex.Unlock()
	for name := range left {
		if os.Remove(name) == nil {
			b.Session.Tell(b.Session.Fail(name, refusal("it was removed again, since the approval was for another file in its folder")))
		}
	}
}
