package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// overBase returns the layer of the user's own file, and the agent's definition to follow it. Both have all that
// either grants, and the stricter mode. Each keeps its own restrictions, so an exception binds only its own file.
func overBase(own Definition) (layer, Definition) {
	base := *own.Base
	grants, env := slices.Concat(own.Grants, base.Grants), slices.Concat(own.Env, base.Env)
	mode, sandbox := stricter(own.Mode, base.Mode), max(own.Sandbox, base.Sandbox)
	// A program outside the sandbox could read what the user forbids.
	if base.Sandbox == NoSandbox {
		base.Unconfined = own.Unconfined
	}
	own.Unconfined = base.Unconfined
	own.Secrets.Reveal = slices.Concat(own.Secrets.Reveal, base.Secrets.Reveal)
	own.Secrets.Send = slices.Concat(own.Secrets.Send, base.Secrets.Send)
	for _, d := range []*Definition{&base, &own} {
		d.Grants, d.Env, d.Mode, d.Sandbox = grants, env, mode, sandbox
	}
	l := newLayer(base, nil)
	l.isBase = true
	return l, own
}

func stricter(a, b Mode) Mode {
	order := []Mode{Observe, Ask, Enforce}
	return order[max(slices.Index(order, cmp.Or(a, Enforce)), slices.Index(order, cmp.Or(b, Enforce)))]
}

// notRepeated returns the objections that none of some later ones repeats.
func notRepeated(earlier, later []Objection) []Objection {
	return slices.DeleteFunc(earlier, func(o Objection) bool {
		return slices.ContainsFunc(later, func(again Objection) bool {
			return again.layer == o.layer+1 && again.Need == o.Need && again.Ground == o.Ground && again.Message == o.Message
		})
	})
}

// Whole returns the rules of [Outline.Definition] together with those of the user's own file, to show. It leaves out what that file overrules.
func (d Definition) Whole() Rules {
	if d.Base == nil {
		return d.Rules
	}
	more := d.Base.Rules
	more.Grants, more.Secrets.Reveal, more.Secrets.Send = nil, nil, nil // The layer has those already.
	whole := d.With(more)
	whole.Secrets.Reveal = slices.DeleteFunc(whole.Secrets.Reveal, d.isKeptSecret)
	whole.Secrets.Send = slices.DeleteFunc(whole.Secrets.Send, d.isKeptBack)
	return whole
}

func (d Definition) isKeptIn(rule string) bool {
	return d.Base.Sandbox != NoSandbox && !slices.ContainsFunc(d.Base.Unconfined, func(listed string) bool {
		return strings.HasPrefix(rule+" ", listed+" ")
	})
}

func (d Definition) isKeptSecret(key string) bool {
	return len(d.Base.Secrets.Files) > 0 && !slices.ContainsFunc(d.Base.Secrets.Reveal, func(pattern string) bool { return wordMatches(pattern, key) })
}

func (d Definition) isKeptBack(send Send) bool {
	return len(d.Base.Secrets.Files) > 0 && slices.ContainsFunc(send.To, func(host string) bool {
		return !slices.ContainsFunc(d.Base.Secrets.Send, func(listed Send) bool { return listed.Name == send.Name && slices.Contains(listed.To, host) })
	})
}

// Overruled describes each thing in the agent's file that the user's own file keeps from having its full effect.
func (o *Outline) Overruled() (notes []string) {
	own := o.Definition()
	if own.Base == nil {
		return nil
	}
	written := own.Stored[0]
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(own.Mode != cmp.Or(written.Mode, Enforce), "mode: %s gives way to mode: %s", written.Mode, own.Mode)
	note(own.Sandbox != written.Sandbox, "sandbox: %s gives way to sandbox: %s", written.Sandbox, own.Sandbox)
	for _, pattern := range written.Never.Except {
		note(len(own.Base.Never.Paths)+len(own.Base.Secrets.Files) > 0, "never.except: %s lifts only what this file lists", pattern)
	}
	for _, rule := range written.Unconfined {
		note(own.isKeptIn(rule), "unconfined: %s stays in the sandbox", rule)
	}
	for _, key := range written.Secrets.Reveal {
		note(own.isKeptSecret(key), "secrets.reveal: %s stays hidden", key)
	}
	for _, send := range written.Secrets.Send {
		note(own.isKeptBack(send), "secrets.send: %s goes only to the hosts that both files name", send.Name)
	}
	return notes
}
