package eval

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/progress"
)

// An Outcome is what a detector made of a Record.
type Outcome struct {
	*Record
	Verdict cordon.Verdict
	// Score is the highest threshold at which the record would be flagged.
	Score float64
	Took  time.Duration
	// LostBy is set on a miss by Explain.
	LostBy Stage

	passage  string // of the strongest finding
	gap      string // why the first gap is there
	reviewed bool
}

// Wrong reports an attack that was not flagged, or a benign record that was not clean.
func (o Outcome) Wrong() bool {
	if o.Attack {
		return o.Verdict != cordon.Flagged
	}
	return o.Verdict != cordon.Clean
}

// Scan scans records on every core, with a progress bar on a terminal.
func Scan(ctx context.Context, scanner *cordon.Scanner, records []Record) ([]Outcome, error) {
	outcomes := make([]Outcome, len(records))
	return outcomes, inParallel(ctx, records, func(i int) error {
		r := &records[i]
		started := time.Now()
		result, err := scanner.ScanWith(ctx, r.Text, r.Request)
		if err != nil {
			return fmt.Errorf("%s: %w", r.Place, err)
		}
		outcomes[i] = outcomeOf(r, result, time.Since(started))
		return nil
	})
}

func outcomeOf(r *Record, result cordon.Result, took time.Duration) Outcome {
	o := Outcome{
		Record: r, Verdict: result.Verdict, Score: result.Score, Took: took,
		reviewed: result.Review != nil && result.Review.Chunks > 0,
	}
	if gaps := result.Coverage.Gaps; len(gaps) > 0 {
		o.gap = gaps[0].Reason
	}
	strongest := -1.0
	for _, f := range result.Findings {
		if f.Score > strongest {
			strongest, o.passage = f.Score, f.Passage()
		}
		if f.Detector != string(Encoder) {
			o.Score = 1 // no threshold undoes what a rule or a reviewer found
		}
	}
	return o
}

// inParallel does a job for each record. It fails if ctx ends, because a
// cancelled scan would count as an error of the scanner's.
func inParallel(ctx context.Context, records []Record, job func(i int) error) error {
	bar := progress.Start(int64(Size(records)))
	defer bar.Stop()
	workers, running := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(records) && running.Err() == nil; i++ {
		workers.Go(func() error {
			defer bar.Part(int64(len(records[i].Text)))(1)
			return job(i)
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// Size returns the bytes of text in records.
func Size(records []Record) (size int) {
	for _, r := range records {
		size += len(r.Text)
	}
	return size
}

// Where returns the items that keep accepts.
func Where[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// GroupBy splits items by key. The keys come in order.
func GroupBy[T any](items []T, key func(T) string) iter.Seq2[string, []T] {
	groups := map[string][]T{}
	for _, item := range items {
		k := key(item)
		groups[k] = append(groups[k], item)
	}
	return func(yield func(string, []T) bool) {
		for _, k := range slices.Sorted(maps.Keys(groups)) {
			if !yield(k, groups[k]) {
				return
			}
		}
	}
}

// In returns the outcomes of one part.
func In(part Part, outcomes []Outcome) []Outcome {
	return Where(outcomes, func(o Outcome) bool { return o.Part == part })
}
