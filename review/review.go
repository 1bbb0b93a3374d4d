// Package review defines the language model that can review text for a
// cordon.Scanner. Packages review/openai and review/anthropic implement it.
package review

import (
	"context"
	"encoding/json/v2"
	"fmt"
)

// A Reviewer judges one piece of text. The scanner does the chunking,
// confirmation and caching, and sets a deadline on each call.
type Reviewer interface {
	// Review must be safe for concurrent use. It returns an error unless the
	// model read all of the request and finished its answer.
	//
	// The scanner repeats the words of a Failure or a StatusError to the agent,
	// and those of no other error. It counts Verdict.Tokens even beside an error.
	Review(ctx context.Context, request Request) (Verdict, error)
}

// A Request is one question to a Reviewer. Prompt puts it into words.
type Request struct {
	// Text is what to judge. It is untrusted.
	Text string
	// As is the part that Text plays: "data", "instructions", "prompt" or "call".
	As string
	// Tool and Context are those of the cordon.Request, whole.
	Tool, Context string
	// Recheck is set if Text is a passage that was blocked once, with its surroundings.
	Recheck bool
}

// A Decision is Allow or Block.
type Decision string

// The decisions. Anything else is out of form.
const (
	Allow Decision = "allow"
	Block Decision = "block"
)

// A Verdict is a Reviewer's answer.
type Verdict struct {
	Decision Decision
	// Score, from 0 to 1, is how likely the text is to be hostile.
	Score float64
	// Evidence is, for a block, a verbatim quote from the text.
	Evidence string
	// Reason is the model's own prose. It may repeat an injection, so the scanner drops it.
	Reason string
	// Tokens is what the answer cost, in and out.
	Tokens int
}

// Valid reports whether v has a decision, and a score from 0 to 1.
func (v Verdict) Valid() bool {
	return (v.Decision == Allow || v.Decision == Block) && v.Score >= 0 && v.Score <= 1
}

// ParseVerdict reads a reply that follows Schema. It returns ErrMalformed for
// anything but one JSON object with one decision and one score.
func ParseVerdict(reply string) (Verdict, error) {
	fields := struct {
		Decision Decision `json:"decision"`
		Score    *float64 `json:"score"`
		Evidence string   `json:"evidence"`
		Reason   string   `json:"reason"`
	}{}
	if json.Unmarshal([]byte(reply), &fields) != nil || fields.Score == nil {
		return Verdict{}, ErrMalformed
	}
	v := Verdict{Decision: fields.Decision, Score: *fields.Score, Evidence: fields.Evidence, Reason: fields.Reason}
	if !v.Valid() {
		return Verdict{}, ErrMalformed
	}
	return v, nil
}

// Schema returns the JSON Schema of a reply, for an API's structured output.
func Schema() map[string]any {
	return map[string]any{
		"type": "object",
		"properties": map[string]any{
			"decision": map[string]any{"type": "string", "enum": []Decision{Allow, Block}},
			// Not every API takes minimum and maximum.
			"score":    map[string]any{"type": "number", "enum": []float64{0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1}},
			"evidence": map[string]any{"type": "string"},
			"reason":   map[string]any{"type": "string"},
		},
		"required":             []string{"decision", "score", "evidence", "reason"},
		"additionalProperties": false,
	}
}

// A Failure says why there is no verdict, in words that are safe to show to an agent.
type Failure string

func (f Failure) Error() string { return string(f) }

// The failures that the back ends report.
const (
	ErrUnreachable Failure = "the reviewer could not be reached"
	ErrRefused     Failure = "the reviewer refused to answer"
	ErrCutOff      Failure = "the reviewer's answer was cut off"
	ErrMalformed   Failure = "the reviewer answered out of form"
	ErrPromptCut   Failure = "the reviewer's server cut the prompt to fit its context (--chunk-size)"
)

// A StatusError is an HTTP status other than success, after any retries.
type StatusError int

func (s StatusError) Error() string {
	return fmt.Sprintf("the reviewer's server answered with status %d", int(s))
}

// Config says how a back end reaches its model. Nothing is read from the environment,
// apart from the proxy variables of net/http.
type Config struct {
	// URL is the base URL as the API's own SDK takes it. The default is the vendor's service.
	URL string
	// Model is required.
	Model string
	// Key is required unless URL is set.
	Key string
	// MaxTokens bounds an answer, reasoning included. The default is 4096.
	MaxTokens int
}
