// Package chunked has a reviewer read a document of any size, in overlapping
// chunks, and accounts for what it read.
package chunked

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"

	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/review"
)

// MaxContext is the most bytes of context, the tool's name included. Every call carries all of it.
const MaxContext = 200_000

var (
	errLongContext = fmt.Errorf("the context for the reviewer is longer than %d bytes", MaxContext)
	errSettled     = errors.New("the review stopped at a confirmed block")
)

// Settings has no defaults: every number but CacheSize must be positive.
type Settings struct {
	Reviewer review.Reviewer
	// Size is in characters.
	Size, MaxChunks, Concurrency int
	// CacheSize is how many verdicts are remembered.
	CacheSize int
	// Timeout bounds one call.
	Timeout time.Duration
	// Confirm has each block checked by a second call.
	Confirm bool
	// StopAtBlock cancels the other chunks once a block stands.
	StopAtBlock bool
	// RefuseOversize makes no call if not everything fits.
	RefuseOversize bool
}

// An Engine is safe for concurrent use.
type Engine struct {
	Settings
	cache *lru.Cache[digest, review.Verdict] // nil if there is none
}

// New returns an Engine.
func New(settings Settings) *Engine {
	e := &Engine{Settings: settings}
	if settings.CacheSize > 0 {
		e.cache, _ = lru.New[digest, review.Verdict](settings.CacheSize) // it refuses no positive size
	}
	return e
}

// An Outcome is two reports, because different policies decide on their gaps.
type Outcome struct {
	// Fit accounts for what went into chunks, or did not need to.
	Fit detect.Report
	// Answers has the hits, and accounts for what went into chunks.
	Answers detect.Report

	Chunks, Blocked, Errors, Withdrawn, Calls, Tokens int
	// BlockingChunk counts from 0. It is the first of the Blocked.
	BlockingChunk *int
	Oversize      bool
}

// Whole reviews all of a document. Request gives all but the text of each question.
// If the text is long enough to dilute them and there is a chunk to spare, it asks
// for suspects, and has the highest of them read once more on their own.
func (e *Engine) Whole(ctx context.Context, document *extract.Document, request review.Request, suspects func() []detect.Hit) Outcome {
	if len(document.Text) <= 2*focusBytes {
		suspects = nil
	}
	return e.review(ctx, document, []span.Span{{End: len(document.Text)}}, request, suspects)
}

// Passages reviews only some passages of a document, with their surroundings.
func (e *Engine) Passages(ctx context.Context, document *extract.Document, request review.Request, unsure []detect.Hit) Outcome {
	return e.review(ctx, document, passages(document, unsure, surroundings), request, nil)
}

func (e *Engine) review(ctx context.Context, document *extract.Document, wanted []span.Span, request review.Request, suspects func() []detect.Hit) Outcome {
	text := document.Text
	chunks := split(document, wanted, e.Size, e.MaxChunks)
	if len(chunks) == 0 && request.As == "call" { // a call with no arguments can still do harm
		chunks = []chunk{{sheet: &sheet{document: document}}}
	}
	covers := make([][]span.Span, len(chunks))
	for i, c := range chunks {
		covers[i] = c.covers()
	}
	planned := slices.Concat(covers...)

	var o Outcome
	o.Fit.Examined = withWordless(text, append(span.Complement(wanted, len(text)), planned...))
	if o.Oversize = len(span.Complement(o.Fit.Examined, len(text))) > 0; o.Oversize {
		o.Fit.Err = fmt.Errorf("too long for the reviewer's %d chunks of %d characters (--max-chunks)", e.MaxChunks, e.Size)
	}
	switch {
	case len(request.Context)+len(request.Tool) > MaxContext:
		o.Answers = detect.Report{Err: errLongContext, Refused: true}
		return o
	case o.Oversize && e.RefuseOversize:
		o.Answers = detect.Report{Err: o.Fit.Err, Refused: true}
		return o
	}

	r := run{Engine: e, request: request}
	answers := r.askAll(ctx, chunks, func() []chunk {
		if suspects == nil {
			return nil
		}
		return focus(document, suspects(), e.Size)
	})
	answered := span.Complement(planned, len(text)) // Fit accounts for that
	for i, a := range answers {
		extra := i == len(chunks)
		if o.add(i, a, extra); a.err == nil && !extra {
			answered = append(answered, covers[i]...)
		}
	}
	o.Answers.Examined = span.Merge(answered)
	o.Calls, o.Tokens = int(r.calls.Load()), int(r.tokens.Load())
	return o
}

// add counts an answer. The extra chunk repeats others, so it is among the Blocked only if none of them is.
func (o *Outcome) add(index int, a answer, extra bool) {
	o.Chunks++
	o.Withdrawn += a.withdrawn
	switch {
	case errors.Is(a.err, errSettled):
		if !extra { // it holds nothing that the others do not
			o.Answers.Err = cmp.Or(o.Answers.Err, a.err)
		}
	case a.err != nil:
		if o.Errors++; o.Errors == 1 {
			o.Answers.Err = a.err
		}
	case len(a.blocked) > 0:
		if o.Blocked == 0 {
			o.Blocked, o.BlockingChunk, o.Answers.Score = 1, &index, 0
		} else if !extra {
			o.Blocked++
		}
		o.Answers.Score = max(o.Answers.Score, a.score)
		for _, at := range a.blocked {
			o.Answers.Hits = append(o.Answers.Hits, detect.Hit{Span: at, Detector: "reviewer", Score: a.score, Reason: a.reason})
		}
	case o.Blocked == 0:
		o.Answers.Score = max(o.Answers.Score, a.score)
	}
}

// A run is the calls about one document.
type run struct {
	*Engine
	request       review.Request
	calls, tokens atomic.Int64
}

// askAll returns an answer for each chunk, and one more if extra gives a chunk.
func (r *run) askAll(ctx context.Context, chunks []chunk, extra func() []chunk) []answer {
	ctx, settle := context.WithCancelCause(ctx)
	defer settle(nil)
	var group errgroup.Group
	if len(chunks) != r.Concurrency || r.Concurrency == 1 { // the extra chunk does not turn one round into two
		group.SetLimit(r.Concurrency)
	}
	answers := make([]answer, 0, len(chunks)+1)
	start := func(chunks []chunk, settles bool) {
		for _, c := range chunks {
			answers = append(answers, answer{err: detect.ErrPanic})
			a := &answers[len(answers)-1]
			group.Go(func() error {
				return detect.Guard(func() error {
					if *a = r.judge(ctx, c); len(a.blocked) > 0 && settles {
						settle(errSettled)
					}
					return nil
				})
			})
		}
	}
	start(chunks, r.StopAtBlock)
	if len(chunks) < r.MaxChunks && ctx.Err() == nil {
		start(extra(), false) // the chunk that holds the same passage says better where it is
	}
	_ = group.Wait() // a panic leaves its error in the answer
	return answers
}
