package programs

import (
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
)

// gitLosses records what a subcommand throws away that its needs do not name: changes to tracked files, or history.
func gitLosses(r *run) {
	if len(r.command.Subcommand) == 0 {
		return
	}
	// The rarer subcommands' options are not described, so these go by the words. Git takes any unique start of an option.
	says := func(options ...string) bool {
		return slices.ContainsFunc(r.Args[r.subcommandIndex:], func(w word) bool {
			given, _, _ := strings.Cut(w.Text, "=")
			return slices.ContainsFunc(options, func(option string) bool {
				if strings.HasPrefix(given, "--") {
					return len(given) > len("--") && strings.HasPrefix(option, given)
				}
				return len(option) == len("-f") && strings.HasPrefix(given, "-") && strings.Contains(given, option[1:])
			})
		})
	}
	resets := func(specs ...word) { r.pathspecs(specs, effects.Reset, policy.Tree{Git: policy.Tracked}) }
	everything, losesHistory := r.fromTop(r.Word, "."), false
	switch subcommand := r.command.Subcommand[0]; subcommand {
	case "reset":
		if says("--hard") {
			resets(everything)
		}
	case "checkout", "switch", "restore":
		var specs []word
		for i, operand := range r.operands {
			if subcommand == "restore" || subcommand == "checkout" && (!r.isRevision(i) || strings.HasPrefix(operand.Text, ":")) {
				specs = append(specs, operand)
			}
		}
		if len(specs) > 0 && (!r.surely("--staged") || r.has("--worktree")) {
			resets(specs...)
		} else if r.has("-f") {
			resets(everything)
		}
	case "rm":
		if r.has("-f") && !r.surely("--cached", "-n") {
			resets(r.operands...)
		}
	case "read-tree":
		if says("-u") && says("--reset") {
			resets(everything)
		}
	case "checkout-index":
		if says("-f", "--force") && !says("--prefix", "--temp") {
			resets(everything)
		}
	case "reflog":
		losesHistory = len(r.operands) > 0 && among("expire delete drop", r.operands[0].Text) && !says("-n", "--dry-run")
	case "gc", "maintenance":
		isSet := slices.ContainsFunc(r.Args[:r.subcommandIndex], func(w word) bool { return strings.Contains(strings.ToLower(w.Text), "expire") })
		losesHistory = isSet || slices.ContainsFunc(r.Args, func(w word) bool {
			option, date, _ := strings.Cut(w.Text, "=")
			return strings.HasPrefix(option, "--pr") && date != "" && date != "never"
		})
	case "prune":
		losesHistory = !says("-n", "--dry-run")
	case "repack":
		losesHistory = says("-a") && says("-d") && !says("-k", "--keep-unreachable", "--cruft")
	case "update-ref":
		losesHistory = says("-d", "--stdin")
	case "filter-repo":
		losesHistory = !says("--analyze", "--dry-run")
	}
	if losesHistory {
		r.loses = "history"
	}
}
