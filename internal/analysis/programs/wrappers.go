package programs

import (
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/rawx"
)

var wrapperPrograms = []Program{
	{Names: "env", Options: "-i,--ignore-environment -u,--unset= -C,--chdir=dir -0,--null -v,--debug -S,--split-string=shell", traits: wrapper, then: env},
	{Names: "timeout gtimeout", Options: "-k,--kill-after= -s,--signal= -v,--verbose --foreground --preserve-status", Operands: "text command", traits: wrapper},
	{Names: "nice", Options: "-n,--adjustment=", Operands: "command", traits: wrapper | numeric},
	{Names: "ionice", Options: "-c,--class= -n,--classdata= -t", Operands: "command", traits: wrapper},
	{Names: "nohup setsid unbuffer chronic caffeinate", Options: "+fwdi --fork --wait", Operands: "command", traits: wrapper},
	{Names: "stdbuf", Options: "-i,--input= -o,--output= -e,--error=", Operands: "command", traits: wrapper},
	{Names: "taskset", Options: "-c,--cpu-list", Operands: "text command", traits: wrapper},
	{Names: "time", Options: "+pvlaq --verbose -f,--format= -o,--output=write", Operands: "command", traits: wrapper},
	{Names: "busybox toybox", Operands: "command", traits: wrapper},
	{Names: "strace ltrace", Options: "+fcCtTrvyq -e= -s= -o=write", Operands: "command", Needs: rawx.Action, traits: wrapper, then: func(r *run) {
		if output, _ := r.value("-o"); strings.HasPrefix(output.Text, "|") || strings.HasPrefix(output.Text, "!") {
			r.inline(output)
		}
	}},
	{Names: "sudo doas", Options: "+EHnSkbP --preserve-env=? --non-interactive -u,--user= -g,--group= -p,--prompt= -D,--chdir=dir -v!info -l!info -s,--shell!execute -i,--login!execute", traits: wrapper, then: env},
	{Names: "su runuser script", Options: "+lqefam -c,--command=shell", Operands: "maybe...", Needs: rawx.Execute},
	{Names: "chroot unshare nsenter setpriv bwrap firejail systemd-run at batch crontab parallel expect gdb lldb vi vim nvim ex ed emacs dc m4", Operands: "maybe...", Needs: rawx.Execute},
	{Names: "flock", Options: "+sxnuoeF -w,--timeout= -E= -c,--command=shell", Operands: "change command", traits: wrapper, then: func(r *run) {
		if len(r.operands) > 2 && among("-c --command", r.operands[1].Text) {
			r.shell(r.operands[2], Child{})
			r.operands = r.operands[:1]
		}
	}},
	{Names: "watch", Options: "-n,--interval= -d,--differences=? +tbegc -x,--exec", Operands: "command", traits: wrapper, then: func(r *run) {
		if !r.has("-x") {
			r.roles = handled
			r.shell(joinWords(r.operands), Child{})
		}
	}},
	{Names: "tmux screen", Operands: "maybe...", Needs: rawx.Action, then: multiplexer},
	{Names: "rtk", Options: "-v,--verbose -u,--ultra-compact", Operands: "maybe...", Needs: rawx.Action, traits: ordered, then: tokenProxy},
	{Names: "nix", Options: "-c,--command!last --expr=code", Operands: "maybe...", Needs: rawx.Action, Loads: "flake.nix", then: func(r *run) {
		if g, runs := r.last("-c"); runs {
			r.exec(Child{Args: r.Args[g.index+1:]})
		}
	}},
	{Names: "nix-shell", Options: "--run,--command=shell -E,--expr=code", Operands: "maybe...", Needs: rawx.Action, Loads: "shell.nix default.nix"},
	{Names: "xargs gxargs", Options: `-0,--null -r,--no-run-if-empty -t,--verbose -p,--interactive -x,--exit -o,--open-tty -n,--max-args= -L= -l,--max-lines=?
		-P,--max-procs= -s,--max-chars= -I= -i,--replace=? -d,--delimiter= -E= -a,--arg-file=read`, traits: wrapper, then: xargs},
	{Names: "sh bash dash zsh ksh ash mksh", Options: `+ceuxvflnaCs --login --noprofile --norc --verbose -o= -O= --rcfile,--init-file=script`, traits: wrapper, then: posixShell},
}

