package sandbox

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/programs"
	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/internal/text"
)

func nameOf(variable string) string {
	name, _, _ := strings.Cut(variable, "=")
	return name
}

// withVariables returns an environment with some variables set. One with no "=" is removed.
func withVariables(env []string, variables ...string) []string {
	env = slices.Clone(env)
	for _, variable := range variables {
		env = slices.DeleteFunc(env, func(other string) bool { return nameOf(other) == nameOf(variable) })
		if strings.Contains(variable, "=") {
			env = append(env, variable)
		}
	}
	return env
}

// changedVariables returns what [withVariables] needs to make one environment of another, but for Remit's own.
func changedVariables(before, after []string) (changed []string) {
	for _, variable := range before {
		if name := nameOf(variable); !slices.ContainsFunc(after, func(other string) bool { return nameOf(other) == name }) {
			changed = append(changed, name)
		}
	}
	for _, variable := range after {
		if searchPath, isPath := strings.CutPrefix(variable, "PATH="); isPath && !slices.Contains(before, variable) {
			changed = append(changed, "PATH="+stub.WithoutStubs(searchPath))
		} else if !slices.Contains(before, variable) {
			changed = append(changed, variable)
		}
	}
	return slices.DeleteFunc(changed, func(variable string) bool { return strings.HasPrefix(variable, "REMIT_") || nameOf(variable) == "PWD" })
}

// takeVariables adds the stub's harmless variables. Git also gets those that the call's text sets, as its hooks expect
// them and could do all that a variable can. Any other program would act on the wrong thing without one, and so does not run outside.
func (run *programRun) takeVariables() error {
	for _, variable := range changedVariables(run.parent.env, run.Env) {
		name, value, _ := strings.Cut(variable, "=")
		isInText := regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `\+?=`).MatchString(run.parent.call.Command)
		switch {
		case programs.IsHarmlessVariable(name, value), isInText && run.name() == "git":
			run.env = withVariables(run.env, variable)
		case !isInText, name == "PATH":
		case run.name() == "gh":
			run.parent.Tell("gh runs without the call's " + text.Printable(name) + ", since a variable could make it load a file")
		default:
			return fmt.Errorf("it does not run outside the sandbox with the call's %s, since a variable could make it load a file: use one of its options", name)
		}
	}
	return nil
}
