package git

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// encodeIndex writes version 2 of the format. A name that ends in a slash is a sparse folder.
func encodeIndex(extensions string, names ...string) []byte {
	data := binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x02"), uint32(len(names)))
	for _, name := range names {
		record := append(binary.BigEndian.AppendUint16(make([]byte, statSize+20), uint16(min(len(name), lengthMask))), name...)
		if strings.HasSuffix(name, "/") {
			binary.BigEndian.PutUint32(record[modeOffset:], folderType)
		}
		data = append(append(data, record...), make([]byte, 8-len(record)%8)...)
	}
	return append(append(data, extensions...), make([]byte, 20)...)
}

func extension(signature, content string) string {
	return string(binary.BigEndian.AppendUint32([]byte(signature), uint32(len(content)))) + content
}

// bitmap encodes a marker and one literal word.
func bitmap(word uint64) string {
	data := binary.BigEndian.AppendUint64([]byte("\x00\x00\x00\x40\x00\x00\x00\x02"), 1<<33)
	return string(binary.BigEndian.AppendUint64(data, word)) + "\x00\x00\x00\x00"
}

func TestIndexExtensions(t *testing.T) {
	hash := strings.Repeat("\x11", 20)
	for name, c := range map[string]struct {
		index []byte
		// want is nil if the index cannot be read.
		want []string
	}{
		"split":                    {encodeIndex(extension("link", hash+bitmap(0b001)+bitmap(0b010)), "", "d/e"), []string{"b", "c", "d/e"}},
		"sparse":                   {encodeIndex(extension("sdir", ""), "a", "d/"), []string{"a", "d/e"}},
		"an optional extension":    {encodeIndex(extension("TREE", "link\x00"), "a"), []string{"a"}},
		"an unknown extension":     {encodeIndex(extension("next", ""), "a"), nil},
		"no shared part":           {encodeIndex(extension("link", strings.Repeat("\x22", 20)), "a"), nil},
		"a bit beyond the entries": {encodeIndex(extension("link", hash+bitmap(0b1000)+bitmap(0))), nil},
		"too few replacements":     {encodeIndex(extension("link", hash+bitmap(0)+bitmap(1))), nil},
	} {
		repo, _ := At(folderWith(t, map[string]string{
			".git/index": string(c.index), fmt.Sprintf(".git/sharedindex.%x", hash): string(encodeIndex("", "a", "b", "c")),
		}))
		index, err := repo.Index()
		got := slices.DeleteFunc([]string{"a", "b", "c", "d/e", "de"}, func(name string) bool { return !index.MayTrack(name) })
		if !slices.Equal(got, c.want) || (err != nil) != (c.want == nil) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func FuzzIndex(f *testing.F) {
	f.Add([]byte("a\x00src/b.go"))
	f.Add(encodeIndex(extension("link", "x"), "a", "src/b.go"))
	f.Add(bytes.Replace(encodeIndex("", "a", "b"), []byte{2}, []byte{4}, 1))
	f.Add([]byte(bitmap(5)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if entries, _, err := parseIndex(data, 20); err == nil && len(entries) != int(binary.BigEndian.Uint32(data[8:])) {
			t.Errorf("%d entries, which the header does not promise", len(entries))
		}
		if rest, err := cutBitmap(data, make([]bool, 100)); err == nil && len(rest) >= len(data) {
			t.Error("a bitmap took no space")
		}
		want := strings.Split(string(data), "\x00")
		got, _, err := parseIndex(encodeIndex("", want...), 20)
		if err != nil || !slices.EqualFunc(got, want, func(e entry, name string) bool { return e.name == name }) {
			t.Errorf("got %v (%v), want %q", got, err, want)
		}
	})
}
