package effects

import (
	"path"
	"strconv"
	"strings"

	"example.com/remit/internal/policy"
)

// Listing is the names that a program such as find would print.
type Listing struct {
	// Dir is the folder that the names are relative to.
	Dir   string
	Roots []Word
	Tree  policy.Tree
	// Split is set once the names have been split at blanks.
	Split bool
}

// List returns the hole that stands for each name in a listing.
func (r *Record) List(listing Listing) string {
	r.listings = append(r.listings, &listing)
	return listed + strconv.Itoa(len(r.listings)-1) + ":"
}

// Listed returns the listing whose hole is the whole text.
func (r *Record) Listed(text string) (Listing, bool) {
	digits, isListed := strings.CutPrefix(text, listed)
	digits, isWhole := strings.CutSuffix(digits, ":")
	if !isListed || !isWhole {
		return Listing{}, false
	}
	index, err := strconv.Atoi(digits)
	if err != nil || index < 0 || index >= len(r.listings) {
		return Listing{}, false
	}
	return *r.listings[index], true
}

// IsListed reports whether the whole text is a listing's hole.
func (r *Record) IsListed(text string) bool {
	_, isListed := r.Listed(text)
	return isListed
}

// SplitAtBlanks returns the hole for the pieces of a listing's names. Any other text is returned as it is.
func (r *Record) SplitAtBlanks(text string) string {
	listing, ok := r.Listed(text)
	if !ok {
		return text
	}
	listing.Split = true
	return r.List(listing)
}

// touchListed touches each file in the listing that the word stands for, if it does.
func (r *Record) touchListed(dir string, word Word, access Access) bool {
	listing, ok := r.Listed(word.Text)
	if !ok {
		return false
	}
	for _, root := range listing.Roots {
		if listing.Dir != dir && !path.IsAbs(root.Text) {
			return false
		}
		tree, each := listing.Tree, access
		tree.Start, tree.OpenLinks = root.Text, !access.Entry
		if access.Tree != nil {
			tree.Descend, tree.FollowLinks = true, tree.FollowLinks || access.Tree.FollowLinks
		}
		if listing.Split {
			tree.SplitIn = dir
		}
		each.Entry, each.Discards = false, false
		r.Touch(dir, word.With(root.Text), each.Below(tree))
		if access.Runs {
			r.Runs(dir, root)
		}
	}
	return true
}
