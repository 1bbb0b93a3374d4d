// Package hook answers a coding agent's after-tool hook, and installs it.
//
// Every host passes a tool's original output when its hook crashes, times out
// or answers in the wrong form, so every failure here ends in an answer too.
package hook

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/mcpjudge"
)

// A Hook answers one event from a host.
type Hook struct {
	Host *Host
	// Options is called under the deadline. Its error withholds the result.
	Options func() (cordon.Options, error)
	// Log takes the audit log's place under the log policy, if Options gives none.
	Log io.Writer
	// MaxEventBytes is the size past which an event is refused.
	MaxEventBytes int
	// Deadline bounds everything. ReadTimeout, if set, bounds the wait for the event.
	Deadline, ReadTimeout time.Duration
}

// An outcome is what should become of a result. The zero outcome lets it pass.
type outcome struct {
	withheld bool
	// notice is for the agent, and repeats nothing of the result.
	notice string
	// rewritten is JSON of the result's own shape, and text is what takes its place in any shape.
	rewritten, text string
	// withoutMedia is rewritten for a host that shows only text, where base64 would be read as that.
	withoutMedia string
	// found is the findings in a result that is allowed.
	found []cordon.Finding
	// scanned is the result as the scanner saw it, and flagged is where it found something.
	scanned string
	flagged ranges
	// failure is why there was no scan.
	failure error
}

func (o outcome) replaces() bool { return o.withheld || o.rewritten != "" || o.text != "" }

func withhold(notice string) outcome { return outcome{withheld: true, notice: notice, text: notice} }

func failed(err error) outcome {
	o := withhold(cordon.Failed(err).Notice)
	o.failure = err
	return o
}

// Answer reads an event and returns the JSON to print, with exit status 0.
// It does so beside an error too, which says why the result was withheld unscanned.
func (h Hook) Answer(ctx context.Context, in io.Reader) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, h.Deadline, fmt.Errorf("the hook's deadline of %v passed (--deadline)", h.Deadline))
	defer cancel()
	data, err := h.read(ctx, in)
	e := newEvent(h.Host, data)
	var o outcome
	if err == nil {
		o, err = untilDone(ctx, func() (outcome, error) { return h.judge(ctx, e) })
	}
	if err != nil {
		o = failed(err)
	}
	var answer []byte
	if err := detect.Guard(func() (err error) { answer, err = e.answer(o); return err }); err != nil {
		answer, _ = newEvent(h.Host, "").answer(failed(err)) // fixed values always serialise
		return answer, err
	}
	return answer, o.failure
}

func (e *event) answer(o outcome) ([]byte, error) {
	answer := e.host.answer(e, o)
	return json.Marshal(answer, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// untilDone gives up on work that is stuck, and on what it decided once ctx had ended.
func untilDone[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() { done <- detect.Guard(func() (err error) { value, err = work(); return err }) }()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return value, err
		}
	case <-ctx.Done():
	}
	return none, context.Cause(ctx)
}

func (h Hook) judge(ctx context.Context, e *event) (outcome, error) {
	options, err := h.Options()
	if err != nil {
		return outcome{}, err
	}
	if options.Audit == nil && forAnyTool(options, onlyLogs) {
		options.Audit = h.Log
	}
	scanner, err := cordon.NewWith(options)
	if err != nil {
		return outcome{}, err
	}
	r, err := e.response()
	if err != nil {
		return outcome{}, err
	}
	request := cordon.Request{ID: e.Get("tool_use_id").Str, Tool: e.tool}
	if forAnyTool(options, hasReviewer) {
		request.Context = e.reviewContext()
	}
	textRequest := request
	if e.readsInstructions() {
		textRequest.As = cordon.Instructions
	}
	result, err := scanner.ScanWith(ctx, r.text, textRequest)
	if err != nil {
		return outcome{}, err
	}
	o, err := r.obey(ctx, scanner, result, request)
	if r.isJSON && !o.withheld {
		switch joined, decides := mcpjudge.ScanJoined(ctx, scanner, r.text, result, textRequest); {
		case decides && !joined.Allowed:
			o = withhold(joined.Notice)
		case decides && joined.Sanitized != "":
			o = outcome{text: joined.Sanitized}
		case decides:
			o.found = append(o.found, joined.Findings...)
		}
	}
	o.scanned, o.flagged = r.json(), flaggedRanges(result)
	return o, err
}

func forAnyTool(options cordon.Options, holds func(cordon.Options) bool) bool {
	return holds(options) || slices.ContainsFunc(slices.Collect(maps.Values(options.ByTool)), holds)
}

func hasReviewer(o cordon.Options) bool {
	return o.Review.Reviewer != nil && o.Review.Mode != cordon.ReviewOff
}

func onlyLogs(o cordon.Options) bool { return o.OnFlag == cordon.Log }
