package policy

import "example.com/remit/rawx"

// Tree says which files below a folder a recursive call reaches.
type Tree struct {
	// Source, if set, is the folder to search in place of the need's resource:
	// its files land at the same places below the resource, as in a copy.
	Source string `json:"source,omitempty"`
	// FollowLinks is set when the call goes through the symbolic links that it meets.
	FollowLinks bool `json:"followLinks,omitempty"`

	// Found is filled in before the decision, by a search of the file system.
	// It holds the first few reached files that the policy objects to.
	Found []rawx.Resource `json:"found,omitempty"`
}
