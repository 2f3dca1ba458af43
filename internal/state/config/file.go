// Package config reads policy files: remit.yaml, or the same in JSON.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rebac"
)

// MaxSize is the size in bytes of the largest policy file.
const MaxSize = 8 << 20

// File is a policy file that has been read and found sound.
type File struct {
	// Path is absolute, with the links in its folder resolved.
	Path    string
	Content []byte
	// Agents are in the order of the file.
	Agents []Agent
	Tests  []Test
	// IsFleet is set if it was read as a fleet's policy.
	IsFleet bool
}

// Agent is what a policy file says of one agent.
type Agent struct {
	ID string
	// Permissions holds each permission once.
	Permissions []rebac.Permission
	Rules       policy.Rules
	// Preset names what the agent has besides, if anything. Keys are then those that the file sets for it.
	Preset string
	Keys   []string
}

// CodingPreset is the one preset.
const CodingPreset = "coding"

// Load reads and parses the policy file at path.
func Load(path string) (*File, error) { return load(path, Parse) }

func load(path string, parse func(path string, content []byte) (*File, error)) (*File, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("finding the policy file: %w", err)
	}
	content, err := readHead(absolute, MaxSize+1)
	if err != nil {
		return nil, fmt.Errorf("reading the policy file: %w", err)
	}
	// The file itself may be a link to a shared one; "./" still means the folder it is linked into.
	folder, err := filepath.EvalSymlinks(filepath.Dir(absolute))
	if err != nil {
		return nil, fmt.Errorf("finding the policy file's folder: %w", err)
	}
	return parse(filepath.Join(folder, filepath.Base(absolute)), content)
}

func readHead(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// Parse parses content as the policy file at the absolute path, without
// touching the file system. Its error joins a [*Problem] for each mistake.
func Parse(path string, content []byte) (*File, error) {
	return (&reader{path: path}).file(content)
}

// ParseStored is [Parse] for a copy that was synced. It lets pass the slips that an earlier release did.
func ParseStored(path string, content []byte) (*File, error) {
	return (&reader{path: path, isStored: true}).file(content)
}

func (r *reader) file(content []byte) (*File, error) {
	if len(content) > MaxSize {
		return nil, &Problem{Path: r.path, Message: fmt.Sprintf("a policy file may hold %d MiB at most: split it", MaxSize>>20)}
	}
	file := &File{Path: r.path, Content: content, IsFleet: r.isFleet}
	var described []policy.Program
	var classes []policy.ToolClass
	var tests *yaml.Node
	if root := r.document(content); root != nil {
		r.object(root, keys{
			"tests":    func(n *yaml.Node) { tests = n },
			"programs": func(n *yaml.Node) { described = r.programs(n, 0) },
			"servers":  func(n *yaml.Node) { classes = r.servers(n) },
			"agents": func(n *yaml.Node) {
				r.pairs(n, func(id, body *yaml.Node) { file.Agents = append(file.Agents, r.agent(id, body)) })
			},
		})
	}
	// They name agents, which may come later in the file.
	if tests != nil {
		file.Tests = r.tests(tests, file.Agents)
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	for i := range file.Agents {
		file.Agents[i].Rules.Programs = described
		file.Agents[i].Rules.ToolClasses = classes
	}
	return file, nil
}

// document returns the root of the file's one YAML document, or nil if there is none.
func (r *reader) document(content []byte) (root *yaml.Node) {
	decoder := yaml.NewDecoder(bytes.NewReader(withoutSurrogates(content)))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			r.problems = append(r.problems, syntaxProblem(r.path, content, err))
			return nil
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			r.fail(&document, "a second document starts here: remove the --- and list every agent under one agents key")
			return root
		default:
			root = document.Content[0]
		}
	}
}

// withoutSurrogates respells the strings of a JSON file that escapes a character as two halves, which YAML does not take.
func withoutSurrogates(content []byte) []byte {
	value := jsontext.Value(bytes.TrimPrefix(content, []byte("\ufeff")))
	if !bytes.Contains(bytes.ToLower(content), []byte(`\ud`)) || !value.IsValid(jsontext.AllowDuplicateNames(true)) {
		return content
	}
	return jsonString().ReplaceAllFunc(content, func(quoted []byte) []byte {
		plain, _ := jsontext.AppendUnquote(nil, quoted) // The whole is valid.
		return strconv.AppendQuoteToASCII(nil, string(plain))
	})
}

var jsonString = text.LazyRegexp(`"(?:[^"\\]|\\.)*"`)

// AgentIDs returns the ids of the agents that the files describe, sorted.
func AgentIDs(files ...*File) []string {
	ids := map[string]bool{}
	for _, file := range files {
		for _, agent := range file.Agents {
			ids[agent.ID] = true
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

// TopAgents returns the ids of the file's agents, without their subagents.
func (f *File) TopAgents() (ids []string) {
	for _, agent := range f.Agents {
		if !strings.Contains(agent.ID, "/") {
			ids = append(ids, agent.ID)
		}
	}
	return ids
}

// OnlyAgent returns the id of the file's agent, if it has just one and that is no superadmin, and otherwise "".
func (f *File) OnlyAgent() string {
	if ids := f.TopAgents(); len(ids) == 1 && ids[0] != SuperadminID {
		return ids[0]
	}
	return ""
}
