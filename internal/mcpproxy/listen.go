package mcpproxy

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/cordon/cordon/internal/mcpwire"
)

// maxSessions is how many sessions can resume a stream.
const maxSessions = 4096

// Listen relays between HTTP clients and an upstream until ctx ends.
func (p *Proxy) Listen(ctx context.Context, listener net.Listener, upstream *Upstream) error {
	local := isLoopback(listener.Addr().String())
	if len(upstream.header) > 0 && !local {
		return errors.New("--header would lend its credentials to anyone: listen on 127.0.0.1, or let clients send their own")
	}
	defer upstream.client.CloseIdleConnections()
	sessions, _ := lru.New[string, *relay](maxSessions) // only a size below 1 fails
	server := &http.Server{
		Handler:           &gateway{p, upstream, sessions, local, ctx.Done()},
		ReadHeaderTimeout: acceptance,
		ErrorLog:          slog.NewLogLogger(p.log.Handler(), slog.LevelWarn),
	}
	var err error
	select {
	case <-start(func() { err = server.Serve(listener) }):
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), acceptance)
	defer cancel()
	_ = server.Shutdown(ctx) // calls that outlast it are cut below
	return server.Close()
}

// isLoopback takes a host with or without a port.
func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, _ := netip.ParseAddr(name)
	return address.IsLoopback() || strings.EqualFold(name, "localhost")
}

// A gateway makes one request to the upstream for each of a client's.
type gateway struct {
	*Proxy
	upstream *Upstream
	sessions *lru.Cache[string, *relay]
	local    bool
	closing  <-chan struct{}
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	switch {
	case g.fromElsewhere(r):
		reply(w, http.StatusForbidden, mcpwire.Failure("", mcpwire.CodeInvalid, "Cordon refused this request: its Origin or Host is not local."))
	case strings.HasPrefix(r.URL.Path, "/.well-known/"):
		http.NotFound(w, r)
	case r.Method == http.MethodGet || r.Method == http.MethodDelete:
		g.forward(w, r, g.session(r), outgoing{})
	case r.Method == http.MethodPost:
		g.post(w, r)
	default:
		w.Header().Set("Allow", "GET, POST, DELETE")
		w.WriteHeader(http.StatusMethodNotAllowed)
	}
}

// fromElsewhere reports a request from a web page, DNS rebinding included.
func (g *gateway) fromElsewhere(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	_, host, _ := strings.Cut(origin, "://")
	return origin != "" && !isLoopback(host) || g.local && !isLoopback(r.Host)
}

func (g *gateway) session(r *http.Request) *relay {
	id, fresh := r.Header.Get(sessionHeader), g.newRelay()
	if id == "" {
		return fresh
	}
	if known, ok, _ := g.sessions.PeekOrAdd(id, fresh); ok {
		g.sessions.Get(id) // marks it as recent
		return known
	}
	return fresh
}

func (g *gateway) post(w http.ResponseWriter, r *http.Request) {
	session, body := g.session(r), readFrame(r.Body, g.maxMessage)
	switch out := session.fromClient(body); {
	case errors.As(body.err, new(oversizeError)):
		reply(w, http.StatusRequestEntityTooLarge, out.refusal)
	case out.malformed:
		reply(w, http.StatusBadRequest, out.refusal)
	case out.refusal != "":
		reply(w, http.StatusOK, out.refusal)
	default:
		g.forward(w, r, session, out)
	}
}

