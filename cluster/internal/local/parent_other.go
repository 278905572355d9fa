//go:build !linux

package local

import "os/exec"

// endWithParent leaves it to the scripts, which end their whole process group.
func endWithParent(*exec.Cmd) {}
