package policy

// Place says where a shell call runs, for a policy that has a sandbox.
type Place string

const (
	// Confined is Remit's sandbox.
	Confined Place = "confined"
	// Unconfined is outside it, for one program that a confined call runs and the policy lets out.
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
	// ClientHolds is set if the call is [ByClient] unless Remit's sandbox takes it.
	ClientHolds bool
}

// Confinement is the answer to where a call runs. It is zero where no sandbox is asked for.
type Confinement struct {
	Sandbox Place `json:"sandbox,omitempty"`
	// HasStubs is set if, in Remit's sandbox, some command of the call gets the user's keys.
	HasStubs bool `json:"-"`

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
		next := sandboxRules{o.layers[:i+1], circumstances}.confine()
		if next.from = i; confinement.Sandbox.IsSandboxed() {
			next.from = confinement.from
		}
		confinement = next
	}
	if !confinement.Sandbox.IsSandboxed() {
		confinement.from = 0
	}
	confinement.HasStubs = o.UnconfinedAmong(needs) != nil
	return confinement
}

// sandboxRules are the `sandbox` keys of some layers.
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
func (r sandboxRules) confine() Confinement {
	switch mode, offer := r.mode(), r.circumstances.Offer; {
	case mode == NoSandbox:
		return Confinement{}
	case mode == OwnSandbox, offer.Obstacle == "" && !offer.Unsupported:
		return Confinement{Sandbox: Confined, barred: offer.Obstacle}
	case offer.ClientHolds:
		return Confinement{Sandbox: ByClient}
	default:
		return Confinement{Sandbox: Unsandboxed}
	}
}
