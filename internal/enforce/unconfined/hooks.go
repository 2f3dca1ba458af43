package unconfined

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"example.com/remit/internal/git"
	"example.com/remit/internal/text"
)

const (
	// hooksVariable tells a hook's stand-in where the real ones are.
	hooksVariable = "REMIT_GIT_HOOKS"
	// driverRunner is the name under which git has a filter or a driver run in the sandbox.
	driverRunner = "remit-confined"
)

var errRunsProjectCode = errors.New("git's hooks, filters and drivers may run the project's code")

// standInsFor returns a folder of hooks that each run its namesake in the sandbox.
// It holds no others, since git runs some for every ref that it changes.
func (e wrapper) standInsFor(hooks string) (string, error) {
	var names []string
	entries, _ := os.ReadDir(hooks)
	for _, entry := range entries {
		if isExecutable(filepath.Join(hooks, entry.Name())) && !strings.Contains(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	if names == nil {
		return os.DevNull, nil
	}
	folder := filepath.Join(e.Folder, ".hooks", fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(names, "/")))))
	return folder, e.Link(folder, names...)
}

func (e wrapper) hook(name string, args []string) (int, error) {
	hook := filepath.Join(e.env[hooksVariable], name)
	if git.IsLFSHook(name, git.ReadFile(hook)) {
		// It uploads, and so needs the keys. What runs is the program that it names, and not the file.
		return e.git(append([]string{"lfs", name}, args...))
	}
	return e.confined(name, untrusted(hook, args), e.unpinned(), errRunsProjectCode)
}

// unpinned is the environment that git gives a hook when it has found its repository by itself.
func (e wrapper) unpinned() environment {
	return e.env.without("GIT_DIR", "GIT_WORK_TREE", hooksVariable)
}

// driver runs a line of sh, the first argument, with the others as its parameters.
func (e wrapper) driver(args []string) (int, error) {
	if len(args) == 0 {
		return 0, errors.New("no command was given")
	}
	return e.confined("a filter or driver", untrusted("sh", append([]string{"-c", args[0], "sh"}, args[1:]...)), e.unpinned(), errRunsProjectCode)
}

// confinedDrivers returns settings that make the programs which work on a project's files run in the sandbox.
func (g *gitRun) confinedDrivers() (confined []git.Setting) {
	runner := text.ShellWord(filepath.Join(g.Folder, driverRunner))
	for _, setting := range g.config {
		command := g.config.Get(setting.Key)
		switch driver := git.DriverOf(setting.Key); {
		case command == "" || strings.HasPrefix(setting.Key, "filter.lfs."):
			continue
		case driver == git.PlaceholderDriver:
			setting.Value = strings.ReplaceAll(runner, "%", "%%") + " " + withParameters(command)
		case driver == git.ProcessDriver:
			setting.Value = runner + " " + text.ShellWord(command)
		case driver == git.ArgumentDriver:
			setting.Value = runner + " " + text.ShellWord(command+` "$@"`)
		default:
			continue
		}
		confined = append(confined, setting)
	}
	return confined
}

// withParameters quotes a command, and moves its placeholders, such as %f, out after it. Git quotes what it puts in their place.
func withParameters(command string) string {
	var placeholders []string
	line := regexp.MustCompile(`%[%fOABLPSXY]`).ReplaceAllStringFunc(command, func(placeholder string) string {
		if placeholder == "%%" {
			return placeholder
		}
		placeholders = append(placeholders, placeholder)
		return fmt.Sprintf(`"${%d}"`, len(placeholders))
	})
	return strings.Join(append([]string{text.ShellWord(line)}, placeholders...), " ")
}
