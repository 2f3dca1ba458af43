package audit

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

const (
	maxInput = 32 << 10
	// maxText is the longest path that the kernel takes, so cutting at it changes no decision.
	maxText = 4 << 10

	maxRemembered = 256
	// minDistinctive is the length below which a secret would turn up in other words by chance.
	minDistinctive = 6
)

// redactor masks the texts of one entry. It remembers the secrets in the input,
// since the needs repeat them without the option or name that gave them away.
type redactor struct{ secrets []string }

// redacted returns a copy of entry that is fit to be written.
func redacted(entry Entry) Entry {
	var r redactor
	in := &entry.Input
	for _, field := range []*string{
		&in.Command, &in.FilePath, &in.NotebookPath, &in.Path, &in.Pattern, &in.Glob, &in.Type, &in.URL, &in.Query, &entry.Change,
	} {
		*field = r.input(*field)
	}
	for _, field := range []*string{&entry.Agent, &entry.Subagent, &entry.Session, &entry.Trigger, &entry.Tool, &entry.Dir} {
		*field = name(*field)
	}
	entry.Needs = mapped(entry.Needs, r.need)
	entry.Relations = mapped(entry.Relations, permission)
	entry.Objections = mapped(entry.Objections, func(o policy.Objection) policy.Objection {
		o.Denied, o.Message, o.Reason, o.Fix = r.text(o.Denied), r.text(o.Message), r.text(o.Reason), r.text(o.Fix)
		return o
	})
	return entry
}

func (r *redactor) input(text string) string {
	found := findSecrets(text)
	for _, secret := range found {
		if value := text[secret.start:secret.end]; len(r.secrets) < maxRemembered && !slices.Contains(r.secrets, value) {
			r.secrets = append(r.secrets, value)
		}
	}
	return clip(maskSpans(text, found), maxInput)
}

func (r *redactor) need(need policy.Need) policy.Need {
	need.Word, need.Note = r.text(need.Word), r.text(need.Note)
	need.AnyOf = mapped(need.AnyOf, permission)
	// What a call surely touches stays legible, or PASSWORD=/etc/shadow would hide a read of it.
	resourceName := name
	if need.Suspected {
		resourceName = r.text
	}
	resource := func(named rawx.Resource) rawx.Resource {
		named.Name, named.Aliases = resourceName(named.Name), mapped(named.Aliases, resourceName)
		return named
	}
	need.Resource = resource(need.Resource)
	if need.Tree != nil {
		tree := *need.Tree
		tree.Source, tree.Start, tree.Found = name(tree.Source), name(tree.Start), mapped(tree.Found, resource)
		need.Tree = &tree
	}
	if need.Command != nil {
		command := *need.Command
		command.Program, command.Subcommand = name(command.Program), mapped(command.Subcommand, name)
		command.Options, command.Operands = mapped(command.Options, r.text), mapped(command.Operands, r.text)
		need.Command = &command
	}
	return need
}

// text masks what looks like a secret, and what was one in the input.
func (r *redactor) text(text string) string {
	for _, secret := range r.secrets {
		if len(secret) >= minDistinctive {
			text = strings.ReplaceAll(text, secret, masked)
		} else if before, ends := strings.CutSuffix(text, secret); ends && (before == "" || before == "-p" || !isAlphanumeric(before[len(before)-1])) {
			text = before + masked
		}
	}
	return name(text)
}

// name masks only what looks like a secret.
func name(text string) string { return clip(Mask(text), maxText) }

func permission(p rebac.Permission) rebac.Permission {
	p.Object.ID = name(p.Object.ID)
	return p
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…[" + strconv.Itoa(len(text)-limit) + " more bytes]"
}

func mapped[S ~[]E, E any](items S, change func(E) E) S {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = change(item)
	}
	return items
}
