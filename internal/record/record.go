// Package record is the form in which a batch, the service and the worker take an input.
package record

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"

	"github.com/cordon/cordon"
)

// A Record is one input with what is known about it.
type Record struct {
	Text    string
	Request cordon.Request
}

// Parse reads {"id", "text", "format", "as", "tool", "context"} and ignores other
// keys. It refuses a repeated key, as the caller may have meant either value.
// On an error, the record still has its id if that came before the fault.
func Parse(line []byte) (Record, error) {
	var fields struct {
		ID      jsontext.Value `json:"id"`
		Text    *string        `json:"text"`
		Format  cordon.Format  `json:"format"`
		As      cordon.As      `json:"as"`
		Tool    string         `json:"tool"`
		Context jsontext.Value `json:"context"`
	}
	err := json.Unmarshal(line, &fields, jsontext.AllowInvalidUTF8(true))
	r := Record{Request: cordon.Request{
		ID: plain(fields.ID), Format: fields.Format, As: fields.As, Tool: fields.Tool, Context: plain(fields.Context),
	}}
	// The decoder's own messages would quote the line.
	wrongType, isWrongType := errors.AsType[*json.SemanticError](err)
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return r, errors.New("a key is repeated")
	case isWrongType && wrongType.JSONPointer != "":
		return r, fmt.Errorf("%q must be a string", wrongType.JSONPointer.LastToken())
	case err != nil || fields.Text == nil:
		return r, errors.New(`not a JSON object with a string "text"`)
	}
	r.Text = *fields.Text
	return r, nil
}

// plain returns a string's content, and any other value as its JSON.
func plain(value jsontext.Value) string {
	var s string
	if json.Unmarshal(value, &s, jsontext.AllowInvalidUTF8(true)) != nil {
		return string(value)
	}
	return s
}

// Scan answers one record. One that is malformed gets a result with an error.
func Scan(ctx context.Context, scanner *cordon.Scanner, line []byte) cordon.Result {
	r, err := Parse(line)
	return r.answer(ctx, scanner, err)
}

// Parse reads a line of a batch, with the tool and context of defaults if it names none.
func (l Line) Parse(defaults cordon.Request) (Record, error) {
	r, err := Parse(l.Data)
	r.Request.Tool, r.Request.Context = cmp.Or(r.Request.Tool, defaults.Tool), cmp.Or(r.Request.Context, defaults.Context)
	if err = cmp.Or(l.Err, err); err != nil {
		return r, fmt.Errorf("line %d: %w", l.Number, err)
	}
	return r, nil
}

// Scan answers a line of a batch.
func (l Line) Scan(ctx context.Context, scanner *cordon.Scanner, defaults cordon.Request) cordon.Result {
	r, malformed := l.Parse(defaults)
	result := r.answer(ctx, scanner, malformed)
	if malformed == nil && result.Error != "" {
		result.Error = fmt.Sprintf("line %d: %s", l.Number, result.Error)
	}
	return result
}

// Refusal is the result of a record that is malformed.
func (r Record) Refusal(malformed error) cordon.Result {
	result := cordon.Failed(malformed)
	result.ID = r.Request.ID
	return result
}

func (r Record) answer(ctx context.Context, scanner *cordon.Scanner, malformed error) cordon.Result {
	if malformed != nil {
		return r.Refusal(malformed)
	}
	result, _ := scanner.ScanWith(ctx, r.Text, r.Request) // the result carries the error
	return result
}
