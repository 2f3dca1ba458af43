package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// AddString puts a string at the end of an array, making the array and the objects on the way. It reports whether the string was new.
func (d *Document) AddString(item string, path ...string) (bool, error) {
	if slices.Contains(Decoded[[]string](d.Find(path...)), item) {
		return false, nil
	}
	value, err := d.ensure(path, &hujson.Array{})
	if err != nil {
		return false, err
	}
	array, ok := value.Value.(*hujson.Array)
	if !ok {
		return false, fmt.Errorf("%s: %s is not a list", d.Path, strings.Join(path, "."))
	}
	array.Elements = append(array.Elements, hujson.Value{BeforeExtra: d.makeRoom(value, len(path)), Value: hujson.String(item)})
	return true, nil
}

// RemoveString undoes [Document.AddString].
func (d *Document) RemoveString(item string, path ...string) {
	if at := slices.Index(Decoded[[]string](d.Find(path...)), item); at >= 0 {
		d.Remove(append(slices.Clone(path), strconv.Itoa(at))...)
	}
}
