package harness

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
)

// DefaultPeerDir returns the folder of the environments: GOGLM_PEERS, or else one in the user's cache.
func DefaultPeerDir() string {
	cache, _ := os.UserCacheDir()
	return cmp.Or(os.Getenv("GOGLM_PEERS"), filepath.Join(cache, "goglm", "peers"))
}

// Command returns a call of the environment's interpreter, after installing it under root if it is absent.
func (e Env) Command(ctx context.Context, root string, args ...string) (*exec.Cmd, error) {
	if !e.installed(root) {
		if err := e.install(ctx, root); err != nil {
			return nil, err
		}
	}
	cmd := exec.CommandContext(ctx, e.interpreter(root), args...)
	cmd.Stderr = os.Stderr
	return cmd, nil
}
