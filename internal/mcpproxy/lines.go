package mcpproxy

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"strings"
	"sync"

	"github.com/cordon/cordon/internal/mcpwire"
)

// lines returns the lines of r until it ends or fails. A line past the limit
// is reported as soon as it passes it, and its rest is skipped.
func lines(r io.Reader, limit int) iter.Seq[frame] {
	return func(yield func(frame) bool) {
		reader := bufio.NewReaderSize(r, 32<<10)
		var line strings.Builder
		for skipping := false; ; {
			chunk, err := reader.ReadSlice('\n')
			more := errors.Is(err, bufio.ErrBufferFull)
			if !skipping {
				line.Write(chunk)
				f := frame{text: strings.TrimSuffix(line.String(), "\n")}
				if skipping = len(f.text) > limit; skipping {
					f.err = oversizeError(limit)
				}
				if skipping || !more {
					if line.Len() > 0 && !yield(f) {
						return
					}
					line.Reset()
				}
			}
			if err != nil && !more {
				return
			}
			skipping = skipping && more
		}
	}
}

// frames returns the lines of r that are not blank.
func frames(r io.Reader, limit int) iter.Seq[frame] {
	return func(yield func(frame) bool) {
		for f := range lines(r, limit) {
			if (f.err != nil || strings.TrimSpace(f.text) != "") && !yield(f) {
				return
			}
		}
	}
}

// A lineWriter writes whole frames from any goroutine.
type lineWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lineWriter) write(text string) error {
	if text == "" {
		return nil
	}
	line := mcpwire.OneLine(text) + "\n"
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := io.WriteString(l.w, line)
	return err
}
