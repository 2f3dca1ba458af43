package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"
)

// ValueAt returns what some keys lead to in a mapping, or nil.
func ValueAt(n *yaml.Node, keys ...string) *yaml.Node {
	if n == nil || len(keys) == 0 {
		return n
	}
	if n.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(n.Content, 2) {
			if pair[0].Value == keys[0] {
				return ValueAt(pair[1], keys[1:]...)
			}
		}
	}
	return nil
}

// RemoveKeys takes keys out of a mapping, which may be nil.
func RemoveKeys(mapping *yaml.Node, keys ...string) {
	for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i < len(mapping.Content); {
		if slices.Contains(keys, mapping.Content[i].Value) {
			mapping.Content = slices.Delete(mapping.Content, i, i+2)
		} else {
			i += 2
		}
	}
}

// Merge adds to a node of an outline what it lacks of another: keys, items of lists, and grants by their id.
func Merge(into, more *yaml.Node) {
	switch {
	case isNull(into):
		*into = *more
	case into.Kind == yaml.MappingNode && more.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(more.Content, 2) {
			if value := ValueAt(into, pair[0].Value); value != nil {
				Merge(value, pair[1])
			} else {
				into.Content = append(into.Content, pair...)
			}
		}
	case into.Kind == yaml.SequenceNode && more.Kind == yaml.SequenceNode:
		for _, item := range more.Content {
			if !slices.ContainsFunc(into.Content, func(present *yaml.Node) bool { return NameOf(present) == NameOf(item) }) {
				into.Content = append(into.Content, item)
			}
		}
	}
}

// NameOf returns a value's text, a grant's id, or the name of another item.
func NameOf(item *yaml.Node) string {
	for _, key := range []string{"id", "name"} {
		if name := ValueAt(item, key); name != nil {
			return name.Value
		}
	}
	return item.Value
}

// Edit returns the file with one agent changed. It keeps the comments, and spells out any anchors.
func (f *File) Edit(agent string, edit func(body *yaml.Node)) (*File, error) {
	outline := f.Outline()
	body := ValueAt(outline, "agents", agent)
	if body == nil {
		return nil, fmt.Errorf("%s does not describe the agent %q", f.Path, agent)
	}
	edit(body)
	unfold(outline)
	var content bytes.Buffer
	encoder := yaml.NewEncoder(&content)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(outline), encoder.Close()); err != nil {
		return nil, err
	}
	return ParseStored(f.Path, content.Bytes())
}

// unfold takes the braces off each collection that holds one without them, whose comments could not stand in braces.
func unfold(n *yaml.Node) {
	for _, inner := range n.Content {
		if unfold(inner); len(inner.Content) > 0 && inner.Style&yaml.FlowStyle == 0 {
			n.Style &^= yaml.FlowStyle
		}
	}
}
