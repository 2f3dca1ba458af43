//go:build integration && !linux

package harness

import (
	"errors"
	"os/exec"
)

func startIsolated(*exec.Cmd) error { return errors.ErrUnsupported }

func raiseLoopback() error { return nil }
