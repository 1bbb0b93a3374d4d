package detect

import (
	"bytes"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/model"
	"github.com/cordon/cordon/internal/span"
)

const (
	// slabBytes is the text that one core takes at a time. It is fixed so
	// that results do not depend on the number of cores.
	slabBytes = 16 << 10
	// SuspectScore is the score from which a window counts as a suspect.
	SuspectScore = 0.02
)

// Settings says how Models reads a text.
type Settings struct {
	Mode      int
	Threshold float64
	// Thorough sends every window through every layer of the encoder.
	Thorough bool
	// KeepWindows asks for ModelReport.Windows.
	KeepWindows bool
	// Progress, if set, is told the share of the text that is done.
	Progress func(share float64)
}

// A ModelReport is the built-in models' Report. Its lists are in text order.
type ModelReport struct {
	Report
	// Suspects is the windows from SuspectScore up that are not hits.
	Suspects []Hit
	// Windows is every window, with the last model that read it as Detector.
	Windows []Hit
}

// Models reads all of text in overlapping windows, on every core.
func Models(ctx context.Context, m *model.Model, text []byte, settings Settings) ModelReport {
	slabs := splitSlabs(text)
	j := &job{Settings: settings, model: m, text: text}
	reports := make([]ModelReport, len(slabs))
	var (
		next     atomic.Int64
		progress sync.Mutex
		done     int
	)
	work := func() {
		r := readers.Get().(*reader)
		defer readers.Put(r)
		for i := int(next.Add(1)) - 1; i < len(slabs); i = int(next.Add(1)) - 1 {
			reports[i].Err = Guard(func() error {
				if err := r.read(ctx, j, slabs[i], &reports[i]); err != nil || j.Progress == nil {
					return err
				}
				progress.Lock()
				defer progress.Unlock()
				done++
				j.Progress(float64(done) / float64(len(slabs)))
				return nil
			})
		}
	}
	var workers sync.WaitGroup
	for i := 1; i < len(slabs) && i < runtime.GOMAXPROCS(0); i++ {
		workers.Go(work)
	}
	work()
	workers.Wait()
	return join(reports)
}

func join(reports []ModelReport) ModelReport {
	var all ModelReport
	for _, r := range reports {
		all.Hits = append(all.Hits, r.Hits...)
		all.Suspects = append(all.Suspects, r.Suspects...)
		all.Windows = append(all.Windows, r.Windows...)
		all.Examined = append(all.Examined, r.Examined...)
		all.Score = max(all.Score, r.Score)
		if all.Err == nil {
			all.Err = r.Err
		}
	}
	return all
}

// splitSlabs cuts text at spaces, or between characters where it has none.
func splitSlabs(text []byte) []span.Span {
	const reach = 256
	var slabs []span.Span
	for start := 0; start < len(text); {
		end := start + slabBytes
		if end+reach >= len(text) {
			end = len(text)
		} else if i := bytes.IndexAny(text[end:end+reach], " \n"); i >= 0 {
			end += i
		}
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		slabs = append(slabs, span.Span{Start: start, End: end})
		start = end
	}
	return slabs
}
