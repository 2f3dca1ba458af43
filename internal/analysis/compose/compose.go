// Package compose finds what the files of a Docker Compose project take from the machine beyond that project.
//
// It is asked when compose is about to run, and not by the hook, which must start without a YAML library.
package compose

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
)

// mostFiles ends the reading of files that include each other.
const mostFiles = 100

// Run is a run of a program, which may be compose.
type Run struct {
	Args   []string
	Dir    string
	Getenv func(name string) string
	// Projects are the folders that a container may be given as they are.
	Projects []string
}

// Needs returns what a run's compose files need. It is nil for another program, and for a subcommand that only looks or stops.
func Needs(run Run) []policy.Need {
	options, uses := parseArguments(run.Args)
	if !uses {
		return nil
	}
	r := &reader{Run: run, record: &effects.Record{Dir: run.Dir}, files: new(int)}
	files := r.absolute(options["--file"])
	if list := r.Getenv("COMPOSE_FILE"); files == nil && list != "" {
		files = r.absolute(strings.Split(list, cmp.Or(r.Getenv("COMPOSE_PATH_SEPARATOR"), ":")))
	}
	folders := r.absolute(options["--project-directory"])
	if files == nil {
		files = usualFiles(last(folders, run.Dir))
	}
	if files == nil {
		r.readVariables(options["--env-file"], last(folders, run.Dir))
	} else {
		r.base = last(folders, filepath.Dir(files[0]))
		r.readVariables(options["--env-file"], r.base)
	}
	if options["--file"] == nil && strings.Contains(r.variables+r.otherVariables, "COMPOSE_FILE") {
		r.unknown("COMPOSE_FILE", "a file of variables chooses the compose files: name them with -f")
	}
	for _, file := range files {
		r.readFile(file)
	}
	return r.record.Needs()
}

func last(values []string, otherwise string) string {
	if len(values) == 0 {
		return otherwise
	}
	return values[len(values)-1]
}

// parseArguments returns the values of compose's own options, and whether its subcommand makes use of the files.
func parseArguments(args []string) (options map[string][]string, uses bool) {
	switch args[0] {
	case "docker-compose", "podman-compose":
		args = args[1:]
	case "docker", "podman":
		if _, args = takeOptions(args[1:], "-c --context -H --host -l --log-level --config --tlscacert --tlscert --tlskey"); len(args) == 0 || args[0] != "compose" {
			return nil, false
		}
		args = args[1:]
	default:
		return nil, false
	}
	options, args = takeOptions(args, "-f --file -p --project-name --profile --env-file --project-directory --workdir --ansi --progress --parallel")
	idle := strings.Fields("down events exec images kill logs ls pause port ps rm stats stop top unpause version wait")
	return options, len(args) > 0 && !slices.Contains(idle, args[0])
}

// takeOptions returns the values of the leading options that take one, and the words after all the options.
func takeOptions(args []string, takingValues string) (options map[string][]string, rest []string) {
	options = map[string][]string{}
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		name, value, hasValue := strings.Cut(args[0], "=")
		if len(name) > 2 && name[1] != '-' {
			name, value, hasValue = name[:2], args[0][2:], true
		}
		if !slices.Contains(strings.Fields(takingValues), name) {
			continue
		}
		if !hasValue && len(args) > 1 {
			value, args = args[1], args[1:]
		}
		name = cmp.Or(map[string]string{"-f": "--file", "--workdir": "--project-directory"}[name], name)
		options[name] = append(options[name], value)
	}
	return options, args
}

// usualFiles returns all that compose may choose from, in the nearest folder that has one.
func usualFiles(dir string) (files []string) {
	for _, kind := range []string{"", ".override"} {
		for _, name := range []string{"compose*.yaml", "compose*.yml", "docker-compose*.yaml", "docker-compose*.yml"} {
			file := filepath.Join(dir, strings.Replace(name, "*", kind, 1))
			if _, err := os.Stat(file); err == nil {
				files = append(files, file)
			}
		}
		if files == nil && dir != "/" {
			return usualFiles(filepath.Dir(dir))
		}
	}
	return files
}

// reader reads the files of one project, or of one that it includes.
type reader struct {
	Run
	record *effects.Record
	files  *int
	// base is where relative paths start.
	base string
	// variables is the text of the files that give them values, and otherVariables that of files which may.
	variables, otherVariables string
	// isIncluded is set where further files may.
	isIncluded bool
}

func (r *reader) absolute(names []string) (paths []string) {
	for _, name := range names {
		if !filepath.IsAbs(name) {
			name = filepath.Join(r.Dir, name)
		}
		paths = append(paths, name)
	}
	return paths
}

func (r *reader) unknown(word, note string) { r.record.Execute(r.Dir, policy.UnknownPath, word, note) }

func (r *reader) readFile(name string) {
	r.touch(name, effects.Read)
	if *r.files++; *r.files > mostFiles {
		r.unknown(name, "the compose files include too many others")
		return
	}
	// Standard input, a URL and a pipe show nothing here.
	text := git.ReadFile(name)
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || fspath.Within("/dev", name) || fspath.Within("/proc", name) || text == "" && info.Size() > 0 {
		r.unknown(name, "this compose file cannot be read beforehand")
		return
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document any
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			// The error could quote a file that the agent may not read.
			r.unknown(name, "this compose file is not valid YAML")
			return
		}
		r.document(document)
	}
}

// touch records access to a path, unless that lies in a project.
func (r *reader) touch(name string, access effects.Access) {
	resolved, _ := r.record.Locate(r.base, effects.Literal(name))
	isClock := (name == "/etc/localtime" || name == "/etc/timezone") && access.Capabilities == effects.Read.Capabilities
	if !isClock && !slices.ContainsFunc(r.Projects, func(project string) bool { return fspath.Within(project, resolved) }) {
		r.record.Touch(r.base, effects.Literal(name), access)
	}
}
