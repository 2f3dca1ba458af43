package settings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// Dialect is what a client accepts in its settings beyond plain JSON.
type Dialect struct{ Comments, BOM bool }

// Document is a JSON settings file, edited so that all else in it stays byte for byte.
type Document struct {
	Path string
	Root hujson.Value
	// BOM is the byte order mark that the file starts with, if any.
	BOM string

	dialect Dialect
	changed bool
	// newline and indent are the file's own.
	newline, indent string
}

// Load reads a file, taking an absent one for empty. It refuses what the client would not load.
func Load(path string, d Dialect) (*Document, error) {
	content, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, content, d)
}

// Parse is [Load] for content that has been read.
func Parse(path, content string, d Dialect) (doc *Document, err error) {
	doc = &Document{Path: path, dialect: d, newline: NewlineOf(content), indent: "  "}
	doc.BOM, content = CutBOM(content)
	if strings.TrimSpace(content) == "" {
		content = "{}" + doc.newline
	}
	if doc.Root, err = hujson.Parse([]byte(content)); err != nil {
		return nil, fmt.Errorf("%s is not valid JSON: %s", path, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	object, ok := doc.Root.Value.(*hujson.Object)
	if !ok {
		return nil, fmt.Errorf("%s does not hold a JSON object", path)
	}
	for value := range doc.Root.All() {
		if _, last := lastItem(value); last != nil && last.AfterExtra != nil {
			line := strings.Count(content[:last.EndOffset], "\n") + 1
			return nil, fmt.Errorf("%s: line %d: remove the trailing comma, which keeps the client from loading the file", path, line)
		}
	}
	if !d.Comments && !doc.Root.IsStandard() {
		return nil, fmt.Errorf("%s: remove the comments, which keep the client from loading the file", path)
	}
	if len(object.Members) > 0 {
		if _, margin := splitMargin(object.Members[0].Name.BeforeExtra); strings.Contains(margin, "\n") {
			doc.indent = margin[strings.LastIndexByte(margin, '\n')+1:]
		}
	}
	return doc, nil
}

// Content returns the text that Save writes.
func (d *Document) Content() string {
	if d.dialect.BOM {
		return d.BOM + d.Root.String()
	}
	return d.Root.String()
}

// IsEmpty reports whether the document holds neither a setting nor a comment.
func (d *Document) IsEmpty() bool { return strings.Join(strings.Fields(d.Root.String()), "") == "{}" }

// IsChanged reports whether the document was edited.
func (d *Document) IsChanged() bool { return d.changed }

// Save writes the document if that would change it.
func (d *Document) Save() error {
	if !d.changed && (d.BOM == "" || d.dialect.BOM) {
		return nil
	}
	return WriteFile(d.Path, d.Content())
}

// Find follows member names and array positions. It returns nil if they lead nowhere.
func (d *Document) Find(path ...string) *hujson.Value {
	value := &d.Root
	for _, step := range path {
		value = Child(value, step)
	}
	return value
}

// Set gives a member a string value, making the objects on the way.
func (d *Document) Set(content string, path ...string) error {
	value, err := d.ensure(path, hujson.Literal("null"))
	if err == nil && Decoded[string](value) != content {
		value.Value, d.changed = hujson.String(content), true
	}
	return err
}

// SetBool is [Document.Set] for true or false.
func (d *Document) SetBool(content bool, path ...string) error {
	value, err := d.ensure(path, hujson.Literal("null"))
	if err != nil {
		return err
	}
	if old := Decoded[*bool](value); old == nil || *old != content {
		value.Value, d.changed = hujson.Bool(content), true
	}
	return nil
}

// SetStrings is [Document.Set] for a list, which it writes on one line.
func (d *Document) SetStrings(content []string, path ...string) error {
	value, err := d.ensure(path, hujson.Literal("null"))
	if err != nil {
		return err
	}
	list := &hujson.Array{}
	for i, item := range content {
		list.Elements = append(list.Elements, hujson.Value{BeforeExtra: hujson.Extra(" ")[:min(i, 1)], Value: hujson.String(item)})
	}
	value.Value, d.changed = list, true
	return nil
}

// Push adds a group to the end of an array, making the array and the objects on the way.
func (d *Document) Push(element Group, path ...string) error {
	value, err := d.ensure(path, &hujson.Array{})
	if err != nil {
		return err
	}
	array, ok := value.Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("%s: %s is not a list", d.Path, strings.Join(path, "."))
	}
	added, err := d.encode(element, len(path)+1)
	if err != nil {
		return err
	}
	added.BeforeExtra = d.makeRoom(value, len(path))
	array.Elements = append(array.Elements, added)
	return nil
}

// Replace puts a group in the place of the value at a path, which must exist.
func (d *Document) Replace(element Group, path ...string) error {
	added, err := d.encode(element, len(path))
	if err == nil {
		d.Find(path...).Value, d.changed = added.Value, true
	}
	return err
}

// encode lays a group out in the document's own style.
func (d *Document) encode(element Group, depth int) (hujson.Value, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(strings.Repeat(d.indent, depth), d.indent)
	if err := encoder.Encode(element); err != nil {
		return hujson.Value{}, err
	}
	return hujson.Parse(bytes.ReplaceAll(bytes.TrimSpace(encoded.Bytes()), []byte("\n"), []byte(d.newline)))
}

// ensure returns the value at a path of member names, adding it as initial if it is absent.
func (d *Document) ensure(path []string, initial hujson.ValueTrimmed) (*hujson.Value, error) {
	value := &d.Root
	for depth, name := range path {
		object, ok := value.Value.(*hujson.Object)
		if !ok {
			return nil, fmt.Errorf("%s: %s is not an object", d.Path, strings.Join(path[:depth], "."))
		}
		if Child(value, name) == nil {
			added := hujson.ObjectMember{
				Name:  hujson.Value{BeforeExtra: d.makeRoom(value, depth), Value: hujson.String(name)},
				Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: &hujson.Object{}},
			}
			if depth == len(path)-1 {
				added.Value.Value = initial
			}
			object.Members = append(object.Members, added)
		}
		value = Child(value, name)
	}
	return value, nil
}