func joinWords(words []word) word {
	var texts, sources []string
	for _, w := range words {
		texts, sources = append(texts, w.Text), append(sources, w.Source)
	}
	return word{Text: strings.Join(texts, " "), Source: strings.Join(sources, " ")}
}

// env is env and sudo, which take NAME=VALUE words before a command.
func env(r *run) {
	child := Child{Args: r.operands}
	if r.Name == "env" {
		child.Unset = r.values("-u")
		if g, ok := r.last("-i"); ok {
			child.Clears = effects.Literal(g.source)
		}
	}
	if len(child.Args) > 0 && child.Args[0].Text == "-" {
		child.Clears, child.Args = child.Args[0], child.Args[1:]
	}
	for len(child.Args) > 0 && strings.Contains(child.Args[0].Text, "=") && !child.Args[0].Open() {
		child.Set, child.Args = append(child.Set, child.Args[0]), child.Args[1:]
	}
	// The words of -S are env's own arguments, so they may set and unset variables too.
	for _, line := range r.values("-S") {
		r.shell(line.With("env "+line.Text), Child{})
	}
	r.roles = handled
	r.exec(child)
}

// multiplexer needs execute unless it only looks, since its other commands type into a shell or start one.
func multiplexer(r *run) {
	looks := len(r.operands) > 0 && (strings.HasPrefix(r.operands[0].Text, "list-") || among("ls capture-pane has-session display-message kill-session", r.operands[0].Text))
	runsMore := func(w word) bool {
		return !w.Known() || strings.Contains(w.Text, "#(") || strings.HasSuffix(w.Text, ";")
	}
	if !looks || slices.ContainsFunc(r.Args, runsMore) {
		r.inline(r.Word)
	}
}

// tokenProxy is rtk, which runs a command and shortens what it prints.
func tokenProxy(r *run) {
	args := r.operands
	switch {
	case len(args) > 1 && among("test err summary", args[0].Text):
		r.shell(joinWords(args[1:]), Child{})
	case len(args) > 1 && args[0].Text == "proxy":
		r.exec(Child{Args: args[1:]})
	case len(args) > 0 && among("git gh ls grep rg find diff curl docker kubectl npm npx pnpm go cargo pytest", args[0].Text):
		r.exec(Child{Args: args})
	default:
		return
	}
	r.roles, r.output = handled, effects.Anything
}

func posixShell(r *run) {
	r.roles = handled
	child := Child{IsZsh: r.Name == "zsh"}
	for _, g := range r.options {
		switch {
		case g.is("-o") || g.is("-O"):
			child.Options = append(child.Options, g.value)
		case g.is("-f") && r.Name != "zsh" || g.is("-a") || g.is("-e"):
			child.Options = append(child.Options, effects.Literal(g.spellings[1:]))
		}
	}
	if len(r.operands) > 0 && r.operands[0].Text == "-" {
		r.operands = r.operands[1:]
	}
	switch {
	case len(r.operands) > 0 && strings.HasPrefix(r.operands[0].Text, "+"):
		r.inline(r.operands[0])
	case r.has("-n") && !r.has("-c"):
		r.roles = "read text..."
	case r.has("-c") && len(r.operands) > 0:
		if child.Args = r.operands[1:]; among("ksh mksh", r.Name) {
			r.inline(r.operands[0]) // Their differences from Bash are not followed.
		}
		r.shell(r.operands[0], child)
	case r.has("-s") || len(r.operands) == 0:
		// The commands of such a script can read the rest of it, so its text does not bound what runs.
		r.codeOnStdin()
		if effects.Known(r.Stdin.Text) {
			r.shell(r.Word.With(r.Stdin.Text), Child{Stdin: &Input{Text: effects.Anything}, IsZsh: child.IsZsh})
		}
	default:
		r.roles = "script maybe..."
	}
}
