package replay

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/text"
)

// move puts the paths of another machine in terms of this one. The zero move changes nothing.
type move struct {
	// project is the project's folder there.
	project string
	// paths matches that folder, or the home that holds it, where one starts a path. Here has what each is on this machine.
	paths *regexp.Regexp
	here  map[string]string
}

var homeFolder = text.LazyRegexp(`^(/(home|Users)/[^/]+|/root)/`)

func newMove(there, project string) move {
	m, names := move{project: there, here: map[string]string{there: project}}, regexp.QuoteMeta(there)
	home, err := os.UserHomeDir()
	if theirs := homeFolder().FindStringSubmatch(there); theirs != nil && err == nil {
		m.here[theirs[1]], names = home, names+"|"+regexp.QuoteMeta(theirs[1])
	}
	m.paths = regexp.MustCompile(`(?:^|[^\pL\pN_.~-])(` + names + `)(?:$|[^\pL\pN_.-])`)
	return m
}

// namesakeAround returns the outermost folder of a name that holds dir, if this machine lacks that folder, or else "".
func namesakeAround(dir, name string) string {
	above, _, found := strings.Cut(dir+"/", "/"+name+"/")
	folder := above + "/" + name
	if _, err := os.Lstat(folder); !found || !filepath.IsAbs(dir) || !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return folder
}

func (m move) apply(call adapter.RecordedCall) adapter.RecordedCall {
	var input any
	if m.paths == nil || json.Unmarshal(call.Input, &input) != nil {
		return call
	}
	call.Dir = m.inText(call.Dir)
	call.Input, _ = json.Marshal(m.inValue(input)) // What was decoded encodes.
	return call
}

func (m move) inValue(value any) any {
	switch value := value.(type) {
	case string:
		return m.inText(value)
	case []any:
		for i := range value {
			value[i] = m.inValue(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = m.inValue(value[key])
		}
	}
	return value
}

func (m move) inText(rest string) string {
	var moved strings.Builder
	for {
		at := m.paths.FindStringSubmatchIndex(rest)
		if at == nil {
			return moved.String() + rest
		}
		moved.WriteString(rest[:at[2]] + m.here[rest[at[2]:at[3]]])
		rest = rest[at[3]:]
	}
}
