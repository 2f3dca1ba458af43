package programs

import (
	"os"
	"path"
	"strconv"
	"strings"

	"example.com/remit/internal/analysis/effects"
)

// applyPatch records the files that a patch changes. It is in file, or else on
// standard input. Strip is the value of -p, or "" for base names only.
func (r *run) applyPatch(file word, strip string, dryRun bool) {
	text := r.Stdin.Text
	if file.Text == "" || file.Text == "-" {
		file = r.Stdin.File
	}
	if file.Text != "" {
		text = r.content(file)
	}
	levels, err := strconv.Atoi(strip)
	if !effects.Known(text) || strip != "" && err != nil || strings.Contains(text, " mode 120000") {
		r.unknowablePath(r.Word, "the files that the patch changes cannot be known")
		return
	}
	access := effects.Edit
	if dryRun {
		access = effects.Read
	}
	for line := range strings.Lines(text) {
		for _, name := range patchedNames(strings.TrimRight(strings.TrimLeft(line, " \tX"), "\r\n")) {
			if unquoted, err := strconv.Unquote(name); err == nil {
				name = unquoted
			}
			parts := strings.Split(name, "/")
			switch {
			case name == os.DevNull:
				continue
			case strip == "":
				name = path.Base(name)
			case !strings.HasPrefix(line, "rename ") && !strings.HasPrefix(line, "copy "):
				name = strings.Join(parts[min(max(levels, 0), len(parts)-1):], "/")
			}
			r.touch(effects.Literal(name), access)
		}
	}
}

// patchedNames returns the file names in a line of a patch's headers.
func patchedNames(line string) []string {
	if names, ok := strings.CutPrefix(line, "diff --git "); ok {
		return strings.Fields(names)
	}
	for _, header := range [...]string{"--- ", "+++ ", "*** ", "Index: ", "rename from ", "rename to ", "copy from ", "copy to "} {
		if name, ok := strings.CutPrefix(line, header); ok {
			name, _, _ = strings.Cut(strings.TrimSpace(name), "\t")
			first, _, _ := strings.Cut(name, " ")
			return []string{name, first}
		}
	}
	return nil
}

func patch(r *run) {
	if len(r.operands) > 0 {
		return
	}
	file, _ := r.value("-i")
	strip, _ := r.value("-p")
	r.applyPatch(file, strip.Text, r.has("--dry-run"))
}
