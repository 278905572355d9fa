//go:build !unix

package harness

import "os/exec"

// cancelWithChildren has nothing to do where no peer can fork.
func cancelWithChildren(*exec.Cmd) {}
