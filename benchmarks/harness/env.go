package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/cpu"
)

// An Env is a conda environment that holds peers.
type Env struct {
	folder, program, extension string
	packages                   string
}

// The environments. The R packages are in three, because together they resolve to an R too old for
// fastglm and fixest.
var (
	Python = Env{"py", "python", ".py", "python=3.11 glum statsmodels scikit-learn pandas pyarrow threadpoolctl"}
	RFast  = Env{"rfast", "Rscript", ".R", "r-base r-fastglm r-speedglm r-fixest r-glmnet r-data.table r-biglm"}
	RInfer = Env{"rinfer", "Rscript", ".R", "r-base r-sandwich r-brglm2 r-marginaleffects r-mass r-nnet r-boot " +
		"r-car r-ordinal r-mcmcpack r-statmod r-tweedie"}
	RMixed = Env{"rmix", "Rscript", ".R", "r-base r-lme4 r-lmertest r-glmmtmb r-mgcv r-fixest r-betareg r-pscl " +
		"r-survival r-emmeans r-car r-jsonlite r-sandwich r-numderiv r-marginaleffects r-statmod"}
)

func (e Env) interpreter(root string) string {
	return filepath.Join(root, e.folder, "bin", e.program)
}

func (e Env) installed(root string) bool {
	_, err := os.Stat(e.interpreter(root))
	return err == nil
}

func (e Env) install(ctx context.Context, root string) error {
	args := []string{"create", "-y", "-p", filepath.Join(root, e.folder), "--override-channels", "-c", "conda-forge"}
	cmd := exec.CommandContext(ctx, "micromamba", append(args, strings.Fields(e.packages)...)...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("installing the %s environment: %w", e.folder, err)
	}
	return nil
}

// versions lists the installed packages, from conda's records, which are named NAME-VERSION-BUILD.json.
func (e Env) versions(root string) string {
	var found []string
	for _, spec := range strings.Fields(e.packages + " libopenblas") {
		name, _, _ := strings.Cut(spec, "=")
		records, _ := filepath.Glob(filepath.Join(root, e.folder, "conda-meta", name+"-[0-9]*.json"))
		for _, record := range records {
			version, _, _ := strings.Cut(filepath.Base(record)[len(name)+1:], "-")
			found = append(found, name+" "+version)
		}
	}
	return strings.Join(found, ", ")
}

// peerEnviron gives the peers as many threads as we have, and lets OpenBLAS choose its own kernel.
// Where we run without AVX-512, as under GODEBUG=cpu.avx512f=off, so do OpenBLAS, NumPy and the C library.
func peerEnviron() []string {
	environ := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "OPENBLAS_CORETYPE=") || strings.HasPrefix(setting, "OPENBLAS_L2_SIZE=")
	})
	if cpu.X86.HasAVX2 && !cpu.X86.HasAVX512F {
		environ = append(environ, "OPENBLAS_CORETYPE=Haswell",
			"NPY_DISABLE_CPU_FEATURES=X86_V4 AVX512_ICL AVX512_SPR",
			"GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F,-AVX512DQ,-AVX512BW,-AVX512VL")
	}
	cores := strconv.Itoa(runtime.GOMAXPROCS(0))
	return append(environ, "OMP_NUM_THREADS="+cores, "OPENBLAS_NUM_THREADS="+cores)
}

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
