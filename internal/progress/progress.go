// Package progress shows a bar on standard error while long work prints nothing else.
package progress

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

// patience is how long the terminal stays silent before the bar appears.
const patience = 500 * time.Millisecond

// A Bar counts bytes. It is safe for concurrent use.
type Bar struct {
	mu          sync.Mutex
	done, total int64
	timer       *time.Timer // nil if the bar is never to show again
	display     *mpb.Progress
	bar         *mpb.Bar // nil while hidden
}

// Start returns a bar, which shows only on a terminal and if total is known.
func Start(total int64) *Bar {
	b := &Bar{total: total}
	if total > 0 && IsTerminal(os.Stderr) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.timer = time.AfterFunc(patience, b.show)
	}
	return b
}

// IsTerminal reports whether file is a terminal that takes escape sequences.
func IsTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Part returns a function to tell the share that is done of size bytes of the total.
func (b *Bar) Part(size int64) func(share float64) {
	var counted int64
	return func(share float64) {
		b.mu.Lock()
		defer b.mu.Unlock()
		more := max(int64(share*float64(size))-counted, 0)
		counted, b.done = counted+more, b.done+more
		if b.bar != nil {
			b.bar.SetCurrent(b.done)
		}
	}
}

// Beside returns a writer to file that first takes the bar out of the way.
func (b *Bar) Beside(file *os.File) io.Writer {
	if !IsTerminal(file) {
		return file
	}
	return beside{b, file}
}

type beside struct {
	*Bar
	file *os.File
}

func (w beside) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hide()
	if w.timer != nil {
		w.timer.Reset(patience)
	}
	return w.file.Write(p)
}

// Stop removes the bar for good.
func (b *Bar) Stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hide()
	b.timer = nil
}

func (b *Bar) show() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.timer == nil || b.bar != nil {
		return
	}
	b.display = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(40))
	b.bar = b.display.AddBar(b.total, mpb.BarRemoveOnComplete(),
		mpb.PrependDecorators(decor.Name("scanning")),
		mpb.AppendDecorators(decor.CountersKibiByte("% .1f of % .1f")))
	b.bar.SetCurrent(b.done)
}

func (b *Bar) hide() {
	if b.bar != nil {
		b.bar.Abort(true)
		b.display.Wait()
		b.bar = nil
	}
}
