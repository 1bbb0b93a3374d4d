package mcpproxy

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/mcpwire"
)

const modern = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func TestReplies(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("followed a redirect") }))
	defer elsewhere.Close()
	clean, evil, broken := result(1, "12"), result(1, "EVIL"), failure(1, mcpwire.CodeInternal)
	const withheld = `{"jsonrpc":"2.0","id":1,"result":{"isError":true,…}}`
	const unsupported = `{"jsonrpc":"2.0","id":null,"error":{"code":-32022,"message":"1"}}`
	stream := http.Header{"Content-Type": {streamType}}
	for name, test := range map[string]struct {
		upstream, listener received
		line               string
	}{
		"pretty JSON": {received{200, nil, "{\r\n" + clean[1:] + "\n"}, received{200, nil, "{\r\n" + clean[1:] + "\n"}, "{  " + clean[1:]},
		"other type":  {received{200, http.Header{"Content-Type": {"text/html; charset=utf-7"}}, evil}, received{200, http.Header{"Content-Type": {jsonType}}, withheld}, withheld},
		"page":        {received{200, nil, "<p>EVIL"}, received{200, nil, broken}, broken},
		"no body":     {received{202, nil, ""}, received{200, nil, broken}, broken},
		"gzip":        {received{200, http.Header{"Content-Encoding": {"gzip"}}, gzipped(evil)}, received{200, nil, withheld}, withheld},
		"gzip bomb":   {received{200, http.Header{"Content-Encoding": {"gzip"}}, gzipped(strings.Repeat(" ", 1<<22) + clean)}, received{200, nil, broken}, broken},
		"brotli":      {received{200, http.Header{"Content-Encoding": {"br"}}, clean}, received{502, nil, broken}, broken},
		"redirect":    {received{307, http.Header{"Location": {elsewhere.URL}}, "EVIL"}, received{502, http.Header{"Location": nil}, broken}, broken},
		"error body":  {received{500, nil, "EVIL"}, received{500, nil, broken}, broken},
		"old server":  {received{404, nil, "404"}, received{404, nil, "404"}, broken},
		"new server":  {received{400, nil, unsupported}, received{400, nil, unsupported}, strings.Replace(unsupported, "null", "1", 1)},
		"challenge": {
			received{401, http.Header{"Www-Authenticate": {"Bearer", `Bearer error="EVIL"`}, "X-Note": {"EVIL"}}, ""},
			received{401, http.Header{"Www-Authenticate": {"Bearer"}, "X-Note": nil}, ""}, broken,
		},
		"CR and BOM":    {received{200, stream, "\ufeffdata:" + evil + "\r\r"}, received{200, stream, "data: " + withheld + "\n\n"}, withheld},
		"split data":    {received{200, stream, "data: {\r\ndata: " + clean[1:] + "\r\n\r\n"}, received{200, stream, "data: { " + clean[1:] + "\n\n"}, "{ " + clean[1:]},
		"other fields":  {received{200, stream, ": EVIL\nx: EVIL\nevent: be EVIL\nid: be EVIL\nretry: EVIL\ndata: " + clean + "\n\n"}, received{200, stream, ":\n\ndata: " + clean + "\n\n"}, clean},
		"old transport": {received{200, stream, "event: endpoint\ndata: " + elsewhere.URL + "\n\n"}, received{200, stream, ":\n\ndata: " + broken + "\n\n"}, broken},
	} {
		t.Run(name, func(t *testing.T) {
			upstream := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				maps.Copy(w.Header(), test.upstream.header)
				w.WriteHeader(test.upstream.status)
				_, _ = io.WriteString(w, test.upstream.body)
			}), nil)
			got := fetch(t, http.MethodPost, listen(t, newProxy(t, cordon.Options{}), upstream), call(1))
			if match(t, got.body, test.listener.body); got.status != test.listener.status {
				t.Errorf("status %d, want %d", got.status, test.listener.status)
			}
			for name, want := range test.listener.header {
				match(t, strings.Join(got.header[name], "|"), strings.Join(want, "|"))
			}
			c := overBridge(t, newProxy(t, cordon.Options{}), upstream)
			c.say(call(1))
			c.expect(test.line)
		})
	}
}

