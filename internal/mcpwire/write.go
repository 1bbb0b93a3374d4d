package mcpwire

import (
	"cmp"
	"encoding/json/jsontext"
	"strconv"
	"strings"
)

// Error codes. CodeWithheld lies outside the range that JSON-RPC reserves.
const (
	CodeParse    = -32700
	CodeInvalid  = -32600
	CodeInternal = -32603
	CodeWithheld = -31001
)

// Quote returns text as a JSON string.
func Quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return string(quoted)
}

// Response returns a response whose member, "result" or "error", has a value. id and value are JSON.
func Response(id, member, value string) string {
	return `{"jsonrpc":"2.0","id":` + cmp.Or(id, "null") + `,"` + member + `":` + value + `}`
}

// Failure returns an error response. id is JSON, or empty for null.
func Failure(id string, code int, message string) string {
	return Response(id, "error", `{"code":`+strconv.Itoa(code)+`,"message":`+Quote(message)+`}`)
}

// Join returns messages as one frame, which is an array if batch is set or there are several.
func Join(messages []string, batch bool) string {
	joined := strings.Join(messages, ",")
	if len(messages) > 1 || batch && len(messages) == 1 {
		return "[" + joined + "]"
	}
	return joined
}

// OneLine returns a valid frame without line breaks, at which a reader could cut it into other messages.
func OneLine(frame string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.TrimRight(frame, "\r\n"), "\r", " "), "\n", " ")
}
