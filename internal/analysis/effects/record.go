package effects

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const (
	// maxNeeds is the most distinct needs that one call may have.
	maxNeeds = 20_000
	// maxWord is how much of a word a need quotes.
	maxWord = 120
	// maxFilters bounds the bytes of a call's filters, counted once for each folder that they apply to.
	maxFilters = 32 << 20
)

// Record collects the needs of one call, and what its earlier parts do to the
// files that its later parts see.
type Record struct {
	// Dir is the folder that the call starts in.
	Dir string
	// LetsOut, if set, reports whether a command runs outside the sandbox.
	LetsOut func(policy.Command) bool

	needs []policy.Need
	// seen maps each need to its place in needs.
	seen      map[needKey]int
	refused   bool
	isOutside bool
	listings  []*Listing
	changes   changes
	// discards wait for the need of the program that makes them.
	discards []policy.Discard

	resolver fspath.Resolver
	// modes remembers what stat said of each path.
	modes map[string]statResult
	// globbed and filterBytes count towards maxGlobEntries and maxFilters.
	globbed, filterBytes int
}

// needKey is what makes two needs the same.
type needKey struct {
	port         uint16
	request      policy.Request
	kind         string
	name, detail string
	capabilities rawx.Capabilities
	cause        policy.Cause
	discarded    string
	// suspected is set for a resource that may not be touched, or a command with a word that cannot be known.
	suspected, byPath, nameOnly, searched, outside bool
}

func keyOf(need policy.Need) needKey {
	switch need := need.(type) {
	case policy.AccessNeed:
		key := needKey{
			kind: string(need.Resource.Kind), name: need.Resource.Name, detail: strings.Join(need.Resource.Aliases, "\x00") + need.Setting,
			capabilities: need.Capabilities, cause: need.Cause, discarded: need.Discarded, suspected: need.Suspected, port: need.Port, request: need.Request,
			nameOnly: need.NameOnly, searched: need.Searched, outside: need.Outside,
		}
		if need.Tree != nil {
			filters, _ := json.Marshal(need.Tree) // A Tree holds nothing that can fail.
			key.detail += string(filters)
		}
		return key
	case policy.CommandNeed:
		words := strings.Join(slices.Concat(need.Subcommand, need.Options, need.Operands), "\x00")
		return needKey{kind: "command", name: need.Program, detail: words + "=" + need.Unlike, suspected: need.Open, byPath: need.ByPath}
	case policy.RelationNeed:
		key := needKey{kind: "relation"}
		for _, permission := range need.AnyOf {
			key.detail += permission.String()
		}
		return key
	default:
		return needKey{kind: "refusal", detail: need.String()}
	}
}

// Add records a need that the source text word gave rise to, unless it is there already.
func (r *Record) Add(need policy.Need, word string) {
	r.add(need.From(Shorten(Display(word), maxWord)), word)
}

// Merge adds the needs of another reading of the same call.
func (r *Record) Merge(other *Record) {
	for _, need := range other.Needs() {
		r.add(need, "")
	}
}

func (r *Record) add(need policy.Need, word string) {
	access, isAccess := need.(policy.AccessNeed)
	if isAccess && r.isOutside {
		access.Outside = true
		need = access
	}
	key := keyOf(need)
	if access.Tree != nil {
		r.filterBytes += len(key.detail)
		if r.filterBytes > maxFilters {
			r.Refuse(errors.New("the call applies too many filters to too many folders"), word)
		}
	}
	if earlier, seen := r.seen[key]; seen {
		if kept, isAccess := r.needs[earlier].(policy.AccessNeed); isAccess && access.Fills {
			kept.Fills = true
			r.needs[earlier] = kept
		} else if kept, isCommand := r.needs[earlier].(policy.CommandNeed); isCommand {
			again, _ := need.(policy.CommandNeed)
			kept.Discards, kept.Loses = append(kept.Discards, again.Discards...), cmp.Or(kept.Loses, again.Loses)
			r.needs[earlier] = kept
		}
		return
	}
	if r.refused {
		return
	}
	if len(r.needs) == maxNeeds {
		need = policy.Refuse(fmt.Errorf("the call has more than %d needs: name a folder in place of its files", maxNeeds))
	}
	if r.seen == nil {
		r.seen, r.needs = map[needKey]int{}, make([]policy.Need, 0, 6)
	}
	r.seen[key] = len(r.needs)
	refusal, _ := need.(policy.Refusal)
	r.refused = refusal.Kind == policy.Unreadable
	r.needs = append(r.needs, need)
}

// Enter says that the needs which follow are a command's, until leave is called.
func (r *Record) Enter(command policy.Command) (leave func()) {
	before := r.isOutside
	r.isOutside = before || r.LetsOut != nil && r.LetsOut(command)
	return func() { r.isOutside = before }
}

// TakeDiscards returns the files that have been recorded as thrown away since it was last called.
func (r *Record) TakeDiscards() (discards []policy.Discard) {
	discards, r.discards = r.discards, nil
	return discards
}

// Refuse records that the call cannot be judged. Nothing more is recorded after that.
func (r *Record) Refuse(err error, word string) { r.Add(policy.Refuse(err), word) }

// Refused reports whether the call cannot be judged, so that its analysis may stop.
func (r *Record) Refused() bool { return r.refused }

// Action records that code which the project determines runs in the folder dir.
func (r *Record) Action(dir string, cause policy.Cause, word string) {
	if !Known(dir) {
		r.Execute(dir, policy.UnknownPath, word, "the working directory cannot be known")
		return
	}
	r.onFolder(rawx.Action, dir, cause, word, "")
}

// Execute records that anything at all may be done from the folder dir.
func (r *Record) Execute(dir string, cause policy.Cause, word, note string) {
	if !Known(dir) {
		dir = r.Dir
	}
	r.onFolder(rawx.Execute, dir, cause, word, note)
}

func (r *Record) onFolder(capability rawx.Capabilities, dir string, cause policy.Cause, word, note string) {
	folder, err := r.resolve("/", dir, false)
	if err != nil {
		r.Refuse(err, word)
		return
	}
	r.Add(policy.AccessNeed{Capabilities: capability, Resource: folder, Cause: cause, Note: note}, word)
}

// Needs ends the record and returns it.
func (r *Record) Needs() []policy.Need {
	r.reviewChanges()
	return r.needs
}
