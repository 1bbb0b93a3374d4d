// Package record is the form in which a batch, the service and the worker take an input.
package record

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/cordon/cordon"
)

// A Record is one input with what is known about it.
type Record struct {
	Text    string
	Request cordon.Request
}

// Parse reads {"id", "text", "format", "as", "tool", "context"} and ignores other
// keys. On an error, the record still has its id if that could be read.
func Parse(line []byte) (Record, error) {
	var fields struct {
		ID, Context json.RawMessage
		Text        *string
		Format      cordon.Format
		As          cordon.As
		Tool        string
	}
	err := json.Unmarshal(line, &fields)
	r := Record{Request: cordon.Request{
		ID: plain(fields.ID), Format: fields.Format, As: fields.As, Tool: fields.Tool, Context: plain(fields.Context),
	}}
	if err != nil || fields.Text == nil {
		return r, errors.New(`not a JSON object with a string "text"`)
	}
	r.Text = *fields.Text
	return r, nil
}

// plain returns a string's content, and any other value as its JSON.
func plain(value json.RawMessage) string {
	var s string
	if json.Unmarshal(value, &s) != nil {
		return string(value)
	}
	return s
}

// Scan answers one record. One that is malformed gets a result with an error.
func Scan(ctx context.Context, scanner *cordon.Scanner, line []byte) cordon.Result {
	r, err := Parse(line)
	if err != nil {
		result := cordon.Failed(err)
		result.ID = r.Request.ID
		return result
	}
	result, _ := scanner.ScanWith(ctx, r.Text, r.Request) // the result carries the error
	return result
}
