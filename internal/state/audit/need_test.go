package audit

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// everyKey is an entry with each key that the log has. Stored logs hold these, so none may change.
const everyKey = `"agent":"dev","subagent":"reviewer","session":"s","point":"hook","trigger":"t","tool":"Bash","dir":"/app",` +
	`"input":{"command":"a","file_path":"b","notebook_path":"c","path":"d","pattern":"e","glob":"f","type":"g","url":"h","query":"i","unknown":"j"},` +
	`"needs":[{"relation":["use tool:Bash"],"word":"w"},` +
	`{"capabilities":["read","write"],"resource":{"kind":"path","name":"/app/a","aliases":["/app/b"],"foldCase":true},"port":1,` +
	`"request":{"route":"/r","repo":"a/b","branch":"c"},"login":true,` +
	`"tree":{"source":"/s","flatten":true,"start":".","maxDepth":2,"followLinks":true,"openLinks":true,"names":[{"glob":"*","skip":true}],` +
	`"skipFolders":["a"],"globs":["b"],"types":["c"],"skipHidden":true,"ignore":"git","git":"tracked","cleaned":true,` +
	`"find":{"op":"not","pattern":"p","fold":true,"of":[{"op":"select"}]},"descend":true,"splitIn":"/i","found":[{"kind":"path","name":"/app/a/f"}]},` +
	`"suspected":true,"discarded":"/app/a","nameOnly":true,"searched":true,"creates":true,"checkedOut":true,"pushed":true,"setting":"k=v","explicit":true,"incidental":true,"outside":true,"cause":"inline code","word":"w","note":"n"},` +
	`{"command":{"program":"git","subcommand":["push"],"synonyms":["s"],"options":["-f"],"operands":["o"],"open":true,"byPath":true},"unlike":"u","loses":"l","word":"w"},` +
	`{"refusal":"spoofing","word":"w","note":"n"}],` +
	`"verdict":"deny","deferred":true,"relations":["use tool:Bash"],"grants":["g"],` +
	`"objections":[{"ground":"never","need":1,"denied":"d","message":"m","reason":"r","fix":"f","byFleet":true}],` +
	`"sandbox":"confined","pass":"1-aaaa","pastApproval":true,"asked":"2-aaaa","change":"c"`

func TestTheFormatOfALineIsFrozen(t *testing.T) {
	var entry Entry
	decoder := json.NewDecoder(strings.NewReader("{" + everyKey + "}"))
	decoder.DisallowUnknownFields()
	must(t, decoder.Decode(&entry))
	entry.Needs = EncodeNeeds(entry.Needs.Decode()...)
	if body, err := encodeBody(entry); err != nil || string(body) != everyKey {
		t.Errorf("got %s, %v", body, err)
	}
}

func TestEveryKeyOfALineIsInTheFrozenOne(t *testing.T) {
	var check func(reflect.Type, int)
	check = func(shape reflect.Type, depth int) {
		switch shape.Kind() {
		case reflect.Pointer, reflect.Slice:
			check(shape.Elem(), depth)
		case reflect.Struct:
			for field := range shape.Fields() {
				key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if key == "-" || key == "" && !field.Anonymous || depth == 0 || slices.Contains([]string{"seq", "time", "id", "prev"}, key) {
					continue
				}
				if check(field.Type, depth-1); key != "" && !strings.Contains(everyKey, `"`+key+`":`) {
					t.Errorf("%s.%s adds the key %q to the log: add it to everyKey", shape, field.Name, key)
				}
			}
		default:
		}
	}
	check(reflect.TypeFor[Entry](), 6)
}
