//go:build !linux

package sandbox

import (
	"errors"
	"fmt"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/logins"
)

var errLinuxOnly = errors.New("the sandbox is Linux only")

// Run refuses, since nothing here can confine the call.
func Run(Options, Call) (int, error) {
	return 0, fmt.Errorf("%w: with `sandbox: false` in the policy, the hook and the gateway enforce it here", errLinuxOnly)
}

// RunHelper finds no helper process, since only a sandbox starts one.
func RunHelper([]string) (exitCode int, isHelper bool) { return 0, false }

// Probe says that there is no sandbox here.
func Probe(string) error { return errLinuxOnly }

// HasBroker is false where there is no sandbox.
func HasBroker() bool { return false }

// Signer is empty where there is no sandbox, since git then signs for itself.
func Signer(*policy.Policy, string, []string) (string, error) { return "", nil }

// KernelGaps is empty where there is no sandbox.
func KernelGaps() []string { return nil }

// Logins is empty where there is no sandbox.
func Logins(*policy.Policy, []string) []logins.Found { return nil }
