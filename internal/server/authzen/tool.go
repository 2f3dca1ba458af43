package authzen

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/client/claudecode"
	"example.com/remit/internal/policy"
	"example.com/remit/rebac"
)

// isToolCall tells a call, which has arguments, from the question whether the agent holds a tool.
func (e evaluation) isToolCall() bool { return e.usesTool() && len(e.Resource.Properties) > 0 }

func (e evaluation) usesTool() bool {
	return e.Action.Name == string(rebac.Use) && e.Resource.Type == string(rebac.Tool)
}

// checkNoStrayArgument fails if a tool's argument stands where it would go unjudged, since a yes would seem to cover it.
func (e evaluation) checkNoStrayArgument() error {
	names := []string{"command", "file_path", "url"}
	for name := range e.Action.Properties {
		if e.usesTool() && analysis.NamesAPlace(name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		if e.Action.Properties[name] != nil || e.Resource.Properties[name] != nil && !e.isToolCall() {
			return fmt.Errorf(`%s is judged only among the resource's properties, for the action "use" on a resource of the type "tool"`, name)
		}
	}
	return nil
}

// toolCall reads a tool's arguments as the hook reads those of Claude Code, whose tools are the SDK's.
func toolCall(tool string, given properties) ([]analysis.Call, []policy.Need, error) {
	var dir string
	if err := given.read("cwd", "an absolute path", &dir); err != nil {
		return nil, nil, err
	}
	arguments := maps.Clone(given)
	delete(arguments, "cwd")
	input, err := json.Marshal(arguments)
	if err != nil {
		return nil, nil, err
	}
	if dir != "" && !filepath.IsAbs(dir) {
		return nil, nil, fmt.Errorf("the cwd %q is not absolute", dir)
	}
	// The reader needs some folder. Each call is then given the true one, or none.
	e := claudecode.Client.Protocol.ReadRecorded(tool, input, filepath.Join("/", dir))
	if e.Err != nil {
		return nil, nil, e.Err
	}
	for i, call := range e.Calls {
		file := cmp.Or(call.Input.FilePath, call.Input.NotebookPath, call.Input.Path)
		isRelative := (file != "" || call.Input.Pattern != "") && !filepath.IsAbs(file)
		switch {
		case call.Input.Unknown != "":
			return nil, nil, fmt.Errorf("these arguments of %s cannot be judged: %s", tool, call.Input.Unknown)
		case dir == "" && (call.Input.Command != "" || isRelative):
			return nil, nil, errors.New("a command or a relative path needs the property cwd, the absolute path of the working directory")
		case dir == "" && call.MCP != nil:
			return nil, nil, errors.New("any argument of an MCP tool may be a relative path, so it needs the property cwd, the absolute path of the working directory")
		}
		e.Calls[i].Dir = dir
	}
	return e.Calls, e.Needs, nil
}

// has reports whether a property is there and is not null.
func (p properties) has(name string) bool { return p[name] != nil && p[name].Kind() != 'n' }

// checkOnly fails if there is any other property, for a question that a misspelt one would make easier to pass.
func (p properties) checkOnly(known ...string) error {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("this property cannot be judged: %s. Use %s", name, strings.Join(known, " or "))
		}
	}
	return nil
}

// read decodes a property, if there is one.
func (p properties) read(name, kind string, into any) error {
	if p.has(name) && json.Unmarshal(p[name], into) != nil {
		return fmt.Errorf("the property %s must be %s", name, kind)
	}
	return nil
}
