package config

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"
)

// Outline returns the file's document with every reference to an anchor, and every merge, spelt out.
func (f *File) Outline() *yaml.Node {
	r := &reader{path: f.Path}
	if root := r.document(f.Content); root != nil {
		return r.expand(root)
	}
	return &yaml.Node{Kind: yaml.MappingNode}
}

// expand ends because the file is sound: a mapping that held itself would have been refused.
func (r *reader) expand(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	expanded := *n
	expanded.Anchor, expanded.Content = "", nil
	if n.Kind == yaml.MappingNode {
		r.pairs(n, func(key, value *yaml.Node) {
			expanded.Content = append(expanded.Content, r.expand(key), r.expand(value))
		})
		return &expanded
	}
	for _, item := range n.Content {
		expanded.Content = append(expanded.Content, r.expand(item))
	}
	return &expanded
}

// Line returns the line that the keys and list positions lead to in an outline, or the last that they reach.
func Line(outline *yaml.Node, place ...string) int {
	line := outline.Line
	for _, step := range place {
		switch position, err := strconv.Atoi(step); {
		case outline.Kind == yaml.SequenceNode && err == nil && position < len(outline.Content):
			outline = outline.Content[position]
			line = outline.Line
		case outline.Kind == yaml.MappingNode:
			for pair := range slices.Chunk(outline.Content, 2) {
				if pair[0].Value == step {
					line, outline = pair[0].Line, pair[1]
					break
				}
			}
		}
	}
	return line
}
