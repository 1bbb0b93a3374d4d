// Package adapter turns the scanner's decisions into what an agent framework hands its model.
package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/cordon/cordon"
)

// A Guard stands between one tool and the model.
type Guard struct {
	Scanner *cordon.Scanner
	Tool    string
}

// A Decision is what the model may read of one input.
type Decision struct {
	// Changed is false if the input passes as it is.
	Changed bool
	// Withheld is set if Replacement is a notice, with nothing of the input.
	Withheld bool
	// Replacement takes the place of a changed input.
	Replacement any
}

// scan needs no error: a scan that fails is not allowed, and has a notice.
func (g Guard) scan(ctx context.Context, input any, request cordon.Request) cordon.Result {
	request.Tool = g.Tool
	result, _ := g.Scanner.ScanWith(ctx, input, request)
	return result
}

// Text returns what the model may read of text.
func (g Guard) Text(ctx context.Context, text string) string {
	return released(text, g.scan(ctx, text, cordon.Request{}))
}

func released(text string, result cordon.Result) string {
	if !result.Allowed {
		return result.Notice
	}
	if result.Sanitized != "" {
		text = result.Sanitized
	}
	if result.Notice != "" {
		text += "\n" + result.Notice
	}
	return text
}

// Value decides on a string, or a value that the model will read as JSON. The
// replacement is decoded JSON where the policy kept the structure, and otherwise a string.
func (g Guard) Value(ctx context.Context, value any) Decision {
	if value == nil {
		return Decision{}
	}
	result := g.scan(ctx, value, cordon.Request{})
	text, isText := value.(string)
	switch {
	case !result.Allowed:
		return Decision{Changed: true, Withheld: true, Replacement: result.Notice}
	case isText:
		replacement := released(text, result)
		return Decision{Changed: replacement != text, Replacement: replacement}
	case result.Sanitized == "":
		return Decision{}
	}
	decoder := json.NewDecoder(strings.NewReader(result.Sanitized))
	decoder.UseNumber() // a float64 would round long ids
	var structured any
	if decoder.Decode(&structured) != nil {
		structured = result.Sanitized
	}
	return Decision{Changed: true, Replacement: structured}
}

// Error returns err itself if the model may read it, and otherwise an error with what it may read.
func (g Guard) Error(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	if text := g.Text(ctx, message); text != message {
		return &rewrittenError{text, err}
	}
	return err
}

// IsRewritten reports whether Error replaced an error. Comparing the two could panic.
func IsRewritten(err error) bool {
	_, ok := errors.AsType[*rewrittenError](err)
	return ok
}

// A rewrittenError answers errors.Is, but has no Unwrap: that would hand the text back.
type rewrittenError struct {
	text     string
	original error
}

func (e *rewrittenError) Error() string { return e.text }

func (e *rewrittenError) Is(target error) bool { return errors.Is(e.original, target) }
