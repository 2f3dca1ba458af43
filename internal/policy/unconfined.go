package policy

import (
	"slices"
	"strings"

	"example.com/remit/internal/git"
)

// UnconfinedAmong returns the commands of a confined call that get the user's keys.
func (o *Outline) UnconfinedAmong(needs []Need) (commands []Command) {
	for _, need := range Only[CommandNeed](needs) {
		if !need.ByPath && need.usesKeys() && o.ListsUnconfined(need.Command) {
			commands = append(commands, need.Command)
		}
	}
	return commands
}

// ListsUnconfined reports whether some layer asks for a sandbox, and each that does lists a command under `unconfined`.
// Remit's harmless commands count as listed, since they need its home, which no sandbox shows. No rule lists its others.
func (o *Outline) ListsUnconfined(command Command) bool {
	rules, isListed := sandboxRules{o.layers, Circumstances{AsIfEnforcing: true}}, false
	// A rule that lets something out must match for sure.
	command.Open = false
	for _, l := range o.layers {
		if !rules.wantsSandbox(l) {
			continue
		}
		if isListed = slices.ContainsFunc(l.Unconfined, command.Matches); command.Program == "remit" {
			isListed = command.isHarmlessRemit()
		}
		if !isListed {
			return false
		}
	}
	return isListed
}

// isHarmlessRemit reports whether one of Remit's own commands changes nothing, and reads no file that it is given.
func (c Command) isHarmlessRemit() bool {
	words := strings.Join(slices.Concat(c.Subcommand, c.Operands), " ") + " "
	namesFile := slices.Contains(c.Options, "--policy") || slices.Contains(c.Options, "--home")
	return !namesFile && (words == " " || slices.ContainsFunc([]string{
		"help", "explain", "check", "schema", "agents list", "agents show", "grants list", "permissions list", "permissions check",
		"audit list", "audit tail", "audit verify", "fleet status", "daemon status", "triggers list",
	}, func(start string) bool { return strings.HasPrefix(words, start+" ") }))
}

// usesKeys is false for a git that contacts no remote.
func (c Command) usesKeys() bool {
	return c.Program != "git" || slices.Contains(git.ContactingRemotes(), c.GitSubcommand())
}

// GitSubcommand returns the first word of git's subcommand, or "". Git LFS counts as one, though it is another program.
func (c Command) GitSubcommand() string {
	switch {
	case len(c.Subcommand) > 0:
		return c.Subcommand[0]
	case slices.Contains(c.Operands, "lfs"):
		return "lfs"
	}
	return ""
}

// RunsOutside reports whether an unconfined command leaves the sandbox. Git and gh need not, as the proxy adds their login.
func (c Command) RunsOutside() bool { return c.Program != "git" && c.Program != "gh" }

// Fits reports whether a command that is running could be one that a call's text has, in which some words may be unknown or cut short.
func (c Command) Fits(written Command) bool {
	isVague := func(word string) bool { return strings.Contains(word, "…") }
	if !written.Open && !slices.ContainsFunc(written.Operands, isVague) {
		return c.equals(written)
	}
	known := slices.DeleteFunc(slices.Clone(written.Operands), isVague)
	for _, word := range slices.Concat(c.Subcommand[min(len(written.Subcommand), len(c.Subcommand)):], c.Operands) {
		if len(known) > 0 && word == known[0] {
			known = known[1:]
		}
	}
	lacks := func(options []string) func(string) bool {
		return func(option string) bool { return !isVague(option) && !slices.Contains(options, option) }
	}
	return c.Program == written.Program && len(known) == 0 &&
		len(c.Subcommand) >= len(written.Subcommand) && slices.Equal(c.Subcommand[:len(written.Subcommand)], written.Subcommand) &&
		!slices.ContainsFunc(written.Options, lacks(c.Options)) && (written.Open || !slices.ContainsFunc(c.Options, lacks(written.Options)))
}

// LetsOut reports whether a command of a confined call runs outside the sandbox.
func (o *Outline) LetsOut(command Command) bool {
	return !command.ByPath && command.RunsOutside() && o.ListsUnconfined(command)
}

// For returns the circumstances in which one need of a call is judged.
func (c Circumstances) For(need AccessNeed) Circumstances {
	if need.Outside && c.Confinement.Sandbox == Confined {
		c.Confinement, c.Unbrokered = Confinement{Sandbox: Unconfined}, true
	}
	return c
}

// forOwnSandbox returns a rule of `unconfined` as rules for a client's own sandbox, which lets a
// command out whole. So `git` stands only for the subcommands that need a login.
func forOwnSandbox(rule string) (rules []string) {
	if rule != "git" {
		return []string{rule}
	}
	for _, subcommand := range git.ContactingRemotes() {
		rules = append(rules, "git "+subcommand)
	}
	return rules
}
