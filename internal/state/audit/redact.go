package audit

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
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
	ellipsis       = "…"
)

// AsLogged returns the entry as the log would hold it: with secrets masked and long texts cut.
func (e *Entry) AsLogged() *Entry { return new(redacted(*e, nil)) }

// IsMasked reports whether the log hid part of a name.
func IsMasked(name string) bool { return strings.Contains(name, secret.Masked) || len(name) > maxText }

// redactor masks the texts of one entry. It remembers the secrets in the input,
// since the needs repeat them without the option or name that gave them away.
type redactor struct {
	secrets []string
	known   *Known
}

// redacted returns a copy of entry that is fit to be written.
func redacted(entry Entry, known *Known) Entry {
	r := redactor{known: known}
	for _, field := range entry.inputs() {
		*field = r.input(*field)
	}
	// The ids of the caller, which no call chooses, are how its lines are found.
	entry.Tool, entry.Dir = known.mask(entry.Tool), known.mask(entry.Dir)
	for _, field := range entry.names() {
		*field = maskPatterns(*field)
	}
	entry.Needs = mapped(entry.Needs, r.need)
	entry.Relations = mapped(entry.Relations, r.permission)
	entry.Objections = mapped(entry.Objections, func(o policy.Objection) policy.Objection {
		o.Denied, o.Message, o.Reason = r.text(o.Denied), r.text(o.Message), r.text(o.Reason)
		// With a name masked it would permit nothing, and the id that it suggests is made from that name.
		if IsMasked(o.Denied) || r.text(o.Fix) != o.Fix {
			o.Fix = ""
		}
		return o
	})
	return entry
}

func (e *Entry) inputs() []*string {
	in := &e.Input
	return []*string{&in.Command, &in.FilePath, &in.NotebookPath, &in.Path, &in.Pattern, &in.Glob, &in.Type, &in.URL, &in.Query, &in.Unknown, &e.Change}
}

func (e *Entry) names() []*string {
	return []*string{&e.Agent, &e.Subagent, &e.Session, &e.Trigger, &e.Tool, &e.Dir}
}

func (r *redactor) input(text string) string {
	masked, found := secret.Extract(text)
	if without := r.known.mask(text); without != text {
		masked, found = secret.Mask(without), append(found, r.known.wordsIn(text)...)
	}
	for _, value := range found {
		if len(r.secrets) < maxRemembered && !slices.Contains(r.secrets, value) {
			r.secrets = append(r.secrets, value)
		}
	}
	return clip(masked, maxInput)
}

func (r *redactor) need(need Need) Need {
	need.Word, need.Note, need.Loses = r.text(need.Word), r.text(need.Note), r.text(need.Loses)
	need.Setting, need.Unlike = r.text(need.Setting), r.name(need.Unlike)
	need.Request = policy.Request{Route: r.text(need.Request.Route), Repo: r.name(need.Request.Repo), Branch: r.name(need.Request.Branch)}
	need.AnyOf = mapped(need.AnyOf, r.permission)
	// What a call surely touches stays legible, or PASSWORD=/etc/shadow would hide a read of it.
	mask := r.name
	if need.Suspected {
		mask = r.text
	}
	need.Resource, need.Discarded = maskResource(need.Resource, mask), mask(need.Discarded)
	if need.Tree != nil {
		need.Tree = new(r.tree(*need.Tree, mask))
	}
	if need.Command != nil {
		command := *need.Command
		command.Program = r.name(command.Program)
		command.Subcommand, command.Synonyms = mapped(command.Subcommand, r.name), mapped(command.Synonyms, r.name)
		command.Options, command.Operands = mapped(command.Options, r.text), mapped(command.Operands, r.text)
		need.Command = &command
	}
	return need
}

// text masks what looks like a secret, and what was one in the input.
func (r *redactor) text(text string) string {
	text = r.known.mask(text)
	for _, value := range r.secrets {
		if len(value) >= minDistinctive {
			text = maskCutShort(strings.ReplaceAll(text, value, secret.Masked), value)
		} else if before, ends := strings.CutSuffix(text, value); ends && secret.EndsBeforeValue(before) {
			text = before + secret.Masked
		}
	}
	return maskPatterns(text)
}

// maskCutShort masks the start of a secret where an ellipsis stands for the rest, as in a long word of a need.
func maskCutShort(text, value string) string {
	if !strings.Contains(text, ellipsis) || !strings.Contains(text, value[:minDistinctive]) {
		return text
	}
	pieces := strings.Split(text, ellipsis)
	for i, piece := range pieces[:len(pieces)-1] {
		for length := min(len(piece), len(value), maxText); length >= minDistinctive; length-- {
			if before, isCut := strings.CutSuffix(piece, value[:length]); isCut {
				pieces[i] = before + secret.Masked
				break
			}
		}
	}
	return strings.Join(pieces, ellipsis)
}

// name masks only what is known to be a secret, or looks like one.
func (r *redactor) name(text string) string { return maskPatterns(r.known.mask(text)) }

func maskPatterns(text string) string { return clip(secret.Mask(text), maxText) }

func (r *redactor) permission(p rebac.Permission) rebac.Permission {
	p.Object.ID = r.name(p.Object.ID)
	return p
}

func maskResource(resource rawx.Resource, mask func(string) string) rawx.Resource {
	resource.Name, resource.Aliases = mask(resource.Name), mapped(resource.Aliases, mask)
	return resource
}

// tree masks the files that were found with maskFile, as their folder was.
func (r *redactor) tree(tree policy.Tree, maskFile func(string) string) policy.Tree {
	tree.Source, tree.Start, tree.SplitIn = r.name(tree.Source), r.name(tree.Start), r.name(tree.SplitIn)
	tree.SkipFolders, tree.Globs, tree.Types = mapped(tree.SkipFolders, r.name), mapped(tree.Globs, r.name), mapped(tree.Types, r.name)
	tree.Names = mapped(tree.Names, func(filter policy.NameFilter) policy.NameFilter {
		filter.Glob = r.name(filter.Glob)
		return filter
	})
	if tree.Find != nil {
		tree.Find = new(r.find(*tree.Find))
	}
	tree.Found = mapped(tree.Found, func(file rawx.Resource) rawx.Resource { return maskResource(file, maskFile) })
	return tree
}

func (r *redactor) find(test policy.FindTest) policy.FindTest {
	test.Pattern, test.Of = r.name(test.Pattern), mapped(test.Of, r.find)
	return test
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
