package governor

import (
	"os"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/state/credentials"
)

// knownIn returns the credentials that a request's input holds, of all that Remit knows, for the log to leave out.
func (g *Governor) knownIn(p *policy.Policy, request Request) (found []string) {
	if len(request.Calls) == 0 {
		return nil
	}
	call := request.Calls[0]
	input := strings.Join([]string{call.Input.Command, call.Input.Pattern, call.Input.URL, call.Input.Query}, "\n")
	// Learning them reads files, which most calls are spared.
	if !secret.MayHoldCredential(input) {
		return nil
	}
	sources := credentials.Sources{Home: g.home, Policy: p, Session: request.Session, Dir: call.Dir, Env: os.Environ()}
	committed, _ := sources.Histories().Load() // The masking of output tells of a history that cannot be read.
	for _, known := range slices.Concat(sources.InCall(), sources.InFiles(), committed) {
		if known.Before == "" && strings.Contains(input, known.Value) {
			found = append(found, known.Value)
		}
	}
	return found
}
