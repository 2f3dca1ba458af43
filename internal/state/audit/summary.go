package audit

import (
	"cmp"
	"fmt"
	"strings"
)

// Caller returns the agent, with its delegate's type if one made the call: "dev/reviewer".
func (e *Entry) Caller() string { return strings.TrimSuffix(e.Agent+"/"+e.Subagent, "/") }

// Subject returns what the call was about, such as its command or file, or else what was changed.
func (e *Entry) Subject() string {
	in := e.Input
	return cmp.Or(e.Change, in.Command, in.FilePath, in.NotebookPath, in.URL, in.Query, strings.TrimSpace(in.Pattern+" "+in.Path))
}

// Summary returns the tool and the subject, cut to the length of a line or two.
func (e *Entry) Summary() string {
	const mostRunes = 200
	whole := strings.TrimSpace(e.Tool + " " + e.Subject())
	if short := fmt.Sprintf("%.*s", mostRunes, whole); len(short) < len(whole) {
		return short + "…"
	}
	return whole
}
