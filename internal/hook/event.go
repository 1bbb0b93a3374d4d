package hook

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

const byteOrderMark = "\ufeff"

// An event is a host's message, or as much of it as arrived: even a cut one
// usually names the tool, and so the shape that a refusal must have.
type event struct {
	gjson.Result
	host       *Host
	name, tool string
}

func newEvent(host *Host, data string) *event {
	data = strings.TrimPrefix(data, byteOrderMark)
	e := &event{Type: gjson.JSON, Raw: data, host: host}
	e.name, e.tool = e.Get("hook_event_name").Str, e.Get("tool_name").Str
	if e.name == cursor.events[0] { // Cursor also runs the hooks in Claude Code's settings
		e.host = cursor
	}
	return e
}

// result returns the member that holds what the tool returned.
func (e *event) result() gjson.Result {
	if e.name == claudeFailure {
		return e.Get("error")
	}
	return e.Get(e.host.resultKey)
}

func (e *event) response() (*response, error) {
	if !validJSON(e.Raw) || !gjson.Parse(e.Raw).IsObject() {
		return nil, errors.New("standard input is not one JSON object")
	}
	result := e.result()
	switch {
	case !result.Exists():
		return nil, fmt.Errorf("the event has no %s; this hook is for %s", e.host.resultKey, e.host.events[0])
	case result.Type != gjson.String:
		return jsonResponse(result.Raw), nil
	case e.host == cursor && validJSON(result.Str) && gjson.Parse(result.Str).IsObject():
		return jsonResponse(strings.TrimSpace(result.Str)), nil
	}
	return &response{text: result.Str}, nil
}

// validJSON refuses repeated keys, of which a host might read another than we do.
// It accepts the lone surrogates that JavaScript leaves when it cuts a string.
func validJSON(text string) bool {
	return jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true))
}

// read returns what arrived, beside any error. It drains an oversize event,
// because a host that cannot finish writing ignores the answer.
func (h Hook) read(ctx context.Context, in io.Reader) (string, error) {
	if h.ReadTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, h.ReadTimeout, errors.New("standard input did not end in time (--timeout)"))
		defer cancel()
	}
	arrived := &inbox{limit: h.MaxEventBytes}
	size, err := untilDone(ctx, func() (int64, error) { return io.Copy(arrived, in) })
	if err == nil && size > int64(h.MaxEventBytes) {
		err = fmt.Errorf("the event is larger than %d bytes (--max-bytes)", h.MaxEventBytes)
	}
	return arrived.String(), err
}

// An inbox keeps the start of a stream, and can be read while that is stalled.
type inbox struct {
	mu    sync.Mutex
	kept  strings.Builder
	limit int
}

func (b *inbox) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.kept.Write(p[:min(len(p), b.limit-b.kept.Len())])
	return len(p), nil
}

func (b *inbox) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.kept.String()
}
