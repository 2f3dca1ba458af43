package sandbox

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/rawx"
)

func lookUp(env []string, name string) (value string) {
	for _, variable := range env {
		if found, ok := strings.CutPrefix(variable, name+"="); ok {
			value = found
		}
	}
	return value
}

func (call Call) getenv(name string) string { return lookUp(call.Env, name) }

// networkSettings lead a call's programs to its proxy.
type networkSettings struct {
	proxyURL  string
	variables []string
	git       [][2]string
}

// environment returns the caller's variables with stand-ins for its credentials, and with the sandbox's own.
func environment(env []string, p *policy.Policy, files *plan.Plan, network networkSettings) []string {
	set := append([]string{"REMIT_AGENT_ID=" + p.Agent(), "REMIT_SANDBOX=1", "NODE_USE_ENV_PROXY=1"}, network.variables...)
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy"} {
		set = append(set, name+"="+network.proxyURL, strings.ToUpper(name)+"="+network.proxyURL)
	}
	if len(p.WorkTrees()) > len(p.Projects()) {
		// The project is a mount of its own, and its repository starts above it.
		set = append(set, "GIT_DISCOVERY_ACROSS_FILESYSTEM=1")
	}
	// A temporary folder that the policy grants is kept: the client's file tools can see into that one.
	temp := lookUp(env, "TMPDIR")
	if !path.IsAbs(temp) {
		temp = plan.UsualTemp
	}
	if !files.Enclosing(path.Clean(temp)).Access.Contains(rawx.Read | rawx.Write) {
		set = append(set, "TMPDIR="+files.Temp)
	}
	var kept []string
	sent := p.SentKeys()
	for _, variable := range env {
		switch name, value, _ := strings.Cut(variable, "="); {
		case strings.EqualFold(name, "no_proxy"):
		case slices.Contains(sent, name) && value != "" && !p.NamesVariable(name):
			kept = append(kept, name+"="+secret.NewSent("", name, value).StandIn)
		case p.PassesVariable(name, value):
			kept = append(kept, variable)
		case secret.VariableStandIn(name, value) != "":
			kept = append(kept, name+"="+secret.VariableStandIn(name, value))
		}
	}
	set = append(set, gitSettings(kept, slices.Concat(files.GitConfig, network.git))...)
	return append(slices.DeleteFunc(kept, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return lookUp(set, name) != ""
	}), set...)
}

// gitSettings adds to the settings that the environment already gives git.
// Git refuses a count with a gap in it, so one left by a withheld credential is closed.
func gitSettings(env []string, more [][2]string) (variables []string) {
	var settings [][2]string
	count, _ := strconv.Atoi(lookUp(env, "GIT_CONFIG_COUNT"))
	for i := range min(count, len(env)) {
		key, value := lookUp(env, fmt.Sprint("GIT_CONFIG_KEY_", i)), lookUp(env, fmt.Sprint("GIT_CONFIG_VALUE_", i))
		if key != "" && (value != "" || slices.Contains(env, fmt.Sprint("GIT_CONFIG_VALUE_", i, "="))) {
			settings = append(settings, [2]string{key, value})
		}
	}
	if settings = append(settings, more...); count == 0 && len(settings) == 0 {
		return nil
	}
	for i, setting := range settings {
		variables = append(variables, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	return append(variables, fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)))
}
