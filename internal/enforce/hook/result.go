package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"time"

	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/client/sandboxing"
	"example.com/remit/internal/enforce/masking"
	"example.com/remit/internal/text"
)

// resultDeadline is inside the hook's own, since a result goes to the model as it is when the hook fails.
const resultDeadline = deadline - 500*time.Millisecond

// answerResult masks the known credentials in what a tool has returned. Failing that, it withholds the result's text.
func (o options) answerResult(home string, e *protocol.Event) protocol.Reply {
	result := e.Fields.Members["tool_response"]
	// With no list of projects the call was blocked, and so has no result.
	if isGoverned, _ := o.findAgent(home, e); !isGoverned || result == nil || o.isMaskedByLauncher(home, e) {
		return nil
	}
	call := masking.Call{
		Home: home, Agent: o.agent, Subagent: e.Subagent, PolicyFile: o.policyFile, Session: e.Session, Dir: e.Dir,
		Patience: masking.Patience, UseFile: o.useFile,
	}
	filter, release := call.Open()
	outcome, isDone := await(start(func() (protocol.Reply, error) {
		defer release() //nolint:errcheck // It was only read.
		masker, err := filter.Masker()
		if err != nil {
			return nil, err
		}
		masked, gap := mapStrings(result, masker.Mask), filter.Gap()
		switch {
		case !bytes.Equal(masked, result):
			return o.protocol.ReplaceResult(masked, strings.TrimSpace(masking.Notice+" "+gap)), nil
		case gap != "" && e.Fields.Optional("tool_name") == o.protocol.ShellTool:
			return o.protocol.Notice(e.Name, "Remit: "+gap), nil
		default:
			return nil, nil
		}
	}), resultDeadline)
	notice := "Remit withheld the output, since it is still looking for the credentials to mask. The call itself has run."
	if isDone && outcome.err == nil {
		return outcome.reply
	} else if isDone {
		notice = text.Printable(outcome.err.Error())
	} else if err := call.SearchInBackground(); err != nil {
		notice += " " + text.Printable(err.Error())
	}
	return o.protocol.ReplaceResult(mapStrings(result, func(value string) string {
		// A client checks the short words that say what kind of result it has.
		if len(value) < len("password") {
			return value
		}
		return "[withheld]"
	}), notice)
}

// isMaskedByLauncher reports whether a result is a shell call's whose launcher knew every credential, as it cannot in the client's sandbox.
func (o options) isMaskedByLauncher(home string, e *protocol.Event) bool {
	return e.Fields.Optional("tool_name") == o.protocol.ShellTool && o.hasLauncher(home) &&
		(o.client.Sandbox == nil || o.client.Sandbox.Inspect(cmp.Or(os.Getenv(o.protocol.ProjectVariable), o.project, e.Dir), nil).Position == sandboxing.Off)
}

// mapStrings replaces each string of a valid JSON text, keys apart, and leaves every other byte as it is.
func mapStrings(document json.RawMessage, replace func(string) string) json.RawMessage {
	mapped := make([]byte, 0, len(document))
	for {
		start := bytes.IndexByte(document, '"')
		if start < 0 {
			return append(mapped, document...)
		}
		end := start + 1
		for ; document[end] != '"'; end++ {
			if document[end] == '\\' {
				end++
			}
		}
		quoted, rest := document[start:end+1], document[end+1:]
		var value string
		if isKey := bytes.HasPrefix(bytes.TrimSpace(rest), []byte(":")); !isKey && json.Unmarshal(quoted, &value) == nil {
			if replaced := replace(value); replaced != value {
				quoted, _ = json.Marshal(replaced) // A string always encodes.
			}
		}
		mapped, document = append(append(mapped, document[:start]...), quoted...), rest
	}
}
