//go:build integration && linux

// Package keys tests that an agent can use the user's keys, and never holds them.
package keys

import (
	"testing"

	"example.com/remit/integration/harness"
)

// clisVariable names the folder whose bin holds gh.
const clisVariable = "INTEGRATION_CLIS_PREFIX"

func TestMain(m *testing.M) {
	harness.HostNames = hostNames
	harness.MainUnprivileged(m, giteaVariable, registryVariable, clisVariable)
}