// unforwarded are the client's headers that concern only its connection to the proxy.
var unforwarded = []string{
	"Accept-Encoding", "Connection", "Content-Length", "Cookie", "Expect", "Keep-Alive", "Origin",
	"Proxy-Authorization", "Proxy-Connection", "Range", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

func (g *gateway) forward(w http.ResponseWriter, r *http.Request, session *relay, out outgoing) {
	ctx, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	if r.Method == http.MethodGet || len(out.calls) > 0 && out.messages[0].Method == subscribe {
		go func() { // a shutdown need not wait for a stream that never ends
			select {
			case <-g.closing:
				hangUp()
			case <-ctx.Done():
			}
		}()
	}
	header, batch := r.Header.Clone(), mcpwire.IsBatch(out.text)
	for _, name := range unforwarded {
		header.Del(name)
	}
	x := session.newExchange(g.upstream, header, out.calls)
	response, err := g.upstream.do(ctx, r.Method, header, out.text)
	if err != nil {
		x.why = err.Error()
		reply(w, http.StatusBadGateway, x.failure(batch))
		return
	}
	defer func() { _ = response.Body.Close() }()
	g.copyHeader(ctx, w.Header(), response.Header)
	if id := response.Header.Get(sessionHeader); id != "" && header.Get(sessionHeader) == "" {
		header.Set(sessionHeader, id)
		g.sessions.ContainsOrAdd(id, session)
	}
	if isStream(response) {
		x.replyStream(ctx, w, response)
	} else {
		x.replyBody(ctx, w, response, batch)
	}
}

// copyHeader leaves out Location, which would lead the client around the proxy, and all else that MCP does not use.
func (g *gateway) copyHeader(ctx context.Context, to, from http.Header) {
	for _, name := range []string{sessionHeader, revisionHeader, "Allow", "Cache-Control", "Retry-After"} {
		to[name] = from[name]
	}
	// Clients quote a challenge's description in their errors.
	for _, challenge := range from.Values("WWW-Authenticate") {
		if judged, _ := g.judge.Text(ctx, challenge); judged == challenge {
			to.Add("WWW-Authenticate", challenge)
		}
	}
}

// failure returns the errors for an exchange that brought nothing.
func (x *exchange) failure(batch bool) string {
	if failures := x.finish(); len(failures) > 0 {
		return mcpwire.Join(failures, batch)
	}
	return noResponse("", x.why)
}

func (x *exchange) replyStream(ctx context.Context, w http.ResponseWriter, response *http.Response) {
	w.Header().Set("Content-Type", streamType)
	w.Header().Set("X-Accel-Buffering", "no")
	w.WriteHeader(response.StatusCode)
	// A failed write ends ctx, and with it the stream.
	flusher := http.NewResponseController(w)
	_ = flusher.Flush()
	emit := func(e event) {
		_, _ = io.WriteString(w, e.String())
		_ = flusher.Flush()
	}
	x.stream(ctx, response.Body, emit)
	if x.lastID != "" && x.header.Get(sessionHeader) != "" {
		return // the client can resume
	}
	for _, failure := range x.finish() {
		emit(event{data: frame{text: failure}})
	}
}

func (x *exchange) replyBody(ctx context.Context, w http.ResponseWriter, response *http.Response, batch bool) {
	body := readFrame(response.Body, x.maxMessage)
	if !succeeded(response) && !x.answers(body) {
		x.replyError(ctx, w, response.StatusCode, body, batch)
		return
	}
	d := x.receive(ctx, body)
	if failures := x.finish(); len(failures) > 0 {
		reply(w, http.StatusOK, mcpwire.Join(append(d.toClient, failures...), batch))
		return
	}
	reply(w, response.StatusCode, d.frame)
}

// answers reports whether a body is a response to one of the exchange's calls.
func (x *exchange) answers(body frame) bool {
	messages, err := body.parse()
	return err == nil && messages[0].Method == "" && slices.Contains(x.calls, idOf(messages[0].ID))
}

// replyError keeps an error's status and, once scanned, its body: clients tell the revision from them.
func (x *exchange) replyError(ctx context.Context, w http.ResponseWriter, status int, body frame, batch bool) {
	defer x.finish()
	text, err := body.text, body.err
	if err == nil && text != "" {
		text, err = x.judge.Text(ctx, text)
	}
	if err != nil {
		x.why = "the server's error was dropped (" + err.Error() + ")"
		text = x.failure(batch)
	}
	reply(w, status, text)
}

// reply names the body's type itself, so that the client decodes it as the scanner did.
func reply(w http.ResponseWriter, status int, body string) {
	switch trimmed := strings.TrimSpace(body); {
	case strings.HasPrefix(trimmed, "{"), mcpwire.IsBatch(trimmed):
		w.Header().Set("Content-Type", jsonType)
	case body != "":
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}
