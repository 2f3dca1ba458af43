package policy

import (
	"slices"

	"example.com/remit/internal/git"
	"example.com/remit/rawx"
)

// Place says where a shell call runs, for a policy that has a sandbox.
type Place string

const (
	// Confined is Remit's sandbox.
	Confined Place = "confined"
	// Unconfined is outside it, for a command that the policy lets out.
	Unconfined Place = "unconfined"
	// ByClient is the client's own sandbox, with settings that express `never` and protected config.
	ByClient Place = "client"
	// Unsandboxed is where `sandbox: auto` found none that is known to hold the call.
	Unsandboxed Place = "none"
)

// IsSandboxed reports whether `when: sandboxed` applies in a place.
func (p Place) IsSandboxed() bool { return p == Confined || p == ByClient }

// Offer is what an enforcement point knows of the sandboxes for one call. The zero value offers Remit's own.
type Offer struct {
	// Unsupported is set if Remit's sandbox is not expected to start.
	// `sandbox: true` tries it all the same, and the call fails if it cannot start.
	Unsupported bool
	// Unbrokered is set if Remit's sandbox has no broker here.
	Unbrokered bool
	// Obstacle, if set, is why the client keeps Remit's sandbox from holding the call, and what would mend that.
	Obstacle string
	// MayLeave is set if, despite Obstacle, Remit can start the programs of an unconfined call.
	MayLeave bool
	// ClientHolds is set if the call is [ByClient] unless Remit's sandbox takes it.
	ClientHolds bool
}

// Confinement is the answer to where a call runs. It is zero where no sandbox is asked for.
type Confinement struct {
	Sandbox Place `json:"sandbox,omitempty"`
	// HasStubs is set for a confined call in which some command gets the user's keys.
	HasStubs bool `json:"-"`
	// HeldBack is a command that would have run unconfined, had it been alone in its call.
	HeldBack string `json:"heldBack,omitempty"`
	// Obstacle is what the call does that holds it back, such as "also runs `tail`".
	Obstacle string `json:"obstacle,omitempty"`

	// from is the position of the first layer that confines the call.
	from int
	// barred is why a call that must run in Remit's sandbox cannot.
	barred string
}

// InSandbox is the confinement of a call that is in the sandbox whatever the policy says.
func InSandbox() Confinement { return Confinement{Sandbox: Confined} }

// holdsFor reports whether a layer takes the call for confined. One above the first that confines
// it does not, or a subagent or a fleet could switch on that layer's `when: sandboxed` grants.
func (c Confinement) holdsFor(layer int) bool { return c.Sandbox.IsSandboxed() && layer >= c.from }

// SandboxMode returns the mode that holds for the caller. It is none in observe mode, which is to change nothing.
func (o *Outline) SandboxMode() SandboxMode { return sandboxRules{layers: o.layers}.mode() }

// Confine says where a shell call with these needs runs, at an enforcement point that has a sandbox to offer.
func (o *Outline) Confine(needs []Need, circumstances Circumstances) (confinement Confinement) {
	for i := range o.layers {
		next := sandboxRules{o.layers[:i+1], circumstances}.confine(needs)
		if next.from = i; confinement.Sandbox.IsSandboxed() {
			next.from = confinement.from
		}
		confinement = next
	}
	if !confinement.Sandbox.IsSandboxed() {
		confinement.from = 0
	}
	confinement.HasStubs = confinement.Sandbox == Confined && o.UnconfinedAmong(needs) != nil
	return confinement
}

// sandboxRules are the `sandbox` and `unconfined` keys of some layers.
type sandboxRules struct {
	layers        []layer
	circumstances Circumstances
}

func (r sandboxRules) wantsSandbox(l layer) bool {
	return l.Sandbox != NoSandbox && l.modeIn(r.circumstances) != Observe
}

// mode returns the strictest that a layer asks for.
func (r sandboxRules) mode() (mode SandboxMode) {
	for _, l := range r.layers {
		if r.wantsSandbox(l) {
			mode = max(mode, l.Sandbox)
		}
	}
	return mode
}

// confine chooses among the sandboxes on offer.
func (r sandboxRules) confine(needs []Need) Confinement {
	mode, offer := r.mode(), r.circumstances.Offer
	if mode == NoSandbox {
		return Confinement{}
	}
	own := r.confineInOwn(needs)
	isBarred := offer.Obstacle != "" && (own.Sandbox == Confined || !offer.MayLeave)
	switch {
	case mode == OwnSandbox && isBarred:
		return Confinement{Sandbox: own.Sandbox, barred: offer.Obstacle}
	case mode == OwnSandbox, !isBarred && !offer.Unsupported:
		return own
	case offer.ClientHolds:
		return Confinement{Sandbox: ByClient}
	default:
		return Confinement{Sandbox: Unsandboxed}
	}
}

// confineInOwn lets a call out only if every program in it may leave, so that none carries another out with it.
func (r sandboxRules) confineInOwn(needs []Need) Confinement {
	commands := Only[CommandNeed](needs)
	first := slices.IndexFunc(commands, func(need CommandNeed) bool { return r.letsOut(need.Command) })
	if first < 0 {
		return Confinement{Sandbox: Confined}
	}
	for _, need := range needs {
		if obstacle := r.obstacle(need); obstacle != "" {
			return Confinement{Sandbox: Confined, HeldBack: commands[first].Command.String(), Obstacle: obstacle}
		}
	}
	return Confinement{Sandbox: Unconfined}
}

// obstacle returns what a need does that keeps its call in the sandbox, or "".
func (r sandboxRules) obstacle(need Need) string {
	switch need := need.(type) {
	case AccessNeed:
		if need.Capabilities.Contains(rawx.Execute) {
			return "needs execute for `" + need.Word + "`"
		}
	case CommandNeed:
		switch {
		case !need.isBareCat() && !r.letsOut(need.Command):
			return "also runs `" + need.Command.String() + "`"
		case need.ByPath:
			return "names `" + need.Program + "` by its path"
		case need.Variable != "":
			return "sets " + need.Variable
		}
	}
	return ""
}

// letsOut reports whether each layer that has a say lists a command as unconfined.
func (r sandboxRules) letsOut(command Command) bool {
	// Remit's own commands need its home, which no sandbox shows. They govern themselves.
	if command.Program == "remit" {
		return !command.Open && !slices.ContainsFunc(slices.Concat(command.Subcommand, command.Operands), func(word string) bool {
			return word == "run" || word == "mcp"
		})
	}
	// A rule that lets something out must match for sure.
	command.Open = false
	return !slices.ContainsFunc(r.layers, func(l layer) bool {
		// Only the sandbox holds a checkout to a layer's rules on paths, so one with no sandbox of its own has a say there too.
		hasSay := r.wantsSandbox(l) || command.checksOut() && !l.Held.IsSuperadmin()
		return hasSay && !slices.ContainsFunc(l.Unconfined, command.Matches)
	})
}

// isBareCat is the cat of "$(cat <<'EOF' …)", which is how agents spell a long text.
func (c Command) isBareCat() bool {
	return c.Program == "cat" && len(c.Operands)+len(c.Options) == 0 && !c.Open
}

// checksOut reports whether a command writes files that none of its needs name.
// A pull leaves that to another run of git, which is asked about by itself.
func (c Command) checksOut() bool {
	return c.Program == "git" && len(c.Subcommand) > 0 && c.Subcommand[0] != "pull" && slices.Contains(git.CheckingOut(), c.Subcommand[0])
}
