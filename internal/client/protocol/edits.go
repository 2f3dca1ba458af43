package protocol

import "strings"

// Written returns the change that the event makes by saving its argument "content".
func (e *Event) Written() func(before string) string {
	return func(string) string { return e.Arguments.Optional("content") }
}

// Replaced returns the change that the event makes by putting "new_string" in place of "old_string".
// The clients match loosely, so unless the old text is there exactly once, what was there counts too.
func (e *Event) Replaced() func(before string) string {
	return func(before string) string {
		from, to := e.Arguments.Optional("old_string"), e.Arguments.Optional("new_string")
		if from != "" && strings.Count(before, from) == 1 {
			return strings.Replace(before, from, to, 1)
		}
		if from != "" {
			before = strings.ReplaceAll(before, from, to) + "\n" + before
		}
		return to + "\n" + before
	}
}
