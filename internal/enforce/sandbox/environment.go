package sandbox

import (
	"fmt"
	"net/netip"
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

// environment returns the caller's variables without its credentials, and with the sandbox's own.
func environment(env []string, p *policy.Policy, files *plan.Plan, proxy netip.AddrPort) []string {
	set := []string{"REMIT_AGENT_ID=" + p.Agent, "REMIT_SANDBOX=1", "NODE_USE_ENV_PROXY=1"}
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy"} {
		set = append(set, name+"=http://"+proxy.String(), strings.ToUpper(name)+"=http://"+proxy.String())
	}
	// A temporary folder that the policy grants is kept: the client's file tools can see into that one.
	temp := lookUp(env, "TMPDIR")
	if !path.IsAbs(temp) {
		temp = plan.UsualTemp
	}
	if !files.Enclosing(path.Clean(temp)).Access.Contains(rawx.Read | rawx.Write) {
		set = append(set, "TMPDIR="+files.Temp)
	}
	kept := slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return strings.EqualFold(name, "no_proxy") || isCredential(name, value) && !isNamed(p, name)
	})
	set = append(set, gitSettings(kept, files.GitConfig)...)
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
		if key != "" && value != "" {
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

// isCredential goes by a variable's name, and by whether the log would mask its value.
func isCredential(name, value string) bool {
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r < 'A' || r > 'Z' })
	isTelling := func(word string) bool {
		return slices.Contains([]string{"KEY", "KEYS", "PASS", "PAT", "AUTH", "DSN", "COOKIE", "JWT", "BEARER", "WEBHOOK", "PW"}, word) ||
			slices.ContainsFunc(
				[]string{"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "APIKEY", "ACCESSKEY", "PRIVATEKEY"},
				func(ending string) bool { return strings.HasSuffix(word, ending) })
	}
	isByName := slices.ContainsFunc(words, isTelling) || strings.HasSuffix(name, "_PWD")
	return isByName && !strings.HasPrefix(name, "GIT_CONFIG_KEY_") || secret.Mask(value) != value
}

// isNamed reports whether the policy, and each ceiling that asks for a sandbox, lets a variable through.
func isNamed(p *policy.Policy, name string) bool {
	matches := func(pattern string) bool {
		prefix, isPattern := strings.CutSuffix(pattern, "*")
		return pattern == name || isPattern && strings.HasPrefix(name, prefix)
	}
	return slices.ContainsFunc(p.Env, matches) &&
		!slices.ContainsFunc(p.Ceilings, func(ceiling *policy.Policy) bool { return ceiling.Sandbox && !isNamed(ceiling, name) })
}
