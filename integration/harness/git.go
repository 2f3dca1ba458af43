//go:build integration

package harness

import (
	"os"
	"testing"
)

// NewGit returns the path of a git that has reftable and configured hooks, which the system's may lack.
func NewGit(t *testing.T) string {
	t.Helper()
	program := os.Getenv("INTEGRATION_NEW_GIT")
	if program == "" {
		t.Fatal("git 2.54 or later is not installed: run these tests with scripts/integration")
	}
	return program
}
