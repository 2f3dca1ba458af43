//go:build integration && linux

// Package keys tests that an agent can use the user's keys, and never holds them.
package keys

import (
	"testing"

	"example.com/remit/integration/harness"
)

func TestMain(m *testing.M) { harness.MainUnprivileged(m) }
