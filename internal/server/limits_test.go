package server

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon"
)

// An upload is a request that the server has accepted, and whose body is yet to be sent.
type upload struct {
	net.Conn
	answers *bufio.Reader
}

func (r *running) upload(t *testing.T, length int) upload {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(r.url, "http://"))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	u := upload{conn, bufio.NewReader(conn)}
	u.write(t, fmt.Sprintf("POST /v1/scan HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", length))
	u.answer(t).want(t, 100)
	return u
}

func (u upload) write(t *testing.T, text string) {
	t.Helper()
	_, err := io.WriteString(u, text)
	must(t, err)
}

func (u upload) answer(t *testing.T) reply {
	t.Helper()
	response, err := http.ReadResponse(u.answers, nil)
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return reply{response.StatusCode, response.Header, string(body)}
}

// eventually's deadline only ends a test that hangs.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(8 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting for", what)
		}
	}
}

func TestOversizeRequests(t *testing.T) {
	s := start(t, Config{MaxBody: 1000, Options: cordon.Options{MaxBytes: 100}})
	body := toJSON(object{"text": strings.Repeat("1 ", 1000)})
	s.post(t, scanPath, body).want(t, 413, "--max-body", `"allowed":false`)
	undeclared := io.MultiReader(strings.NewReader(body))
	s.post(t, liteLLMPath, undeclared).want(t, 413, "--max-body", "BLOCKED")
	s.post(t, scanPath, object{"text": strings.Repeat("1 ", 100)}).want(t, 200, `"incomplete"`, "--max-bytes")
	start(t, Config{}).post(t, lakeraPath, `{"messages":[`+strings.Repeat("{},", maxTokens)+"{}]}").want(t, 413, "JSON tokens")
}

func TestBusyServerRefusesAndRecovers(t *testing.T) {
	s := start(t, Config{MaxRequests: 1})
	body := toJSON(object{"text": dull})
	held := s.upload(t, len(body))
	if r := s.post(t, scanPath, body).want(t, 429, `"allowed":false`); r.header.Get("Retry-After") != "1" {
		t.Errorf("got headers %v", r.header)
	}
	s.get(t, "/healthz").want(t, 200)
	held.write(t, body)
	held.answer(t).want(t, 200, `"clean"`)
	s.post(t, scanPath, body).want(t, 200)
}

func TestBodiesShareOneBudget(t *testing.T) {
	s := start(t, Config{MaxBody: 1000})
	must(t, s.bodyBytes.Acquire(t.Context(), spareBodyBytes))
	body := object{"text": strings.Repeat("1 ", 200)}
	held := s.upload(t, 1000)
	s.post(t, scanPath, body).want(t, 200) // a declared length holds nothing
	held.write(t, strings.Repeat(" ", 700))
	must(t, held.Close())
	eventually(t, "the upload to end", func() bool { return len(s.slots) == 0 })
	if !s.bodyBytes.TryAcquire(1000) {
		t.Fatal("part of the budget was not returned")
	}
	s.post(t, scanPath, body).want(t, 429, "large requests")
}

func TestDeadlines(t *testing.T) {
	start(t, Config{ReadTimeout: time.Second}).upload(t, 10).answer(t).want(t, 408, "--read-timeout")
	s := start(t, Config{RequestTimeout: time.Nanosecond})
	s.post(t, scanPath, object{"text": dull}).want(t, 200, `"incomplete"`, "--request-timeout")
	s.post(t, batchPath, `{"text":"1"}`+"\n"+`{"id":"last","text":"2"}`).want(t, 200, `"last"`, `!"clean"`)
	s.post(t, azurePath, object{"documents": list{dull}}).want(t, 200, `"attackDetected":true`)
}

func TestDisconnectEndsTheScanAndFreesItsPlace(t *testing.T) {
	var audit disk
	s := start(t, Config{MaxRequests: 1, Options: cordon.Options{Thorough: true, Audit: &audit}})
	var rows strings.Builder
	for i := range 100_000 { // minutes of work
		fmt.Fprintf(&rows, "Parcel %d left the depot on time.\n", i)
	}
	body := toJSON(object{"text": rows.String()})
	for _, sent := range []string{body[:100], body} {
		u := s.upload(t, len(body))
		u.write(t, sent)
		must(t, u.Close())
		eventually(t, "the place to be free", func() bool { return len(s.slots) == 0 })
	}
	wantParts(t, audit.String(), "context canceled", `"allowed":false`, `!"clean"`)
	s.post(t, scanPath, object{"text": dull}).want(t, 200, `"clean"`)
}

func TestStoppingDrainsThenFinishesWhatWasAccepted(t *testing.T) {
	s := start(t, Config{Drain: 2 * time.Second})
	body := toJSON(object{"text": attack})
	held := s.upload(t, len(body))
	s.stop()
	eventually(t, "/readyz to fail", func() bool { return s.get(t, "/readyz").status == 503 })
	s.post(t, scanPath, body).want(t, 200)
	eventually(t, "the port to close", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", held.RemoteAddr().String())
		return err != nil || conn.Close() != nil
	})
	held.write(t, body)
	held.answer(t).want(t, 200, `"flagged"`)
}
