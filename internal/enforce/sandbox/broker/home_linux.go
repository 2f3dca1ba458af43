package broker

import (
	"slices"
	"strings"

	"example.com/remit/internal/enforce/sandbox/plan"
)

// scratchHome is the folder that programs see as the home. It is zero if they see the real one.
type scratchHome struct {
	home plan.Mount
	// lastKept is the latest name that was found to lie in it, since one system call asks several times.
	lastKept string
}

func scratchHomeOf(p *plan.Plan) (s scratchHome) {
	if i := slices.IndexFunc(p.Mounts, func(m plan.Mount) bool { return m.Kind == plan.ScratchHome }); i >= 0 {
		s.home = p.Mounts[i]
	}
	return s
}

func (b *Broker) isInScratchHome(name string) bool {
	if rest, isBelow := strings.CutPrefix(name, b.home.Path); b.home.Path == "" || !isBelow || !strings.HasPrefix(rest, "/.") {
		return false
	}
	if name != b.lastKept && b.Plan.Enclosing(name).Kind == plan.ScratchHome && b.Files.KeepsInScratchHome(b.file(name)) {
		b.lastKept = name
	}
	return name == b.lastKept
}

// realName returns where the machine has what a program sees under a name.
func (b *Broker) realName(name string) string {
	if b.isInScratchHome(name) {
		return b.home.Text + name[len(b.home.Path):]
	}
	return name
}
