package policy

import (
	"slices"

	"example.com/remit/internal/git"
	"example.com/remit/rawx"
)

// Place says where a shell call runs, for a policy that has a sandbox.
type Place string

// The two places.
const (
	Confined   Place = "confined"
	Unconfined Place = "unconfined"
)

// Confinement is the answer to where a call runs. It is zero where no sandbox is asked for.
type Confinement struct {
	Sandbox Place `json:"sandbox,omitempty"`
	// HeldBack is a command that would have run unconfined, had it been alone in its call.
	HeldBack string `json:"heldBack,omitempty"`
	// Obstacle is what the call does that holds it back, such as "also runs `tail`".
	Obstacle string `json:"obstacle,omitempty"`

	// from is the position of the first layer that confines the call.
	from int
}

// InSandbox is the confinement of a call that is in the sandbox whatever the policy says.
func InSandbox() Confinement { return Confinement{Sandbox: Confined} }

// holdsFor reports whether a layer takes the call for confined. One above the first that confines
// it does not, or a subagent or a fleet could switch on that layer's `when: sandboxed` grants.
func (c Confinement) holdsFor(layer int) bool { return c.Sandbox == Confined && layer >= c.from }

// WantsSandbox reports whether commands are to run confined. It is false in observe mode, which is to change nothing.
func (o *Outline) WantsSandbox() bool { return o.Confine(nil, Circumstances{}).Sandbox != "" }

// Confine says where a shell call with these needs runs, at an enforcement point that has a sandbox to offer.
func (o *Outline) Confine(needs []Need, circumstances Circumstances) (confinement Confinement) {
	for i := range o.layers {
		next := sandboxRules{o.layers[:i+1], circumstances}.confine(needs)
		if next.from = i; confinement.Sandbox == Confined {
			next.from = confinement.from
		}
		confinement = next
	}
	if confinement.Sandbox != Confined {
		confinement.from = 0
	}
	return confinement
}

// sandboxRules are the `sandbox` and `unconfined` keys of some layers.
type sandboxRules struct {
	layers        []layer
	circumstances Circumstances
}

func (r sandboxRules) wantsSandbox(l layer) bool {
	return l.Sandbox && l.modeIn(r.circumstances) != Observe
}

// confine lets a call out only if every program in it may leave, so that none carries another out with it.
func (r sandboxRules) confine(needs []Need) Confinement {
	if !slices.ContainsFunc(r.layers, r.wantsSandbox) {
		return Confinement{}
	}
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
