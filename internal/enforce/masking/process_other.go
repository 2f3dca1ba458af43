//go:build !linux

package masking

import "syscall"

// endingWithParent has no means here. A command whose output is no longer read ends at its next write.
func endingWithParent() *syscall.SysProcAttr { return nil }
