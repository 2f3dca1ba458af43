package sandbox

import (
	"net/netip"
	"strings"
	"testing"

	"example.com/remit/internal/toolchain"
)

func TestOnlyACallWithItsOwnProxySetsJavasOptions(t *testing.T) {
	machine := &toolchain.Machine{JavaNetworkSettings: []toolchain.Fact{{Path: "/jdk/conf/net.properties"}}}
	sessions, own := netip.MustParseAddrPort("127.0.0.1:1000"), netip.MustParseAddrPort("127.0.0.1:2000")
	env := []string{"JAVA_TOOL_OPTIONS=-Xmx1g"}
	if got := lookUp(javaVariables(env, machine, sessions, sessions), "JAVA_TOOL_OPTIONS"); got != "-Xmx1g" {
		t.Errorf("with the session's proxy: %q", got)
	}
	if got := lookUp(javaVariables(env, machine, own, sessions), "JAVA_TOOL_OPTIONS"); !strings.HasPrefix(got, "-Xmx1g -D") || !strings.Contains(got, "-Dhttps.proxyPort=2000") {
		t.Errorf("with its own: %q", got)
	}
}
