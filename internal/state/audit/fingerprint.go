package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Fingerprint is the same for two logged entries if they are of the same call,
// by the same agent in the same place, whatever became of it.
func (e *Entry) Fingerprint() string {
	call := Entry{Agent: e.Agent, Subagent: e.Subagent, Point: e.Point, Tool: e.Tool, Dir: e.Dir, Input: e.Input}
	// A call with no input, such as a question over HTTP, is only told from others by its needs.
	if e.Input == (Entry{}).Input {
		call.Needs = e.Needs
	}
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(call) // An entry always encodes.
	return hex.EncodeToString(hash.Sum(nil))
}
