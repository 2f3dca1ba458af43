package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"example.com/remit/rebac"
)

// checkUnquoted refuses the slips that YAML takes for part of a value, and that would
// leave a rule matching nothing. Whoever does mean such a value can put it in quotes.
func checkUnquoted(n *yaml.Node) error {
	if n.Style != 0 {
		return nil
	}
	if strings.IndexAny(n.Value, "“”„‘’«") == 0 {
		return fmt.Errorf(`%s starts with a typographic quote, which YAML takes for part of the value: type " in its place`, n.Value)
	}
	if at := strings.IndexAny(n.Value, "\u00ad\u200b\u200e\u200f\u2060\ufeff"); at >= 0 {
		unseen, _ := utf8.DecodeRuneInString(n.Value[at:])
		return fmt.Errorf("%q holds the invisible character %U, as text copied from a web page may: type it again", n.Value, unseen)
	}
	return nil
}

// checkOnePath refuses paths that have run together, as they do where a list lacks a comma or a dash.
func checkOnePath(n *yaml.Node) error {
	for _, start := range []string{" ./", " ../", " ~/", " /", " **/"} {
		if n.Style == 0 && strings.Contains(n.Value, start) {
			return fmt.Errorf("%q reads as one path: give each its own item, with a comma or a dash, or put it in quotes if it is one", n.Value)
		}
	}
	return nil
}

// checkNoToolRule refuses a client's permission rule, such as Read(./secrets/**), in the place of a pattern.
func (r *reader) checkNoToolRule(text string) error {
	tool, rest, _ := strings.Cut(text, "(")
	if inner, isRule := strings.CutSuffix(rest, ")"); isRule && !r.isStored && slices.Contains(rebac.Tools(), tool) {
		return fmt.Errorf("%q would match nothing: a pattern takes no %s( ) around it, so write %s", text, tool, inner)
	}
	return nil
}
