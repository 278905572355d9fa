package local

import (
	"os/exec"
	"syscall"
)

// endWithParent covers the exits that run no deferred call.
func endWithParent(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
