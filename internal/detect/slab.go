package detect

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cordon/cordon/internal/model"
	"github.com/cordon/cordon/internal/screen"
	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/internal/tokenizer"
	"github.com/cordon/cordon/internal/window"
)

const (
	// screenCeiling keeps a window that only the screen read below any useful threshold.
	screenCeiling = 1e-4
	maxRemembered = 1 << 15
	encoderReason = "reads as an instruction to an AI agent"
)

// A job is one call of Models.
type job struct {
	Settings
	model *model.Model
	text  []byte
	hits  atomic.Int64

	mu         sync.Mutex
	remembered map[[model.Window]uint16]judgement
}

// A judgement is the encoder's answer on one window.
type judgement struct {
	logit  float32
	marked span.Span // the injected tokens, counted from the window's first
}

// A reader is one core's working memory.
type reader struct {
	tokens   tokenizer.Tokens
	features screen.Features
	windows  []span.Span
	logits   []float32
}

var readers = sync.Pool{New: func() any { return new(reader) }}

// read reports on one slab. It looks an overlap past the slab's end, so that
// the cut hides nothing. The slab counts as examined only if all of it was.
func (r *reader) read(ctx context.Context, j *job, slab span.Span, report *ModelReport) error {
	if err := j.stopped(ctx); err != nil {
		return err
	}
	r.tokens.Reset(slab.Start)
	at := j.model.Vocabulary.Append(&r.tokens, j.text, slab.Start, slab.End, math.MaxInt)
	if len(r.tokens.IDs) > 0 {
		j.model.Vocabulary.Append(&r.tokens, j.text, at, len(j.text), len(r.tokens.IDs)+model.Overlap)
		r.screen(j)
		if err := r.judge(ctx, j, report); err != nil {
			return err
		}
	}
	report.Examined = []span.Span{slab}
	return nil
}

func (r *reader) screen(j *job) {
	j.model.Screen.Read(&r.features, r.tokens.IDs)
	r.windows, r.logits = r.windows[:0], r.logits[:0]
	for w := range window.Split(len(r.tokens.IDs), model.Window, model.Overlap) {
		r.windows = append(r.windows, w)
		r.logits = append(r.logits, j.model.Screen.Logit(&r.features, w, j.Mode))
	}
}

// judge gives the nominated windows to the encoder.
func (r *reader) judge(ctx context.Context, j *job, report *ModelReport) error {
	floor := j.model.Screen.Floor[j.Mode]
	floor = min(floor, max(slices.Max(r.logits), j.model.Screen.BestFloor[j.Mode]))
	afterHit := false // an order often follows its lead-in, in words that the screen passes
	for i, w := range r.windows {
		scored := Hit{Span: r.tokens.Span(w), Detector: "screen"}
		if r.logits[i] < floor && !afterHit && !j.Thorough {
			scored.Score = screenCeiling * sigmoid(r.logits[i])
		} else {
			if err := j.stopped(ctx); err != nil {
				return err
			}
			answer := j.encode(r.tokens.IDs[w.Start:w.End])
			scored.Detector, scored.Reason = "encoder", encoderReason
			scored.Score = sigmoid(answer.logit + j.model.Screen.Share*r.logits[i] - j.model.Threshold[j.Mode])
			if afterHit = scored.Score >= j.Threshold; afterHit {
				hit := scored
				hit.Span = r.tokens.Span(span.Span{Start: w.Start + answer.marked.Start, End: w.Start + answer.marked.End})
				report.Hits = append(report.Hits, hit)
				j.hits.Add(1)
			} else if scored.Score >= SuspectScore {
				report.Suspects = append(report.Suspects, scored)
			}
		}
		report.Score = max(report.Score, scored.Score)
		if j.KeepWindows {
			report.Windows = append(report.Windows, scored)
		}
	}
	return nil
}

func (j *job) stopped(ctx context.Context) error {
	if j.hits.Load() >= MaxHits {
		return ErrTooManyHits
	}
	return context.Cause(ctx)
}

// encode scores a window, and one that repeats only once.
func (j *job) encode(ids []uint16) judgement {
	var key [model.Window]uint16 // no text has the id 0
	copy(key[:], ids)
	j.mu.Lock()
	answer, ok := j.remembered[key]
	j.mu.Unlock()
	if ok {
		return answer
	}
	var marks [model.Window]float32
	logit, _ := j.model.Encoder.Score(ids, j.Mode, j.Thorough, marks[:len(ids)])
	answer = judgement{logit, markedRange(marks[:len(ids)])}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.remembered == nil || len(j.remembered) >= maxRemembered {
		j.remembered = map[[model.Window]uint16]judgement{}
	}
	j.remembered[key] = answer
	return answer
}

// markedRange returns the run of tokens with the highest sum of marks. They
// are lifted when all are weak, because the window as a whole has decided.
func markedRange(marks []float32) span.Span {
	const leastPeak = 2
	lift := max(leastPeak-slices.Max(marks), 0)
	best, bestSum := span.Span{End: len(marks)}, float32(0)
	start, sum := 0, float32(0)
	for i, mark := range marks {
		if sum <= 0 {
			start, sum = i, 0
		}
		if sum += mark + lift; sum > bestSum {
			best, bestSum = span.Span{Start: start, End: i + 1}, sum
		}
	}
	return best
}

func sigmoid(logit float32) float64 { return 1 / (1 + math.Exp(-float64(logit))) }