// recording serves scripts, after a redirect within its origin, and hands over each request's header.
func recording(t *testing.T, own http.Header) (*Upstream, <-chan http.Header) {
	headers := make(chan http.Header, 10)
	mux := http.NewServeMux()
	mux.Handle("/{$}", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		headers <- r.Header
		scriptedHTTP(w, r)
	})
	return serve(t, mux, own), headers
}

func wantHeader(t *testing.T, header http.Header, want map[string]string) {
	t.Helper()
	for name, value := range want {
		if got := header.Get(name); got != value {
			t.Errorf("%s is %q, want %q", name, got, value)
		}
	}
}

func TestListenerForwardsHeaders(t *testing.T) {
	upstream, headers := recording(t, nil)
	url := listen(t, newProxy(t, cordon.Options{}), upstream)
	fetch(t, http.MethodPost, url, call(1), "Authorization", "Bearer 1", "Mcp-Param-A", "2", "Cookie", "a=3", "Origin", "http://localhost:1")
	wantHeader(t, <-headers, map[string]string{"Authorization": "Bearer 1", "Mcp-Param-A": "2", "Cookie": "", "Origin": ""})
	for _, header := range [][]string{{"Origin", "https://example.com"}, {"Origin", "null"}, {"Host", "example.com"}} {
		if got := fetch(t, http.MethodPost, url, call(1), header...); got.status != http.StatusForbidden {
			t.Errorf("%v: status %d", header, got.status)
		}
	}
}

func TestBridgeDescribesRequests(t *testing.T) {
	upstream, headers := recording(t, http.Header{"Authorization": {"Bearer 1"}})
	c := overBridge(t, newProxy(t, cordon.Options{}), upstream)
	const schema = `{"properties":{"a":{"x-mcp-header":"A"},"b":{"properties":{"c":{"x-mcp-header":"C"}}},"d":{"x-mcp-header":"D"}}}`
	c.say(saying(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, mcpwire.Response("1", "result", `{"tools":[{"name":"t","inputSchema":`+schema+`}]}`)))
	c.next()
	<-headers
	c.say(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"t","arguments":{"a":" padded ","b":{"c":42},"d":null},` + modern + `}}`)
	wantHeader(t, <-headers, map[string]string{
		"Authorization": "Bearer 1", revisionHeader: "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "t",
		"Mcp-Param-A": "=?base64?IHBhZGRlZCA=?=", "Mcp-Param-C": "42", "Mcp-Param-D": "",
	})
}

// resuming ends the stream of a call at once, and answers it when that is resumed.
func resuming(t *testing.T, deleted chan<- string) *Upstream {
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", streamType)
		switch body := readFrame(r.Body, 1000).text; {
		case r.Method == http.MethodDelete:
			deleted <- r.Header.Get(sessionHeader) + " " + r.Header.Get(revisionHeader)
		case strings.Contains(body, "initialize"):
			w.Header().Set(sessionHeader, "s1")
			_, _ = io.WriteString(w, "data: "+mcpwire.Response("0", "result", `{"protocolVersion":"2025-11-25"}`)+"\n\n")
		case body == call(1):
			_, _ = io.WriteString(w, "id: e1\nretry: 1\ndata: \n\n")
		case r.Header.Get("Last-Event-ID") == "e1":
			_, _ = io.WriteString(w, "id: e2\ndata: "+result(1, "EVIL")+"\n\n")
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}), nil)
}

func TestResumedStreamIsJudgedAsItsCall(t *testing.T) {
	const withheld = `{"jsonrpc":"2.0","id":1,"result":{"isError":true,…}}`
	deleted := make(chan string, 1)
	url := listen(t, newProxy(t, cordon.Options{}), resuming(t, deleted))
	match(t, fetch(t, http.MethodPost, url, call(1), sessionHeader, "s1").body, "id: e1\nretry: 1\ndata: \n\n")
	match(t, fetch(t, http.MethodGet, url, "", sessionHeader, "s1", "Last-Event-ID", "e1").body, "id: e2\ndata: "+withheld+"\n\n")

	c := overBridge(t, newProxy(t, cordon.Options{}), resuming(t, deleted))
	c.say(`{"jsonrpc":"2.0","id":0,"method":"initialize"}` + "\n" + call(1))
	c.next()
	c.expect(withheld)
	c.say(call(2))
	c.expect(failure(2, mcpwire.CodeInternal))
	if c.wait(); !errors.Is(c.err, errSessionEnded) {
		t.Errorf("error %v", c.err)
	}
	match(t, <-deleted, "s1 2025-11-25")
}
