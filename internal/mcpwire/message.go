// Package mcpwire reads and writes MCP's JSON-RPC messages without decoding
// them, so that what it does not know survives.
package mcpwire

import (
	"encoding/json/jsontext"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const maxBatch = 1000

// The ways in which a frame can be malformed.
var (
	ErrSyntax = errors.New("it is not JSON in UTF-8 with unique keys")
	ErrShape  = errors.New("it is not a JSON-RPC message, or a batch of 1 to 1000")
)

// A Message is a request, a notification or a response. The Index of each member is its offset in Raw.
type Message struct {
	Raw                       string
	Method                    string
	ID, Params, Result, Error gjson.Result
	// Extended is set if the envelope holds anything that JSON-RPC does not define.
	Extended bool
}

// HasID reports whether the message has an id other than null.
func (m Message) HasID() bool { return m.ID.Type != gjson.Null }

// IsRequest reports whether the message awaits a response.
func (m Message) IsRequest() bool { return m.Method != "" && m.HasID() }

// Revision returns the protocol version that a request carries from 2026-07-28 on.
func (m Message) Revision() string {
	return Member(m.Params, "_meta", "io.modelcontextprotocol/protocolVersion").Str
}

// Valid reports whether every JSON parser reads the same from text. It allows
// an escaped lone surrogate, which JavaScript writes when it cuts a string.
func Valid(text string) bool {
	return utf8.ValidString(text) && jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true))
}

// IsBatch reports whether a frame is an array.
func IsBatch(frame string) bool { return strings.HasPrefix(strings.TrimSpace(frame), "[") }

// Parse returns the messages in a frame: a line, a body or an event's data.
func Parse(frame string) ([]Message, error) {
	if !Valid(frame) {
		return nil, ErrSyntax
	}
	raws := split(frame)
	if len(raws) == 0 || len(raws) > maxBatch {
		return nil, ErrShape
	}
	messages := make([]Message, len(raws))
	for i, raw := range raws {
		var ok bool
		if messages[i], ok = parseMessage(raw); !ok {
			return nil, ErrShape
		}
	}
	return messages, nil
}

func split(frame string) []string {
	if !IsBatch(frame) {
		return []string{frame}
	}
	var raws []string
	for _, value := range gjson.Parse(frame).ForEach {
		if raws = append(raws, value.Raw); len(raws) > maxBatch {
			break
		}
	}
	return raws
}

var envelopeKeys = []string{"jsonrpc", "id", "method", "params", "result", "error"}

func parseMessage(raw string) (m Message, ok bool) {
	m.Raw = raw
	var method gjson.Result
	for key, value := range Members(gjson.Parse(raw)) {
		switch key {
		case "jsonrpc":
			m.Extended = m.Extended || value.Str != "2.0"
		case "id":
			m.ID = value
		case "method":
			method, m.Method = value, value.Str
		case "params":
			m.Params = value
		case "result":
			m.Result = value
		case "error":
			m.Error = value
		default:
			// Some clients ignore case, and would read another message than the one judged.
			if slices.ContainsFunc(envelopeKeys, func(known string) bool { return strings.EqualFold(key, known) }) {
				return m, false
			}
			m.Extended = true
		}
	}
	switch {
	case m.HasID() && m.ID.Type != gjson.String && m.ID.Type != gjson.Number:
		return m, false
	case method.Exists():
		return m, m.Method != "" && !m.Result.Exists() && !m.Error.Exists()
	}
	m.Extended = m.Extended || m.Params.Exists()
	if m.Error.Type != gjson.Null {
		return m, m.Error.IsObject() && m.Result.Type == gjson.Null
	}
	return m, m.Result.Exists() && m.HasID()
}

// Salvage returns the ids that can be made out in a malformed or cut frame,
// each with its method if there is one, so that nobody is left waiting.
func Salvage(frame string) []Message {
	var found []Message
	for _, raw := range split(frame) {
		var ids []gjson.Result
		var method string
		for key, value := range Members(gjson.Parse(raw)) {
			isID := strings.EqualFold(key, "id") && (value.Type == gjson.String || value.Type == gjson.Number)
			switch {
			case isID && len(ids) < 2 && Valid(value.Raw):
				ids = append(ids, value)
			case key == "method":
				method = value.Str
			}
		}
		for _, id := range ids {
			found = append(found, Message{ID: id, Method: method})
		}
	}
	return found
}
