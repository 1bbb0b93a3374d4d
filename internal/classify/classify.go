// Package classify runs an outside classifier over all of a text, and combines several detectors' reports.
package classify

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/outside"
	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/internal/window"
)

// A Classifier is a cordon.Classifier with the way to run it.
type Classifier struct {
	Name     string
	Classify func(ctx context.Context, text string) (score float64, read int, err error)
	// Window and Overlap are in characters. Window is at least three times Overlap.
	Window, Overlap int
	// Threshold is the score from which a window is a hit.
	Threshold float64
}

// Run scores overlapping windows, until the text ends or a call fails.
func (c Classifier) Run(ctx context.Context, text []byte) (report detect.Report) {
	for start := 0; start < len(text); {
		if len(report.Hits) == detect.MaxHits {
			report.Err = detect.ErrTooManyHits
			break
		}
		offered := text[start:window.End(text, start, c.Window, c.Overlap)]
		score, read, err := c.score(ctx, offered)
		if err != nil {
			report.Err = err
			break
		}
		seen := span.Span{Start: start, End: start + read}
		report.Examined, report.Score = []span.Span{{End: seen.End}}, max(report.Score, score)
		if score >= c.Threshold {
			report.Hits = append(report.Hits, detect.Hit{Span: seen, Detector: c.Name, Score: score, Reason: "a classifier scored this window as an injection"})
		}
		if seen.End == len(text) {
			break
		}
		overlap := c.Overlap
		if read < len(offered) {
			overlap = utf8.RuneCount(offered[:read]) / 4
		}
		start = window.Next(text, seen.End, overlap)
	}
	return report
}

// score returns a valid score and the length of the whole characters read, or an error in fixed words.
func (c Classifier) score(ctx context.Context, text []byte) (float64, int, error) {
	type answer struct {
		score float64
		read  int
	}
	a, err := outside.Call(ctx, func() (a answer, err error) {
		a.score, a.read, err = c.Classify(ctx, string(text))
		return a, err
	})
	for a.read > 0 && a.read < len(text) && !utf8.RuneStart(text[a.read]) {
		a.read--
	}
	switch {
	case err == nil && a.score >= 0 && a.score <= 1 && a.read > 0 && a.read <= len(text):
		return a.score, a.read, nil
	case err == nil:
		return 0, 0, fmt.Errorf("%s answered out of range", c.Name)
	case ctx.Err() != nil:
		return 0, 0, context.Cause(ctx)
	}
	return 0, 0, fmt.Errorf("%s failed", c.Name)
}

// Agree keeps the hits from warn up if two reports have some, and otherwise only those from alone up.
func Agree(reports []detect.Report, warn, alone float64) {
	votes := 0
	for _, report := range reports {
		if slices.ContainsFunc(report.Hits, func(h detect.Hit) bool { return h.Score >= warn }) {
			votes++
		}
	}
	level := alone
	if votes >= 2 {
		level = warn
	}
	for i := range reports {
		reports[i].Hits = slices.DeleteFunc(reports[i].Hits, func(h detect.Hit) bool { return h.Score < level })
	}
}
