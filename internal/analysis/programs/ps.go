package programs

import (
	"strings"

	"example.com/remit/internal/analysis/effects"
)

// ps prints other processes' environments when it is given e among options in BSD's style, or -E on macOS.
func ps(r *run) {
	for i := 0; i < len(r.Args); i++ {
		arg := r.Args[i]
		if arg.Open() {
			r.unknowablePath(arg, "it could be any option")
		}
		letters, hasDash := strings.CutPrefix(arg.Text, "-")
		takesValue := "CGgOopqstUu"
		// With an x among them, Linux takes the options for BSD's despite the dash.
		isBSDStyle := !hasDash || strings.Contains(letters, "x") && !r.IsBSD
		if isBSDStyle {
			takesValue = "CkOopqtU"
		}
		if strings.HasPrefix(letters, "-") {
			if among("--sort --format --pid --ppid --user --User --group --Group --tty --cols --width", arg.Text) {
				i++
			}
			continue
		}
		if end := strings.IndexAny(letters, takesValue); end >= 0 {
			if end == len(letters)-1 && i+1 < len(r.Args) && !strings.HasPrefix(r.Args[i+1].Text, "-") {
				i++
			}
			letters = letters[:end]
		}
		if isBSDStyle && strings.Contains(letters, "e") || hasDash && strings.Contains(letters, "E") {
			r.touch(arg.With("/proc/1/environ"), effects.Read)
		}
	}
	for _, arg := range r.Args {
		if strings.Contains(arg.Text, "environ") { // It is also the name of a column.
			r.touch(arg.With("/proc/1/environ"), effects.Read)
		}
	}
}
