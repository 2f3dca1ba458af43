package plan

import (
	"path"
	"slices"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/toolchain"
	"example.com/remit/rawx"
)

// addRedacted shows the settings that hold a credential without it, unless a grant shows the real file or a rule on secrets decides.
func (p *Plan) addRedacted(s *search) {
	for _, file := range s.options.Redacted {
		if s.access(file.Path) == 0 && s.policy.SecrecyOf(rawx.Resource{Kind: rawx.Path, Name: file.Path}) == policy.NotSecret {
			mount := Mount{Path: file.Path, Kind: Overlay, Access: rawx.Read, Text: file.Text}
			if file.IsProgram {
				mount.Mode = 0o555
			}
			p.put(mount)
		}
	}
}

// addScratchCaches stands in for the scratch home where no broker can tell a cache from a setting: it gives only the usual folders of caches.
func (p *Plan) addScratchCaches(home, scratchHome string) {
	if scratchHome == "" || !path.IsAbs(home) {
		return
	}
	for _, name := range toolchain.CacheFolders() {
		folder := path.Join(home, name)
		if enclosing := p.Enclosing(folder); enclosing.Path != folder && enclosing.IsMadeUp() && !p.holdsWriteOnly(folder) && !p.hasLinkAbove(folder) {
			p.put(Mount{Path: folder, Kind: ScratchHome, Access: rawx.Read | rawx.Write, Text: path.Join(scratchHome, name)})
		}
	}
}

func (p *Plan) hasLinkAbove(name string) bool {
	return p.anyAbove(name, func(above Mount) bool { return above.Kind == Link })
}

// WithFiles returns the plan with some read-only files of Remit's making, by their paths.
func (p *Plan) WithFiles(files map[string]string) *Plan {
	changed := *p
	changed.Mounts = slices.Clone(p.Mounts)
	for name, content := range files {
		changed.put(Mount{Path: name, Kind: Overlay, Text: content})
	}
	return &changed
}

// WithScratchFile returns the plan with a writable file in a folder of its own, unless a real folder is shown there.
func (p *Plan) WithScratchFile(name, content string) *Plan {
	folder := path.Dir(name)
	if !p.Enclosing(folder).IsMadeUp() {
		return p
	}
	changed := *p
	changed.Mounts = slices.Clone(p.Mounts)
	changed.put(Mount{Path: folder, Kind: PrivateTemp, Access: rawx.Read | rawx.Write, OnlyFile: path.Base(name), Text: content})
	return &changed
}

// WithOverlays returns the plan with other content in those of some files that it shows.
func (p *Plan) WithOverlays(files []toolchain.Fact) *Plan {
	changed := *p
	changed.Mounts = slices.Clone(p.Mounts)
	for _, file := range files {
		if enclosing := p.Enclosing(file.Path); enclosing.Access == rawx.Read && (enclosing.Kind == Bind || enclosing.Kind == Overlay) {
			changed.put(Mount{Path: file.Path, Kind: Overlay, Text: file.Text})
		}
	}
	return &changed
}
