package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"example.com/remit/rawx"
)

const (
	// maxWork bounds what anchors and templates may expand to, at about one unit for each value.
	maxWork       = 2_000_000
	maxMergeDepth = 16
	maxReported   = 20
)

// reader walks YAML nodes. It notes each problem and carries on, so that one run reports them all.
type reader struct {
	path     string
	problems []*Problem
	work     int
	isFleet  bool
	// isStored is set for content that was accepted once, and must stay readable.
	isStored bool
	// metPattern is set once an agent's id was refused for ending in "*".
	metPattern bool
}

func (r *reader) fail(n *yaml.Node, format string, args ...any) {
	problem := Problem{r.path, n.Line, n.Column, fmt.Sprintf(format, args...)}
	// An anchor's mistake is met again at each reference to it.
	isRepeat := slices.ContainsFunc(r.problems, func(p *Problem) bool { return *p == problem })
	if !isRepeat && len(r.problems) <= maxReported {
		r.problems = append(r.problems, &problem)
	}
}

// note records err, if there is one, at n.
func (r *reader) note(n *yaml.Node, err error) {
	if err != nil {
		r.fail(n, "%v", err)
	}
}

func (r *reader) err() error {
	if r.work > maxWork {
		return &Problem{Path: r.path, Message: "the file expands to too many values: use fewer references to large anchors"}
	}
	slices.SortStableFunc(r.problems, func(a, b *Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	var errs []error
	for i, problem := range r.problems {
		if i == maxReported {
			problem = &Problem{Path: r.path, Message: "there are more problems than these"}
		}
		errs = append(errs, problem)
	}
	return errors.Join(errs...)
}

// follow returns the node that n stands for, or nil if it is not to be read.
func (r *reader) follow(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if r.work += 1 + len(n.Value)/32; r.work > maxWork {
		return nil
	}
	if n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!") {
		r.fail(n, "YAML takes %q for a tag, and Remit has no negation with !: use deny or except", n.Tag)
		return nil
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// keys says how to read the value of each key that an object may have.
type keys map[string]func(value *yaml.Node)

// object reads a mapping whose keys are fixed. A key with no value counts as absent.
func (r *reader) object(n *yaml.Node, known keys) {
	r.pairs(n, func(key, value *yaml.Node) {
		read, isKnown := known[key.Value]
		if !isKnown {
			r.fail(key, "unknown key %q: %s", key.Value, advice(key.Value, slices.Sorted(maps.Keys(known))))
		} else if !isNull(value) {
			read(value)
		}
	})
}

// pairs reads a mapping, with those that "<<" merges into it.
func (r *reader) pairs(n *yaml.Node, read func(key, value *yaml.Node)) {
	r.mergedPairs(n, 0, map[string]bool{}, read)
}

func (r *reader) mergedPairs(n *yaml.Node, depth int, taken map[string]bool, read func(key, value *yaml.Node)) {
	switch n = r.follow(n); {
	case n == nil || isNull(n):
		return
	case n.Kind == yaml.SequenceNode:
		r.fail(n, "expected keys with values, found a list: write KEY: VALUE, as in {allow: [...]} for a scope or NAME: for an agent")
		return
	case n.Kind != yaml.MappingNode:
		r.fail(n, "expected keys with values, found %q: write KEY: VALUE, with a space after the colon", n.Value)
		return
	case depth > maxMergeDepth:
		r.fail(n, "this mapping is merged into itself, or through more than %d others", maxMergeDepth)
		return
	}
	lines := map[string]int{}
	var merged []*yaml.Node
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := r.scalar(pair[0]), r.follow(pair[1])
		switch {
		case key == nil || value == nil:
			continue
		case lines[key.Value] != 0:
			r.fail(key, "%q is already set on line %d: join the two", key.Value, lines[key.Value])
			continue
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = value.Content
		case key.ShortTag() == "!!merge":
			merged = []*yaml.Node{value}
		case !taken[key.Value]:
			taken[key.Value] = true
			read(key, value)
		}
		lines[key.Value] = key.Line
	}
	for _, source := range merged {
		r.mergedPairs(source, depth+1, taken, read)
	}
}

// list reads a sequence.
func (r *reader) list(n *yaml.Node, read func(item *yaml.Node)) {
	switch n.Kind {
	case yaml.SequenceNode:
		for _, item := range n.Content {
			if item = r.follow(item); item != nil {
				read(item)
			}
		}
	case yaml.ScalarNode:
		r.fail(n, "expected a list: write [%s]", n.Value)
	default:
		r.fail(n, `expected a list: start each item with "- ", or put the items in [ ]`)
	}
}

// scalar returns n if it is one value that is not blank. Its text counts as
// written, so that true and 1.10 are names like any other.
func (r *reader) scalar(n *yaml.Node) *yaml.Node {
	switch n = r.follow(n); {
	case n == nil:
		return nil
	case n.Kind != yaml.ScalarNode:
		r.fail(n, "expected a single value: if it holds a colon, [ or {, put it in quotes")
		return nil
	case strings.TrimSpace(n.Value) == "" || isNull(n) && n.Value != "~":
		r.fail(n, "this value is empty: fill it in or remove it")
		return nil
	default:
		if err := checkUnquoted(n); err != nil {
			r.note(n, err)
			return nil
		}
		return n
	}
}

// text returns the reader of one value. An error from use is noted at that value.
func (r *reader) text(use func(text string) error) func(*yaml.Node) {
	return func(n *yaml.Node) {
		if n = r.scalar(n); n != nil {
			r.note(n, use(strings.TrimSpace(n.Value)))
		}
	}
}

// texts returns the reader of a list of values.
func (r *reader) texts(use func(text string) error) func(*yaml.Node) {
	return func(n *yaml.Node) { r.list(n, r.text(use)) }
}

// collect returns the reader of a list whose values, once parsed, are added to target.
func (r *reader) collect(target *[]string, parse func(string) (string, error)) func(*yaml.Node) {
	return r.texts(addParsed(target, parse))
}

// patterns is collect for the patterns of one kind of resource.
func (r *reader) patterns(target *[]string, parse func(string) (string, error)) func(*yaml.Node) {
	add := addParsed(target, parse)
	return func(n *yaml.Node) {
		r.list(n, func(item *yaml.Node) {
			r.text(func(text string) error { return cmp.Or(r.checkNoToolRule(text), add(text), checkOnePath(item)) })(item)
		})
	}
}

func addParsed(target *[]string, parse func(string) (string, error)) func(text string) error {
	return func(text string) error {
		parsed, err := parse(text)
		*target = append(*target, parsed)
		return err
	}
}

// capabilities returns the reader of a list of capabilities.
func (r *reader) capabilities(target *rawx.Capabilities) func(*yaml.Node) {
	return r.texts(func(name string) error {
		capability, err := rawx.ParseCapabilities(name)
		*target |= capability
		return err
	})
}

// choice returns the reader of a value that must be one of choices.
func choice[Name ~string](r *reader, what string, target *Name, choices ...Name) func(*yaml.Node) {
	return r.text(func(text string) error {
		*target = Name(text)
		names := make([]string, len(choices))
		for i, name := range choices {
			names[i] = string(name)
		}
		return oneOf(what, text, names)
	})
}
