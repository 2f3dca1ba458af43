package undo

import (
	"path"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// KeepNamed keeps the files that a call's needs say it will change, for a call that no broker watches.
// If one cannot be kept, it returns a [*KeepError], and the call should not run.
func (j *Journal) KeepNamed(needs []policy.Need) error {
	var folders cursor
	defer folders.close()
	return j.transact(func(b *batch) error {
		for _, need := range policy.Only[policy.AccessNeed](needs) {
			if !need.IsOnPath() || need.Capabilities&rawx.Write == 0 {
				continue
			}
			if err := b.keepNamed(&folders, need.Resource.Name, need.Tree != nil); err != nil {
				return err
			}
		}
		return nil
	}, func() error { return nil })
}

func (b *batch) keepNamed(folders *cursor, name string, isTree bool) error {
	if !b.covers(name) {
		return nil
	}
	b.current = name
	e, err := folders.entry(name)
	switch {
	case isAbsent(err):
		// The call may make the folders on the way too.
		b.expect(name)
		return b.keepNamed(folders, path.Dir(name), false)
	case err != nil:
		return err
	case isTree:
		return b.keepTree(e, mayChange)
	}
	return b.keep(e, mayChange)
}
