package broker

import (
	"strings"

	"example.com/remit/internal/enforce/sandbox/plan"
)

// scratchHome is the folder that programs see as the home. It is zero if they see the real one.
type scratchHome struct {
	// parts are its mounts, by the name that each has in the home: "" for its top, or that of a link such as "/.cache".
	parts map[string]plan.Mount
	// lastKept is the latest name that was found to lie in it, and lastReal its real name, since one system call asks several times.
	lastKept, lastReal string
}

func scratchHomeOf(p *plan.Plan) scratchHome { return scratchHome{parts: p.ScratchParts()} }

func (b *Broker) isInScratchHome(name string) bool {
	for inHome, part := range b.parts {
		rest, isBelow := strings.CutPrefix(name, part.Path+"/")
		if name == b.lastKept || !isBelow || inHome == "" && !strings.HasPrefix(rest, ".") || b.Plan.Enclosing(name).Path != part.Path {
			continue
		}
		if b.Files.KeepsInScratchHome(b.file(b.parts[""].Path + inHome + "/" + rest)) {
			b.lastKept, b.lastReal = name, part.Text+"/"+rest
		}
	}
	return name != "" && name == b.lastKept
}

// realName returns where the machine has what a program sees under a name.
func (b *Broker) realName(name string) string {
	if b.isInScratchHome(name) {
		return b.lastReal
	}
	return name
}
