package mcpproxy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/cordon/cordon/internal/mcpjudge"
	"github.com/cordon/cordon/internal/mcpwire"
)

// A relay is one session, on any transport. It sees that each of the client's
// requests gets at most one response, which is judged as the answer to it.
type relay struct {
	*Proxy
	mu      sync.Mutex
	pending map[callID]mcpjudge.Call
}

// A callID is an id's value, however it is spelled.
type callID struct {
	text   string
	quoted bool
}

func idOf(id gjson.Result) callID { return callID{strings.Clone(id.String()), id.Type == gjson.String} }

func (id callID) json() string {
	if id.quoted {
		return mcpwire.Quote(id.text)
	}
	return id.text
}

func (p *Proxy) newRelay() *relay { return &relay{Proxy: p, pending: map[callID]mcpjudge.Call{}} }

func (f frame) parse() ([]mcpwire.Message, error) {
	if f.err != nil {
		return nil, f.err
	}
	return mcpwire.Parse(f.text)
}

// An outgoing frame is one from the client.
type outgoing struct {
	text     string
	messages []mcpwire.Message
	calls    []callID
	// refusal is the answer to a frame that must not reach the server.
	refusal   string
	malformed bool
}

// fromClient notes the requests in a frame. A batch goes on whole or not at all.
func (r *relay) fromClient(f frame) outgoing {
	messages, err := f.parse()
	if err != nil {
		return outgoing{refusal: malformedRequest(f, err), malformed: true}
	}
	out := outgoing{text: f.text, messages: messages}
	var refusals []string
	for _, m := range messages {
		if m.IsRequest() {
			if refusal := r.admit(m); refusal != "" {
				refusals = append(refusals, refusal)
			} else {
				out.calls = append(out.calls, idOf(m.ID))
			}
		}
		if id, ok := cancelled(m); ok {
			r.take(id)
		}
	}
	if len(refusals) > 0 {
		refusals = append(refusals, r.abandon(out.calls, "another request in its batch was refused")...)
		return outgoing{refusal: mcpwire.Join(refusals, mcpwire.IsBatch(f.text))}
	}
	return out
}

func cancelled(m mcpwire.Message) (callID, bool) {
	if m.Method != "notifications/cancelled" {
		return callID{}, false
	}
	return idOf(mcpwire.Member(m.Params, "requestId")), true
}

// malformedRequest returns the errors that the sender of a frame is owed.
func malformedRequest(f frame, err error) string {
	code := mcpwire.CodeInvalid
	if errors.Is(err, mcpwire.ErrSyntax) {
		code = mcpwire.CodeParse
	}
	text := "Cordon refused this message: " + err.Error() + "."
	var failures []string
	for _, m := range mcpwire.Salvage(f.text) {
		if m.Method != "" {
			failures = append(failures, mcpwire.Failure(m.ID.Raw, code, text))
		}
	}
	if len(failures) == 0 {
		return mcpwire.Failure("", code, text)
	}
	return mcpwire.Join(failures, mcpwire.IsBatch(f.text))
}

func (r *relay) admit(request mcpwire.Message) (refusal string) {
	call, refusal := r.judge.Call(request)
	if refusal != "" {
		return refusal
	}
	id := idOf(request.ID)
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, taken := r.pending[id]; taken {
		return mcpwire.Failure(call.ID, mcpwire.CodeInvalid, "Cordon refused this request: its id is in use.")
	}
	r.pending[id] = call
	return ""
}

func (r *relay) take(id callID) (mcpjudge.Call, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	call, ok := r.pending[id]
	delete(r.pending, id)
	return call, ok
}

// answered takes the call that a response's id names. Some clients take "1" for 1.
func (r *relay) answered(id gjson.Result) (mcpjudge.Call, bool) {
	key := idOf(id)
	if call, ok := r.take(key); ok {
		return call, true
	}
	key.quoted = !key.quoted
	return r.take(key)
}

// waiting returns every call that has no response yet.
func (r *relay) waiting() []callID {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.pending))
}

func (r *relay) awaitsAny(calls []callID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(calls, func(id callID) bool { _, ok := r.pending[id]; return ok })
}

// abandon returns an error for each of calls that still waits.
func (r *relay) abandon(calls []callID, why string) []string {
	var failures []string
	for _, id := range calls {
		if call, ok := r.take(id); ok {
			failures = append(failures, noResponse(call.ID, why))
		}
	}
	return failures
}

func noResponse(id, why string) string {
	return mcpwire.Failure(id, mcpwire.CodeInternal, "Cordon has no response to this request: "+why+".")
}

// A delivery is what comes of a frame from the server.
type delivery struct {
	// toClient holds messages, and frame is the same as one frame.
	toClient []string
	frame    string
	toServer string
	// lost says why a frame that may have answered any call was dropped.
	lost string
}

func (r *relay) fromServer(ctx context.Context, f frame) delivery {
	messages, err := f.parse()
	if err != nil {
		return r.malformedFromServer(f, err)
	}
	var d delivery
	var refusals []string
	unchanged := true
	for _, m := range messages {
		judged, refusal := r.judgeMessage(ctx, m)
		unchanged = unchanged && judged == m.Raw
		if judged != "" {
			d.toClient = append(d.toClient, judged)
		}
		if refusal != "" {
			refusals = append(refusals, refusal)
		}
	}
	batch := mcpwire.IsBatch(f.text)
	if d.frame, d.toServer = f.text, mcpwire.Join(refusals, batch); !unchanged {
		d.frame = mcpwire.Join(d.toClient, batch)
	}
	return d
}

func (r *relay) judgeMessage(ctx context.Context, m mcpwire.Message) (toClient, toServer string) {
	switch {
	case m.Method != "":
		judged, err := r.judge.Request(ctx, m)
		if err != nil && m.IsRequest() {
			return "", mcpwire.Failure(m.ID.Raw, mcpwire.CodeWithheld, err.Error())
		}
		return judged, ""
	case !m.HasID():
		return r.judge.Response(ctx, mcpjudge.Call{}, m), ""
	}
	call, ok := r.answered(m.ID)
	if !ok {
		r.log.Warn("dropped a response to no waiting request")
		return "", ""
	}
	if m.ID.Raw != call.ID {
		// The client's own spelling cannot be taken for another call's.
		respelled, err := mcpwire.Parse(mcpwire.Apply(m.Raw, mcpwire.Edit{Old: m.ID, New: call.ID}))
		if err != nil {
			return noResponse(call.ID, err.Error()), ""
		}
		m = respelled[0]
	}
	return r.judge.Response(ctx, call, m), ""
}

// malformedFromServer passes nothing on, and answers whoever would be left waiting.
func (r *relay) malformedFromServer(f frame, err error) (d delivery) {
	r.log.Warn("dropped a message from the server", "reason", err)
	why := "the server's message was dropped, because " + err.Error()
	salvaged := mcpwire.Salvage(f.text)
	isRPC := f.err != nil || strings.Contains(f.text, `"jsonrpc"`) || strings.HasPrefix(f.text, `{"result"`)
	if len(salvaged) == 0 && isRPC && !gjson.Get(f.text, "method").Exists() {
		d.lost = why
	}
	if slices.ContainsFunc(salvaged, mcpwire.Message.IsRequest) {
		d.toServer = malformedRequest(f, err)
	}
	for _, m := range salvaged {
		if m.Method != "" {
			continue
		}
		if call, ok := r.answered(m.ID); ok {
			d.toClient = append(d.toClient, noResponse(call.ID, why))
		}
	}
	d.frame = mcpwire.Join(d.toClient, mcpwire.IsBatch(f.text))
	return d
}
