package audit

import (
	"fmt"
	"slices"

	"example.com/remit/internal/policy"
)

// maxWritten bounds the lines that are written. A reader takes longer ones, which earlier versions wrote.
const maxWritten = 64 << 10

// encodeToFit returns the body of an entry's line, abridged if it must be.
func encodeToFit(entry Entry) ([]byte, error) {
	body, err := encodeBody(entry)
	for room := maxWritten / 2; err == nil && len(body) >= maxWritten-maxChainFields; room /= 2 {
		body, err = encodeBody(abridged(entry, room))
	}
	return body, err
}

// abridged returns an entry whose input, needs and objections take about so many bytes each. The needs that were objected to come first.
// If any is left out, a last one says so, and no policy meets that.
func abridged(entry Entry, room int) Entry {
	for _, field := range append(entry.inputs(), entry.names()...) {
		*field = clip(*field, room)
	}
	order := make([]int, 0, len(entry.Objections)+len(entry.Needs))
	for _, objection := range entry.Objections {
		order = append(order, objection.Need)
	}
	for i := range entry.Needs {
		order = append(order, i)
	}
	var needs Needs
	places, used := map[int]int{}, 0
	for _, i := range order {
		if _, isKept := places[i]; !isKept && i < len(entry.Needs) && used < room {
			if size := sizeOf(Entry{Needs: entry.Needs[i : i+1]}); used+size <= room {
				places[i], needs, used = len(needs), append(needs, entry.Needs[i]), used+size
			}
		}
	}
	var objections []policy.Objection
	used = 0
	for _, objection := range entry.Objections {
		if used += len(objection.Denied) + len(objection.Message) + len(objection.Reason) + len(objection.Fix) + len(`{"ground":"","need":0}`); used > room {
			break
		}
		place, isKept := places[objection.Need]
		if objection.Need = place; !isKept {
			objection.Need = len(needs)
		}
		objections = append(objections, objection)
	}
	if len(needs) < len(entry.Needs) {
		note := fmt.Sprintf("the log has room for only %d of its %d needs", len(needs), len(entry.Needs))
		needs = append(needs, Need{Refusal: policy.Abridged, Note: note})
	} else if countObjected(objections) < countObjected(entry.Objections) {
		// An approval waives the needs that were objected to, and the line no longer says which those are.
		note := fmt.Sprintf("the log has room for only %d of its %d objections", len(objections), len(entry.Objections))
		needs = append(needs, Need{Refusal: policy.Abridged, Note: note})
	}
	const mostNamed = 1 << 10
	entry.Relations, entry.Grants = entry.Relations[:min(len(entry.Relations), room/mostNamed)], entry.Grants[:min(len(entry.Grants), room/mostNamed)]
	entry.Needs, entry.Objections = needs, objections
	return entry
}

func countObjected(objections []policy.Objection) int {
	needs := map[int]bool{}
	for _, objection := range objections {
		needs[objection.Need] = true
	}
	return len(needs)
}

func sizeOf(entry Entry) int {
	body, _ := encodeBody(entry) // The whole has been encoded.
	return len(body)
}

// IsAbridged reports whether the log lacks some of the call's needs or objections, so that it cannot be decided again.
func (e *Entry) IsAbridged() bool {
	return slices.ContainsFunc(e.Needs, func(need Need) bool { return need.Refusal == policy.Abridged })
}
