//go:build unix

package harness

import (
	"os/exec"
	"syscall"
)

// cancelWithChildren makes the command's Cancel end the processes that it has forked too.
func cancelWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
