package audit

import (
	"reflect"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/text"
)

// Known are credentials to keep out of the log, though nothing in a call marks them.
type Known struct {
	masker *secret.Masker
	// values are those that are masked by themselves.
	values []string
}

// NewKnown also knows each credential as needs and objections spell it: in a pattern, and in the lower case of a host.
func NewKnown(credentials []secret.Credential) *Known {
	known := new(Known)
	for _, c := range credentials {
		if c.Before != "" || len(c.Value) < minDistinctive {
			continue
		}
		for _, value := range slices.Compact([]string{strings.ToLower(c.Value), c.Value, text.EscapeGlob(c.Value)}) {
			credentials, known.values = append(credentials, secret.Credential{Value: value}), append(known.values, value)
		}
	}
	known.masker = secret.NewMasker(credentials)
	return known
}

func (k *Known) mask(text string) string {
	if k == nil {
		return text
	}
	if text = k.masker.Mask(text); strings.Contains(text, ellipsis) {
		for _, value := range k.values {
			text = maskCutShort(text, value)
		}
	}
	return text
}

// wordsIn returns the words of each passphrase in a text, which a shell may split into as many operands.
func (k *Known) wordsIn(text string) (words []string) {
	for _, value := range k.values {
		if strings.Contains(value, " ") && strings.Contains(text, value) {
			words = append(words, strings.Fields(value)...)
		}
	}
	return words
}

// Without returns an entry that holds no known credential.
func (e *Entry) Without(known *Known) *Entry {
	if all := strings.Join(e.chosenTexts(), "\n"); known.mask(all) == all {
		return e
	}
	return new(redacted(*e, known))
}

// MayHoldCredential is false if [Entry.Without] is sure to change nothing.
func (e *Entry) MayHoldCredential() bool {
	return slices.ContainsFunc(e.chosenTexts(), secret.MayHoldCredential)
}

// WithoutInput masks all of a call's input, for when the credentials that it may hold cannot be learnt.
func (e *Entry) WithoutInput() *Entry {
	entry := *e
	for _, field := range entry.inputs() {
		if secret.MayHoldCredential(*field) {
			*field = secret.Masked
		}
	}
	return &entry
}

// chosenTexts are all that a call has a say in. The decision only repeats them.
func (e *Entry) chosenTexts() []string {
	texts := []string{e.Tool, e.Dir}
	for _, field := range e.inputs() {
		texts = append(texts, *field)
	}
	return appendTexts(texts, reflect.ValueOf(e.Needs))
}

// appendTexts adds each plain string below a value. One of a named type is Remit's own word.
func appendTexts(texts []string, value reflect.Value) []string {
	switch kind := value.Kind(); {
	case kind == reflect.String && value.Len() > 0 && value.Type() == reflect.TypeFor[string]():
		return append(texts, value.String())
	case kind == reflect.Pointer:
		return appendTexts(texts, value.Elem())
	case kind == reflect.Struct:
		for i := range value.NumField() { //nolint:modernize // Fields would also describe each field, on every call.
			texts = appendTexts(texts, value.Field(i))
		}
	case kind == reflect.Slice:
		for i := range value.Len() {
			texts = appendTexts(texts, value.Index(i))
		}
	}
	return texts
}

// HidesAName reports whether the log masked the name of something that the call surely needs, or was refused.
// A word that it only may open does not count, nor an operand: a rule would have to spell out the secret to tell.
func (e *Entry) HidesAName() bool {
	for i, need := range e.Needs {
		names := Need{AnyOf: need.AnyOf, Resource: need.Resource, Tree: need.Tree, Discarded: need.Discarded, Request: need.Request}
		names.Request.Route = ""
		if slices.ContainsFunc(appendTexts(nil, reflect.ValueOf(names)), IsMasked) &&
			(!need.Suspected || slices.ContainsFunc(e.Objections, func(o policy.Objection) bool { return o.Need == i })) {
			return true
		}
	}
	return false
}

// IsReplayable reports whether the line holds all that any policy could ask of the call.
func (e *Entry) IsReplayable() bool {
	return !e.IsAbridged() && !e.HidesAName() && !slices.ContainsFunc(e.Needs, func(need Need) bool { return IsMasked(need.Request.Route) })
}
