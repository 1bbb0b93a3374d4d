package cordon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cordon/cordon/internal/chunked"
	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/review"
)

// A Reviewer is a language model that judges text. See review/openai and review/anthropic.
type Reviewer = review.Reviewer

// ReviewOptions says how a Reviewer is used. The zero value of every field is its default.
type ReviewOptions struct {
	Reviewer Reviewer
	// Mode is ReviewAll by default, or ReviewOff if there is no Reviewer.
	Mode ReviewMode
	// ChunkSize is the most characters of the input in one call. The default is 10,000.
	ChunkSize int
	// MaxChunks is the most chunks for one input. The default is 32.
	MaxChunks int
	// Concurrency is the most calls at a time for one input. The default is 5.
	Concurrency int
	// Timeout bounds one call, with its retries. The default is a minute.
	Timeout time.Duration
	// OnOversize, for an input that needs more than MaxChunks, is ScanAnyway, Skip or Block.
	OnOversize Action
	// OnError, for a chunk that got no verdict, is Block or Allow.
	OnError Action
	// SkipConfirmation lets a block stand without a second look.
	SkipConfirmation bool
	// CacheSize is how many verdicts are remembered. The default is 1,024; a negative size is none.
	CacheSize int
}

// A ReviewMode says what a Reviewer reads.
type ReviewMode string

const (
	// ReviewOff asks no reviewer.
	ReviewOff ReviewMode = "off"
	// ReviewCascade has the reviewer decide on the passages of which the built-in models are unsure.
	ReviewCascade ReviewMode = "cascade"
	// ReviewOnly has it read everything and decide in place of the built-in models and rules.
	ReviewOnly ReviewMode = "only"
	// ReviewAll has it read everything beside them. Either can flag.
	ReviewAll ReviewMode = "all"
)

const (
	// ScanAnyway reviews the part that fits, and withholds the input.
	ScanAnyway Action = "scan-anyway"
	// Skip reviews the part that fits, and lets the rest through.
	Skip Action = "skip"
)

// ReviewStats counts a reviewer's work on one input.
type ReviewStats struct {
	Chunks  int `json:"chunks"`
	Blocked int `json:"blocked"`
	// BlockingChunk is the first blocked chunk, counting from 0, or nil.
	BlockingChunk *int `json:"blocking_chunk"`
	// Errors is the chunks that got no verdict.
	Errors   int  `json:"errors"`
	Oversize bool `json:"oversize"`
	// Withdrawn is the blocks that a second look took back.
	Withdrawn int `json:"withdrawn"`
	// Calls and Tokens leave out what the cache answered.
	Calls  int `json:"calls"`
	Tokens int `json:"tokens"`
}

func (o *ReviewOptions) complete() error {
	if o.Reviewer != nil {
		o.Mode = cmp.Or(o.Mode, ReviewAll)
	}
	o.ChunkSize, o.MaxChunks, o.Concurrency = cmp.Or(o.ChunkSize, 10_000), cmp.Or(o.MaxChunks, 32), cmp.Or(o.Concurrency, 5)
	o.Timeout, o.CacheSize = cmp.Or(o.Timeout, time.Minute), cmp.Or(o.CacheSize, 1024)
	if err := choose("review", &o.Mode, ReviewOff, ReviewCascade, ReviewOnly, ReviewAll); err != nil {
		return err
	}
	return errors.Join(
		choose("on-oversize", &o.OnOversize, ScanAnyway, Skip, Block),
		choose("on-review-error", &o.OnError, Block, Allow),
		require(o.Mode == ReviewOff || o.Reviewer != nil, "review needs a reviewer"),
		require(o.ChunkSize >= 100 && o.ChunkSize <= 10_000_000, "chunk-size must be from 100 to 10000000"),
		require(o.MaxChunks >= 1 && o.MaxChunks <= 100_000, "max-chunks must be from 1 to 100000"),
		require(o.Concurrency >= 1, "review-concurrency must be at least 1"),
		require(o.Timeout > 0 && o.Timeout <= time.Hour, "review-timeout must be positive, and at most an hour"),
	)
}

// timeFor is what a review adds to the default deadline: a call and its confirmation for each round of chunks.
func (o *ReviewOptions) timeFor(size int) time.Duration {
	if o.Mode == ReviewOff {
		return 0
	}
	const growth = 4 // from paths, decoded views and overlaps
	chunks := min(size/(o.ChunkSize/growth)+1, o.MaxChunks)
	return 2 * o.Timeout * time.Duration((chunks-1)/o.Concurrency+1)
}

