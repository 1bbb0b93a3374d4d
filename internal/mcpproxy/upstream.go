package mcpproxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	sessionHeader  = "Mcp-Session-Id"
	revisionHeader = "Mcp-Protocol-Version"
	jsonType       = "application/json"
	streamType     = "text/event-stream"
	// subscribe is the request whose stream stays open for notifications.
	subscribe = "subscriptions/listen"
	// acceptance is how long a server gets to accept what needs no response.
	acceptance = 10 * time.Second
)

// An Upstream is a server that speaks Streamable HTTP.
type Upstream struct {
	url    string
	header http.Header
	client *http.Client
}

// NewUpstream returns the server at address. header is added to every request.
func NewUpstream(address string, header http.Header) (*Upstream, error) {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the upstream must be a URL such as https://example.com/mcp")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = maxScans
	return &Upstream{address, header, &http.Client{Transport: transport, CheckRedirect: sameOrigin}}, nil
}

// sameOrigin keeps requests, and their credentials, with the server that the user named.
func sameOrigin(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > 3 || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// do returns a response that can be read. Its errors quote nothing that the
// server wrote, as those of net/http may.
func (u *Upstream) do(ctx context.Context, method string, header http.Header, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, u.url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	maps.Copy(request.Header, u.header)
	response, err := u.client.Do(request)
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("the server cannot be reached (%w)", network)
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return nil, errors.New("the server's certificate is not trusted")
	}
	if err != nil {
		return nil, errors.New("the server sent no HTTP response")
	}
	// The transport has undone gzip, the only encoding that it asks for.
	switch encoding := response.Header.Get("Content-Encoding"); {
	case encoding != "" && encoding != "identity":
		err = errors.New("the server used a content encoding that was not asked for")
	case response.StatusCode < http.StatusOK, response.StatusCode/100 == 3:
		err = fmt.Errorf("the server answered HTTP %d, and only redirects within its origin are followed", response.StatusCode)
	default:
		return response, nil
	}
	_ = response.Body.Close()
	return nil, err
}

// tell sends what needs no response. There is nobody to tell if it fails.
func (u *Upstream) tell(ctx context.Context, method string, header http.Header, body string) {
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	if response, err := u.do(ctx, method, header, body); err == nil {
		_ = response.Body.Close()
	}
}

// postHeader returns the header for a message of the proxy's own, in the session that header names.
func postHeader(header http.Header) http.Header {
	header = header.Clone()
	header.Set("Accept", jsonType+", "+streamType)
	header.Set("Content-Type", jsonType)
	maps.DeleteFunc(header, func(name string, _ []string) bool {
		return name == "Last-Event-Id" || strings.HasPrefix(name, "Mcp-") && name != sessionHeader && name != revisionHeader
	})
	return header
}

func succeeded(response *http.Response) bool { return response.StatusCode/100 == 2 }

func isStream(response *http.Response) bool {
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return media == streamType && succeeded(response)
}

func readFrame(body io.Reader, limit int) frame {
	var text strings.Builder
	_, err := io.Copy(&text, io.LimitReader(body, int64(limit)+1))
	switch {
	case text.Len() > limit:
		return frame{text.String(), oversizeError(limit)}
	case err != nil:
		return frame{text.String(), errors.New("it was cut short")}
	}
	return frame{text: text.String()}
}

// An exchange is one HTTP request to the server, with the calls that it must answer.
type exchange struct {
	*relay
	upstream *Upstream
	header   http.Header
	calls    []callID
	// why is what to tell the calls that are left when the response ends.
	why string
	// lastID is set while the stream can be resumed.
	lastID string
}

func (r *relay) newExchange(upstream *Upstream, header http.Header, calls []callID) *exchange {
	return &exchange{relay: r, upstream: upstream, header: header, calls: calls, why: "the server ended its reply without one"}
}

func (x *exchange) receive(ctx context.Context, f frame) delivery {
	if f == (frame{}) {
		return delivery{}
	}
	d := x.fromServer(ctx, f)
	if d.toServer != "" {
		x.upstream.tell(ctx, http.MethodPost, postHeader(x.header), d.toServer)
	}
	if d.lost != "" {
		x.why = d.lost
	}
	return d
}

// stream emits each event with its data judged, until the stream ends or loses a response.
func (x *exchange) stream(ctx context.Context, body io.Reader, emit func(event)) {
	for e := range events(body, x.maxMessage) {
		d := x.receive(ctx, e.data)
		cut := e.data.err != nil
		if e.id != "" {
			x.lastID = e.id
		}
		if e.data = (frame{text: d.frame}); d.frame == "" && e.id == "" {
			e.name = ""
		}
		emit(e)
		if cut || d.lost != "" && len(x.calls) > 0 {
			x.lastID = ""
			return
		}
	}
}

// finish returns an error for each call that got no response.
func (x *exchange) finish() []string { return x.abandon(x.calls, x.why) }
