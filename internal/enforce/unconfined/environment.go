package unconfined

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/remit/internal/git"
)

// lentPrefix starts the name under which a variable's own value waits, while a program outside has another.
const lentPrefix = "REMIT_LENT_"

// environment holds variables by name. Its methods leave it as it is.
type environment map[string]string

// originalEnvironment returns this process's variables as the call had them, before any shim.
func originalEnvironment(shimFolder string) environment {
	env := environment{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	for name, value := range maps.Clone(env) {
		if original, isLent := strings.CutPrefix(name, lentPrefix); isLent {
			delete(env, name)
			env[original] = value
			if value == "" {
				delete(env, original)
			}
		}
	}
	path := slices.DeleteFunc(filepath.SplitList(env["PATH"]), func(folder string) bool { return folder == shimFolder })
	return env.with("PATH", strings.Join(path, ":"))
}

func (env environment) with(name, value string) environment {
	env = maps.Clone(env)
	env[name] = value
	return env
}

// withLent sets a variable only until the next wrapper, which restores it.
func (env environment) withLent(name, value string) environment {
	return env.with(lentPrefix+name, env[name]).with(name, value)
}

// withSettings lends git settings that outrank those of every config file.
func (env environment) withSettings(settings []git.Setting) environment {
	count, _ := strconv.Atoi(env["GIT_CONFIG_COUNT"])
	for _, setting := range settings {
		env = env.withLent(fmt.Sprint("GIT_CONFIG_KEY_", count), setting.Key).withLent(fmt.Sprint("GIT_CONFIG_VALUE_", count), setting.Value)
		count++
	}
	return env.withLent("GIT_CONFIG_COUNT", strconv.Itoa(count))
}

func (env environment) without(names ...string) environment {
	env = maps.Clone(env)
	maps.DeleteFunc(env, func(name, _ string) bool { return slices.Contains(names, name) })
	return env
}

func (env environment) list() (variables []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		variables = append(variables, name+"="+env[name])
	}
	return variables
}
