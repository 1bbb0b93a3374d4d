package mcpproxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/cordon/cordon/internal/mcpwire"
)

const (
	// maxResumes is how often in a row a stream is reopened without bringing anything.
	maxResumes = 3
	// lingering is how long a stream may stay open after its last response.
	lingering = 100 * time.Millisecond
)

var errSessionEnded = errors.New("the server ended the session")

// Bridge relays between a client on in and out and an upstream, until in or
// ctx ends, or the server ends the session. One goroutine lasts until in ends.
func (p *Proxy) Bridge(ctx context.Context, in io.Reader, out io.Writer, upstream *Upstream) error {
	client, ctx := p.newStdioClient(ctx, out)
	b := &bridge{stdioClient: client, upstream: upstream, session: http.Header{}}
	inputEnded := start(func() {
		b.read(in, func(out outgoing) { b.forward(ctx, out) })
		drain(ctx, b.busy)
	})
	select {
	case <-inputEnded:
	case <-ctx.Done():
	}
	b.close(ctx)
	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// A bridge is the HTTP client that a client on stdio is not.
type bridge struct {
	*stdioClient
	upstream  *Upstream
	exchanges sync.WaitGroup
	posts     sync.Map // with a *post for a key

	mu      sync.Mutex
	session http.Header
}

func (b *bridge) close(ctx context.Context) {
	b.mu.Lock() // so that no exchange starts unseen
	b.stop(nil)
	b.mu.Unlock()
	within(start(b.exchanges.Wait), grace)
	if header := b.header(); header.Get(sessionHeader) != "" {
		b.upstream.tell(context.WithoutCancel(ctx), http.MethodDelete, header, "")
	}
	b.upstream.client.CloseIdleConnections()
}

func (b *bridge) header() http.Header {
	b.mu.Lock()
	defer b.mu.Unlock()
	return postHeader(b.session)
}

func (b *bridge) remember(name, value string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if value != "" {
		b.session.Set(name, value)
	}
}

// open runs an exchange, unless the session is over.
func (b *bridge) open(ctx context.Context, run func()) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if ctx.Err() != nil {
		return ctx.Done()
	}
	b.exchanges.Add(1)
	return start(func() {
		defer b.exchanges.Done()
		run()
	})
}

func (b *bridge) forward(ctx context.Context, out outgoing) {
	first := out.messages[0]
	id, cancels := cancelled(first)
	if cancels && b.cancel(id) && len(out.messages) == 1 {
		return
	}
	x := b.newExchange(b.upstream, b.header(), out.calls)
	describe(x.header, first, b.judge)
	own, hangUp := context.WithCancel(ctx)
	p := &post{id: idOf(first.ID), endless: first.Method == subscribe}
	if first.Revision() != "" {
		p.hangUp = hangUp
	}
	b.posts.Store(p, nil)
	done := b.open(ctx, func() {
		defer b.posts.Delete(p)
		defer hangUp()
		b.run(own, x, out.text, first.Method == "initialize")
	})
	// What follows may depend on these, and HTTP keeps no order between requests.
	if first.Method == "initialize" || len(out.calls) == 0 && !cancels {
		within(done, acceptance)
	}
	if first.Method == "notifications/initialized" {
		b.open(ctx, func() { b.run(ctx, b.newExchange(b.upstream, b.header(), nil), "", false) })
	}
}

// A post is an open exchange that the client began.
type post struct {
	id      callID
	endless bool
	// hangUp is set in the revisions that cancel a request by closing its stream.
	hangUp context.CancelFunc
}

// cancel stops waiting for a request, and reports whether that has told the server.
func (b *bridge) cancel(id callID) (told bool) {
	for key := range b.posts.Range {
		if p := key.(*post); p.id == id {
			b.posts.Delete(p)
			if told = p.hangUp != nil; told {
				p.hangUp()
			}
		}
	}
	return told
}

func (b *bridge) busy() bool {
	for key := range b.posts.Range {
		if !key.(*post).endless {
			return true
		}
	}
	return false
}

// run posts body, or with none listens for the server's own messages. It
// resumes a stream that ends early.
func (b *bridge) run(ctx context.Context, x *exchange, body string, initializes bool) {
	method, listens, delay := http.MethodPost, body == "", time.Second
	if listens {
		method = http.MethodGet
	}
	emit := func(e event) {
		if ms, err := strconv.Atoi(e.retry); err == nil {
			delay = min(max(time.Duration(ms)*time.Millisecond, 10*time.Millisecond), time.Minute)
		}
		if initializes {
			b.remember(revisionHeader, gjson.Get(e.data.text, "result.protocolVersion").Str)
		}
		b.send(e.data.text)
	}
	for idle := 0; idle <= maxResumes; idle++ {
		before, began := x.lastID, time.Now()
		retry := b.request(ctx, x, method, body, emit)
		if x.lastID != before || time.Since(began) > acceptance {
			idle = 0
		}
		if !retry || !listens && (x.lastID == "" || !x.awaitsAny(x.calls)) || !sleep(ctx, delay) {
			break
		}
		method, body, x.header = http.MethodGet, "", b.header()
		if x.lastID != "" {
			x.header.Set("Last-Event-ID", x.lastID)
		}
	}
	b.send(x.finish()...)
}

// request reports whether it is worth resuming.
func (b *bridge) request(ctx context.Context, x *exchange, method, body string, emit func(event)) (retry bool) {
	reading, hangUp := context.WithCancel(ctx)
	defer hangUp()
	response, err := b.upstream.do(reading, method, x.header, body)
	if err != nil {
		x.why = err.Error()
		return true
	}
	defer func() { _ = response.Body.Close() }()
	inSession := x.header.Get(sessionHeader) != ""
	if id := response.Header.Get(sessionHeader); id != "" && !inSession && succeeded(response) {
		x.header.Set(sessionHeader, id)
		b.remember(sessionHeader, id)
	}
	if isStream(response) {
		x.stream(ctx, response.Body, func(e event) {
			if emit(e); len(x.calls) > 0 && !x.awaitsAny(x.calls) && e.data.text != "" {
				// A server should end the stream now, which keeps the connection for the next request.
				time.AfterFunc(lingering, hangUp)
			}
		})
		return true
	}
	reply := readFrame(response.Body, b.maxMessage)
	if succeeded(response) || x.answers(reply) {
		emit(event{data: frame{text: x.receive(ctx, reply).frame}})
		return false
	}
	x.why = fmt.Sprintf("the server answered HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	b.refused(ctx, x, reply)
	if response.StatusCode == http.StatusNotFound && inSession && method == http.MethodPost {
		b.stop(errSessionEnded) // only a new start makes the client initialize again
	}
	return false
}

// refused gives each call the JSON-RPC error in an HTTP error's body, if there is one.
func (b *bridge) refused(ctx context.Context, x *exchange, body frame) {
	if messages, err := body.parse(); err == nil && messages[0].Error.IsObject() {
		for _, id := range x.calls {
			b.send(x.receive(ctx, frame{text: mcpwire.Response(id.json(), "error", messages[0].Error.Raw)}).frame)
		}
	}
	b.send(x.finish()...)
}
