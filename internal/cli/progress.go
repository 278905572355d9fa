package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/goglm/goglm/glm"
)

// quickWork is how long work may take with no sign of progress.
const quickWork = 500 * time.Millisecond

// A Progress shows long work on a terminal, and nothing anywhere else.
type Progress struct {
	mu       sync.Mutex
	terminal *os.File
	label    string
	started  time.Time
	bar      *progressbar.ProgressBar
}

// NewProgress returns a bar for the standard error of a command.
func NewProgress(cmd *cobra.Command, label string) *Progress {
	p := &Progress{label: label, started: time.Now()}
	if file, ok := cmd.ErrOrStderr().(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = file
	}
	return p
}

// Show draws the bar, or a spinner if the total is -1.
func (p *Progress) Show(label string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.terminal == nil || time.Since(p.started) < quickWork {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(p.terminal),
			progressbar.OptionClearOnFinish(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	p.bar.Describe(label)
	_ = p.bar.Set(done) // a bar that cannot be drawn is no reason to stop
}

// Iteration shows how far a fit has come.
func (p *Progress) Iteration(i glm.Iteration) {
	p.Show(fmt.Sprintf("fitting: pass %d, deviance %.8g", i.Passes, i.Deviance), i.Passes, -1)
}

// Count shows how much of the work is done.
func (p *Progress) Count(done, total int) { p.Show(p.label, done, total) }

// Options returns the options that make a model's method show its progress on the bar.
func (p *Progress) Options(cmd *cobra.Command) []glm.Option {
	return []glm.Option{glm.Context(cmd.Context()), glm.WorkProgress(p.Count)}
}

// Finish clears the bar.
func (p *Progress) Finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
