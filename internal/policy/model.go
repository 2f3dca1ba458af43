package policy

import (
	"slices"

	"example.com/remit/rawx"
)

// Server is a port of a host.
type Server struct {
	Host string
	Port uint16
}

// Model is where a client that runs in the sandbox reaches its model. It needs no grant for that, and `never` binds it.
type Model []Server

// Covers reports whether a need is on the model. The person's own logins are not lent there.
func (m Model) Covers(need AccessNeed) bool {
	return need.Resource.Kind == rawx.Host && !need.Login && slices.Contains(m, Server{need.Resource.Name, need.Port})
}

// AsLogged returns needs with those on the model marked, so that they need no grant when they are decided again.
func (m Model) AsLogged(needs []Need) []Need {
	needs = slices.Clone(needs)
	for i, need := range needs {
		if access, isAccess := need.(AccessNeed); isAccess && m.Covers(access) {
			access.Suspected, access.Note = true, "the client's model"
			needs[i] = access
		}
	}
	return needs
}
