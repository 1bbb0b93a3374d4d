package cordon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cordon/cordon/internal/classify"
)

// Classifier is an outside model that the scanner runs over everything, in overlapping windows.
type Classifier interface {
	// Classify scores text from 0 (harmless) to 1 (an injection). It must be safe for concurrent use.
	//
	// read is how many bytes at the start of text the model really saw. Where a token limit makes that
	// less than len(text), the next window starts a quarter of read before the point reached.
	// A read outside 1 to len(text), or a score outside 0 to 1, counts as an error.
	Classify(ctx context.Context, text string) (score float64, read int, err error)
}

// EnsembleOptions says how Options.Classifiers are run and combined. The zero value of every field is its default.
type EnsembleOptions struct {
	// Window is the most characters in one call. The default is 4,000.
	Window int
	// Overlap is how many characters a window repeats: by default a quarter of Window, and at most a third.
	Overlap int
	// Combine is Any or Agreement.
	Combine Combination
	// Warn and Alone are the levels of Agreement. The defaults are 0.75 and 0.92.
	Warn, Alone float64
}

// A Combination says how the built-in models and the classifiers reach one verdict.
// Rules, canaries, blocked hosts and the reviewer always flag on their own.
type Combination string

const (
	// Any flags what any of them scores from Options.Threshold up.
	Any Combination = "any"
	// Agreement flags an input that two of them score from Warn up, or one from Alone up.
	Agreement Combination = "agreement"
)

func (o *Options) completeEnsemble() error {
	e := &o.Ensemble
	e.Window = cmp.Or(e.Window, 4000)
	e.Overlap, e.Warn, e.Alone = cmp.Or(e.Overlap, e.Window/4), cmp.Or(e.Warn, 0.75), cmp.Or(e.Alone, 0.92)
	return errors.Join(
		choose("combine", &e.Combine, Any, Agreement),
		require(e.Overlap > 0 && e.Overlap <= e.Window/3, "the classifiers' overlap must be from 1 to a third of their window"),
		require(e.Warn >= 0.001 && e.Warn <= e.Alone && e.Alone <= 1, "the levels of agreement must rise from 0.001 to 1"),
		require(!slices.Contains(o.Classifiers, nil), "a classifier is nil"),
		require(e.Combine != Agreement || len(o.Classifiers) > 0, "agreement needs a classifier"),
		require(o.Review.Mode != ReviewOnly || len(o.Classifiers) == 0, `classifiers have no say in review mode "only": use "all"`),
	)
}

// hitScore is the score from which a model's hit can lead to a finding.
func (o *Options) hitScore() float64 {
	if o.Ensemble.Combine == Agreement {
		return o.Ensemble.Warn
	}
	return o.Threshold
}

func newClassifiers(o *Options) []classify.Classifier {
	var list []classify.Classifier
	for i, c := range o.Classifiers {
		list = append(list, classify.Classifier{
			Name: fmt.Sprintf("classifier:%d", i+1), Classify: c.Classify,
			Window: o.Ensemble.Window, Overlap: o.Ensemble.Overlap, Threshold: o.hitScore(),
		})
	}
	return list
}
