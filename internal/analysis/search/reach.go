package search

import (
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// Reach visits the files that a recursive need reaches, and the folders on the way. It stays out of those that enters refuses.
func Reach(need policy.AccessNeed, enters func(folder string) bool, visit func(name string)) error {
	_, err := Tree(need, visitor{enters, visit}, nil)
	return err
}

// visitor is a sieve that is asked about every file, and objects to none.
type visitor struct {
	enters func(folder string) bool
	visit  func(name string)
}

func (v visitor) Objects(file rawx.Resource) bool {
	v.visit(file.Name)
	return false
}

func (visitor) Forbids(rawx.Resource) bool { return false }

func (visitor) Notable(string) bool { return true }

func (v visitor) Clears(folder rawx.Resource) bool { return !v.enters(folder.Name) }
