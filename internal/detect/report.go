// Package detect runs the built-in models over text, and defines the report
// that every detector gives. All ranges are in extract.Document.Text.
package detect

import (
	"errors"
	"fmt"

	"github.com/cordon/cordon/internal/span"
)

// MaxHits is the number of hits after which a detector may stop.
const MaxHits = 1000

// ErrTooManyHits is why a detector stopped at MaxHits.
var ErrTooManyHits = fmt.Errorf("stopped at the limit of %d findings", MaxHits)

// A Hit is a range of text that a detector scored.
type Hit struct {
	span.Span
	Detector string
	Score    float64
	// Reason is fixed wording: it never holds scanned text.
	Reason string
}

// A Report is one detector's account of its work. The zero Report says that
// nothing was examined.
type Report struct {
	Hits []Hit
	// Score is the highest given to any part of the text, hit or not.
	Score float64
	// Examined is the text that the detector really dealt with.
	Examined []span.Span
	// Err says why the rest was not. It never holds scanned text.
	Err error
	// Tolerated is set if the detector's own policy lets the rest through, and
	// Refused if it does not. With neither, the policy for incomplete scans decides.
	Tolerated, Refused bool
}

// ErrPanic stands for a panic, whose value might quote scanned text.
var ErrPanic = errors.New("internal error: a stage panicked")

// Guard runs stage, and returns ErrPanic if it panics.
func Guard(stage func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = ErrPanic
		}
	}()
	return stage()
}