// makeRoom readies a container for one more item, and returns what goes before
// that item: the comments that ended the container, then a fresh line.
func (d *Document) makeRoom(container *hujson.Value, depth int) hujson.Extra {
	d.changed = true
	closing, last := lastItem(container)
	comments, margin := splitMargin(*closing)
	if last == nil || comments != "" {
		margin = d.newline + strings.Repeat(d.indent, depth)
	}
	*closing = hujson.Extra(margin)
	return hujson.Extra(comments + d.newline + strings.Repeat(d.indent, depth+1))
}

// Remove deletes the value at a path, and each container that this leaves empty. Comments stay.
func (d *Document) Remove(path ...string) {
	parent, step := d.Find(path[:len(path)-1]...), path[len(path)-1]
	index := indexOf(parent, step)
	if index < 0 {
		return
	}
	d.changed = true
	var before hujson.Extra
	next, _ := lastItem(parent)
	switch container := parent.Value.(type) {
	case *hujson.Object:
		before = container.Members[index].Name.BeforeExtra
		container.Members = slices.Delete(container.Members, index, index+1)
		if index < len(container.Members) {
			next = &container.Members[index].Name.BeforeExtra
		}
	case *hujson.Array:
		before = container.Elements[index].BeforeExtra
		container.Elements = slices.Delete(container.Elements, index, index+1)
		if index < len(container.Elements) {
			next = &container.Elements[index].BeforeExtra
		}
	}
	if comments, margin := splitMargin(before); comments != "" {
		if !bytes.ContainsRune(*next, '\n') {
			comments += margin // ends a line comment
		}
		*next = hujson.Extra(comments + string(*next))
	}

	closing, last := lastItem(parent)
	if last != nil {
		last.AfterExtra = nil // anything here would be written with a trailing comma
	} else if len(path) > 1 && closing.IsStandard() {
		d.Remove(path[:len(path)-1]...)
	}
}

// splitMargin cuts the white space off the end of what lies between two tokens.
func splitMargin(extra hujson.Extra) (comments, margin string) {
	comments = strings.TrimRight(string(extra), " \t\r\n")
	return comments, string(extra[len(comments):])
}

// lastItem returns what precedes a container's closing bracket, and its last value if it has one.
func lastItem(value *hujson.Value) (closing *hujson.Extra, last *hujson.Value) {
	switch container := value.Value.(type) {
	case *hujson.Object:
		closing = &container.AfterExtra
		if len(container.Members) > 0 {
			last = &container.Members[len(container.Members)-1].Value
		}
	case *hujson.Array:
		closing = &container.AfterExtra
		if len(container.Elements) > 0 {
			last = &container.Elements[len(container.Elements)-1]
		}
	}
	return closing, last
}

// indexOf returns -1 if there is no such item. Of two members with one name the last counts, as in the clients.
func indexOf(value *hujson.Value, step string) int {
	if value == nil {
		return -1
	}
	if object, ok := value.Value.(*hujson.Object); ok {
		for index, member := range slices.Backward(object.Members) {
			if Decoded[string](&member.Name) == step {
				return index
			}
		}
	} else if index, err := strconv.Atoi(step); err == nil && index < len(Elements(value)) {
		return index
	}
	return -1
}

// Child returns a member by its name or an element by its position, or nil.
func Child(value *hujson.Value, step string) *hujson.Value {
	index := indexOf(value, step)
	if index < 0 {
		return nil
	}
	if object, ok := value.Value.(*hujson.Object); ok {
		return &object.Members[index].Value
	}
	return &Elements(value)[index]
}

// Elements returns those of an array, and none of anything else.
func Elements(value *hujson.Value) []hujson.Value {
	if value != nil {
		if array, ok := value.Value.(*hujson.Array); ok {
			return array.Elements
		}
	}
	return nil
}

// Decoded returns the zero T for a value that is absent or of another type.
func Decoded[T any](value *hujson.Value) T {
	var content, zero T
	if value == nil {
		return zero
	}
	standard := value.Clone()
	standard.Standardize()
	if json.Unmarshal(standard.Pack(), &content) != nil {
		return zero
	}
	return content
}
