package launcher

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/client"
	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/client/sandboxing"
	"example.com/remit/internal/enforce/launcher/prefix"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/binding"
)

// Site is a client in a project.
type Site struct {
	Client        *adapter.Client
	Home, Project string
}

// UnsupportedFile exists while Remit's sandbox was last found not to start on this machine. A probe is too slow for each call.
func UnsupportedFile(home string) string { return filepath.Join(home, "sandbox-unsupported") }

// UnbrokeredFile exists while it was last found to start with no broker.
func UnbrokeredFile(home string) string { return filepath.Join(home, "sandbox-unbrokered") }

// OwnOffer is the offer for a call that no sandbox of the client's holds.
func OwnOffer(home string) policy.Offer {
	exists := func(name string) bool { return unix.Access(name, unix.F_OK) == nil }
	return policy.Offer{Unsupported: runtime.GOOS != "linux" || exists(UnsupportedFile(home)), Unbrokered: exists(UnbrokeredFile(home))}
}

// OfferSandbox tells a shell call's request which sandbox can hold it, and returns where the client's own leaves it.
// IsLaunched says whether the call will pass the launcher.
func (s Site) OfferSandbox(request *governor.Request, call *protocol.Event, isLaunched bool) sandboxing.Position {
	request.CanConfine, request.Offer = true, OwnOffer(s.Home)
	if s.Client.Sandbox == nil {
		return sandboxing.Off
	}
	s.Project = cmp.Or(s.Project, call.Dir)
	state := s.Client.Sandbox.Inspect(s.Project, call)
	request.Offer.Obstacle = s.Obstacle(state)
	request.Offer.Unsupported = request.Offer.Unsupported || state.Position == sandboxing.Unknown
	// A flag can switch off a sandbox that the files switch on. Where there is a launcher, it finds that out and judges the call again.
	if state.Position == sandboxing.Inside && (isLaunched || s.Client.Protocol.Prefix == nil) {
		request.ClientHolds = func(p *policy.Policy) bool { return len(s.Wanted(p, call.Dir).Missing(state)) == 0 }
	}
	return state.Position
}

// Obstacle returns why Remit's sandbox cannot hold a call under the client, or "".
func (s Site) Obstacle(state sandboxing.State) string {
	switch {
	case state.Position == sandboxing.Inside || state.Position == sandboxing.Unsure:
		return "Remit's sandbox cannot start inside " + s.Client.Title + "'s own: set `sandbox: auto` in the policy, or switch that one off"
	case state.Rival != "":
		return state.Rival + " could replace the command that starts Remit's sandbox: remove it, or set `sandbox: auto` and use " +
			s.Client.Title + "'s own sandbox"
	}
	return ""
}

// Wanted returns what the client's sandbox is to be told for work in a folder of the project or of one of its worktrees.
func (s Site) Wanted(p *policy.Policy, dir string) sandboxing.Wanted {
	project := ""
	for _, candidate := range p.Projects() {
		if fspath.Within(candidate, dir) && len(candidate) > len(project) {
			project = candidate
		}
	}
	return s.Client.Sandbox.Want(p, cmp.Or(project, s.Project), sandboxing.Machine{
		UserHome: os.Getenv("HOME"), Launchers: filepath.Dir(prefix.Path(s.Home, s.Client.Name)), ClientFolders: client.Folders(),
	})
}

// isInClientSandbox reports whether the client has started the launcher inside its own sandbox, where it can neither judge nor log.
// A project's settings could set the variable, so it is not taken alone.
func (l *launch) isInClientSandbox() bool {
	box := l.client.Sandbox
	return box != nil && box.Variable != "" && l.getenv(box.Variable) != "" && unix.Access(binding.Path(l.home), unix.W_OK) != nil
}
