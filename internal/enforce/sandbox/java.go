package sandbox

import (
	"net/netip"
	"slices"
	"strings"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/toolchain"
)

// withJavaProxy makes the session's proxy the default of each JVM. JAVA_TOOL_OPTIONS would
// do so too, but a JVM prints that variable at each start, ahead of what scripts parse.
func withJavaProxy(files *plan.Plan, machine *toolchain.Machine, proxy netip.AddrPort) *plan.Plan {
	settings := slices.Clone(machine.JavaNetworkSettings)
	for i := range settings {
		settings[i].Text += "\n" + strings.Join(toolchain.JavaProxy(proxy), "\n") + "\n"
	}
	return files.WithOverlays(settings)
}

// javaVariables returns what else it takes for a call's JVMs to use its proxy, which may be another than the session's.
func javaVariables(env []string, machine *toolchain.Machine, proxy, sessions netip.AddrPort) []string {
	if len(machine.JavaNetworkSettings) == 0 {
		return env
	}
	env = slices.Clone(env)
	add := func(name, options string) {
		value := strings.TrimSpace(lookUp(env, name) + " " + options)
		env = append(slices.DeleteFunc(env, func(variable string) bool { return strings.HasPrefix(variable, name+"=") }), name+"="+value)
	}
	// Maven 3.9 and later pass over the JVM's proxy unless they are told.
	add("MAVEN_OPTS", "-Daether.connector.http.useSystemProperties=true -Daether.transport.apache.useSystemProperties=true")
	if proxy != sessions {
		add("JAVA_TOOL_OPTIONS", "-D"+strings.Join(toolchain.JavaProxy(proxy), " -D"))
	}
	return env
}
