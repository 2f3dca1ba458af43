package plan

import (
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/rawx"
)

// linksSuffix ends the name of the folder, beside a scratch home, that keeps what is written through the home's links.
const linksSuffix = ".links/"

// addScratchLinks extends the scratch home to where its hidden links lead, as ~/.cache may to another disk.
func (p *Plan) addScratchLinks(home string, projects []string) {
	top := p.Enclosing(path.Join("/", home))
	for _, link := range slices.Clone(p.Mounts) {
		if top.Kind != ScratchHome || link.Kind != Link || !strings.HasPrefix(link.Path, home+"/.") || p.Enclosing(path.Dir(link.Path)) != top {
			continue
		}
		target := link.Text
		isWide := slices.ContainsFunc(append(slices.Clip(projects), home), func(folder string) bool { return fspath.Within(target, folder) })
		info, err := os.Lstat(target)
		if enclosing := p.Enclosing(target); err == nil && info.IsDir() && !isWide && enclosing.Path != target && enclosing.IsMadeUp() && !p.holdsWriteOnly(target) {
			p.put(Mount{Path: target, Kind: ScratchHome, Access: rawx.Read, Text: top.Text + linksSuffix + url.PathEscape(link.Path[len(home):])})
		}
	}
}

// ScratchParts returns the mounts of the scratch home, by the name that each has in it: "" for its top, or that of a link.
func (p *Plan) ScratchParts() map[string]Mount {
	parts := map[string]Mount{}
	for _, mount := range p.Mounts {
		if mount.Kind != ScratchHome {
			continue
		}
		inHome := ""
		if folder, base := path.Split(mount.Text); strings.HasSuffix(folder, linksSuffix) {
			inHome, _ = url.PathUnescape(base) // It was escaped above.
		}
		parts[inHome] = mount
	}
	return parts
}