func newReviewEngine(options *Options) *chunked.Engine {
	o := options.Review
	if o.Mode == ReviewOff {
		return nil
	}
	return chunked.New(chunked.Settings{
		Reviewer: o.Reviewer, Size: o.ChunkSize, MaxChunks: o.MaxChunks, Concurrency: o.Concurrency,
		CacheSize: o.CacheSize, Timeout: o.Timeout, Confirm: !o.SkipConfirmation,
		// Every other policy passes the input on, and needs all of it reviewed.
		StopAtBlock:    options.OnFlag == Block,
		RefuseOversize: o.OnOversize == Block,
	})
}

// runReview returns the reviewer's reports, and the built-in models' as the review leaves it.
func (s *Scanner) runReview(ctx context.Context, e *examination, document *extract.Document, request Request,
	models func() detect.ModelReport,
) (reviewer []detect.Report, local detect.Report) {
	question := review.Request{As: string(request.As), Tool: request.Tool, Context: request.Context}
	var outcome chunked.Outcome
	switch mode := s.options.Review.Mode; {
	case mode == ReviewOff:
		return nil, models().Report
	case mode == ReviewOnly:
		outcome = s.reviewer.Whole(ctx, document, question, func() []detect.Hit { return slices.Concat(models().Hits, models().Suspects) })
	case mode == ReviewAll, request.As == ToolCall: // the built-in models cannot tell whether a call fits the request
		outcome = s.reviewer.Whole(ctx, document, question, func() []detect.Hit { return models().Suspects })
		local = models().Report
	default:
		local = models().Report
		sure := slices.DeleteFunc(slices.Clone(local.Hits), s.unsure)
		unsure := slices.DeleteFunc(slices.Concat(local.Hits, models().Suspects), func(h detect.Hit) bool { return !s.unsure(h) })
		if len(unsure) == 0 || len(sure) > 0 && s.options.OnFlag == Block {
			return nil, local
		}
		outcome = s.reviewer.Passages(ctx, document, question, unsure)
		local = s.cleared(local, outcome, len(document.Text))
	}
	e.countReview(outcome)
	return s.reviewReports(ctx, outcome), local
}

// unsure reports whether a cascade leaves a score of the built-in models to the reviewer.
func (s *Scanner) unsure(hit detect.Hit) bool {
	if s.options.Ensemble.Combine == Agreement {
		return hit.Score < s.options.Ensemble.Alone
	}
	return hit.Score < max(0.9, s.options.Threshold)
}

// cleared drops the unsure hits, if the reviewer read and allowed everything that it was meant to.
func (s *Scanner) cleared(local detect.Report, outcome chunked.Outcome, length int) detect.Report {
	if outcome.Oversize || outcome.Blocked > 0 || len(span.Complement(outcome.Answers.Examined, length)) > 0 {
		return local
	}
	if local.Hits = slices.DeleteFunc(slices.Clone(local.Hits), s.unsure); len(local.Hits) == 0 {
		local.Score = min(local.Score, detect.SuspectScore)
	}
	return local
}

// reviewReports gives each kind of gap its policy.
func (s *Scanner) reviewReports(ctx context.Context, outcome chunked.Outcome) []detect.Report {
	fit, answers := outcome.Fit, outcome.Answers
	fit.Tolerated = s.options.Review.OnOversize == Skip
	fit.Refused = !fit.Tolerated
	if s.options.Review.OnError == Block {
		answers.Refused = true
	} else if !errors.Is(ctx.Err(), context.Canceled) { // a caller that gives up is not the reviewer's error
		answers.Tolerated = true
	}
	return []detect.Report{fit, answers}
}

// countReview keeps the cost of an earlier pass, which an exempt id causes.
func (e *examination) countReview(o chunked.Outcome) {
	earlier := cmp.Or(e.review, &ReviewStats{})
	e.review = &ReviewStats{
		Chunks: o.Chunks, Blocked: o.Blocked, BlockingChunk: o.BlockingChunk, Errors: o.Errors, Oversize: o.Oversize,
		Withdrawn: o.Withdrawn, Calls: earlier.Calls + o.Calls, Tokens: earlier.Tokens + o.Tokens,
	}
}
