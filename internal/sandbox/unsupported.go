//go:build !linux

package sandbox

import "errors"

var errLinuxOnly = errors.New("the sandbox is Linux only: here the hook and the gateway enforce the policy, so set `sandbox: false`")

// Run refuses, since nothing here can confine the call.
func Run(Options, Call) (int, error) { return 0, errLinuxOnly }

// Probe says that there is no sandbox here.
func Probe(string) error { return errLinuxOnly }

// KernelGaps is empty where there is no sandbox.
func KernelGaps() []string { return nil }
