package masking

import "syscall"

// endingWithParent has a command killed along with the process that masks its output.
func endingWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
