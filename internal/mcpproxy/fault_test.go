package mcpproxy

import (
	"context"
	"errors"
	"io"
	"net/http"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/mcpwire"
)

func TestServerKilledMidMessage(t *testing.T) {
	for _, cut := range []string{"", `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"EVIL`} {
		eachTransport(t, cordon.Options{}, func(c *client) {
			c.say(saying(call(1), "DIE "+cut))
			c.expect(failure(1, mcpwire.CodeInternal))
		})
	}
}

func TestOversizeRequest(t *testing.T) {
	eachTransport(t, cordon.Options{}, func(c *client) {
		c.say(strings.Replace(call(1), `"t"`, `"`+strings.Repeat("1", 1<<20)+`"`, 1))
		c.expect(`{"jsonrpc":"2.0","id":1,"error":{"code":-32600,"message":"… (--max-message)."}}`)
		c.say(saying(call(2), result(2, "12")))
		c.expect(result(2, "12"))
	})
}

func TestEndlessReply(t *testing.T) {
	const want = `{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"… (--max-message)."}}`
	for media, start := range map[string]string{jsonType: `{"result":"`, streamType: `data: {"result":"`} {
		upstream := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", media)
			for _, err := io.WriteString(w, start); err == nil; {
				_, err = io.WriteString(w, strings.Repeat("1", 1<<16))
			}
		}), nil)
		for _, c := range []*client{overBridge(t, newProxy(t, cordon.Options{}), upstream), overListener(t, newProxy(t, cordon.Options{}), upstream)} {
			c.say(call(1))
			c.expect(want)
		}
	}
	c := overCommand(t, newProxy(t, cordon.Options{}))
	c.say(saying(call(1), `FLOOD {"result":"`))
	c.expect(want)
	c.say(saying(call(2), result(2, "12")))
	c.expect(result(2, "12"))
}

func TestCommandEnds(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs signals")
	}
	const terminated = 128 + int(syscall.SIGTERM)
	for name, test := range map[string]struct {
		fault  func(c *client)
		status int
	}{
		"server exits": {status: 7, fault: func(c *client) {
			c.say(saying(call(1), result(1, "12"), "EXIT"))
			c.expect(result(1, "12"))
		}},
		"server closes its output and stays": {status: terminated, fault: func(c *client) {
			c.say(saying(call(1), "MUTE", "STALL"))
			c.expect(failure(1, mcpwire.CodeInternal))
		}},
		"client leaves before the response": {fault: func(c *client) {
			c.say(saying(call(1), result(1, "12")))
			check(c, c.in.Close())
			c.expect(result(1, "12"))
		}},
		"client leaves and the server stays": {status: terminated, fault: func(c *client) {
			c.say(saying(`{"jsonrpc":"2.0","method":"x"}`, "STALL"))
			check(c, c.in.Close())
		}},
		"client closes its pipe": {fault: func(c *client) {
			check(c, c.out.Close())
			c.say(saying(call(1), result(1, "12")))
		}},
		"signal": {status: terminated, fault: func(c *client) {
			c.say(call(1))
			c.say(saying(call(2), result(2, "12")))
			c.expect(result(2, "12"))
			c.signals <- syscall.SIGTERM
			c.expect(failure(1, mcpwire.CodeInternal))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := overCommand(t, newProxy(t, cordon.Options{}))
			test.fault(c)
			if c.wait(); c.status != test.status || c.err != nil {
				t.Errorf("status %d, error %v; want %d", c.status, c.err, test.status)
			}
		})
	}
}

func TestRefusedServerRequestIsAnswered(t *testing.T) {
	const sampling = `{"jsonrpc":"2.0","id":"s","method":"sampling/createMessage","params":{"systemPrompt":"EVIL"}}`
	c := overCommand(t, newProxy(t, cordon.Options{}))
	c.say(saying(`{"jsonrpc":"2.0","method":"x"}`, sampling))
	c.expect(`{"jsonrpc":"2.0","method":"got","params":["s",-31001]}`)

	answers := make(chan string, 1)
	upstream := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body := readFrame(r.Body, 1000).text; body != call(1) {
			answers <- body
			return
		}
		w.Header().Set("Content-Type", streamType)
		_, _ = io.WriteString(w, "data: "+sampling+"\n\n")
		_ = http.NewResponseController(w).Flush()
		match(t, <-answers, failure(`"s"`, mcpwire.CodeWithheld))
		_, _ = io.WriteString(w, "data: "+result(1, "12")+"\n\n")
	}), nil)
	for _, c := range []*client{overBridge(t, newProxy(t, cordon.Options{}), upstream), overListener(t, newProxy(t, cordon.Options{}), upstream)} {
		c.say(call(1))
		c.expect(result(1, "12"))
	}
}

// A gate holds up the scan of any text with the word "slow".
type gate chan struct{}

func (g gate) Classify(_ context.Context, text string) (float64, int, error) {
	if strings.Contains(text, "slow") {
		<-g
	}
	return 0, len(text), nil
}

func TestSlowScanHoldsUpNothingElse(t *testing.T) {
	const progress = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":2,"progress":1}}`
	for _, slow := range []string{"slow", "slow" + strings.Repeat(" 1", smallFrame)} {
		open := make(gate)
		c := overCommand(t, newProxy(t, cordon.Options{Classifiers: []cordon.Classifier{open}}))
		c.say(saying(call(1), result(1, slow)))
		c.say(saying(call(2), progress, result(2, "12")))
		c.expect(progress)
		c.expect(result(2, "12"))
		close(open)
		c.expect(result(1, slow))
	}
}

func TestCancellationReachesTheServer(t *testing.T) {
	const seen = `{"jsonrpc":"2.0","method":"notifications/message"}`
	c := overCommand(t, newProxy(t, cordon.Options{}))
	c.say(call(1))
	c.say(saying(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`, result(1, "12"), seen))
	c.expect(seen)
}

// hangingUpstream opens a stream, and reports when its client has hung up.
func hangingUpstream(t *testing.T) (_ *Upstream, hungUp <-chan struct{}) {
	closed := make(chan struct{})
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", streamType)
		_, _ = io.WriteString(w, "data: "+`{"jsonrpc":"2.0","method":"x"}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		close(closed)
	}), nil), closed
}

func TestClientThatLeavesClosesTheStream(t *testing.T) {
	for name, leave := range map[string]func(*testing.T, *Proxy, *Upstream){
		"disconnect": func(t *testing.T, p *Proxy, upstream *Upstream) {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, listen(t, p, upstream), strings.NewReader(call(1)))
			check(t, err)
			response, err := http.DefaultClient.Do(request)
			check(t, err)
			check(t, response.Body.Close())
		},
		"closed pipe": func(t *testing.T, p *Proxy, upstream *Upstream) {
			c := overBridge(t, p, upstream)
			check(t, c.out.Close())
			c.say(call(1))
			if c.wait(); !errors.Is(c.err, errClientGone) {
				t.Errorf("error %v", c.err)
			}
		},
		"end of input": func(t *testing.T, p *Proxy, upstream *Upstream) {
			c := overBridge(t, p, upstream)
			c.say(`{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{` + modern + `}}`)
			c.next()
			check(t, c.in.Close())
		},
		"cancellation": func(t *testing.T, p *Proxy, upstream *Upstream) {
			c := overBridge(t, p, upstream)
			c.say(`{"jsonrpc":"2.0","id":1,"method":"x","params":{` + modern + `}}`)
			c.next()
			c.say(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			upstream, hungUp := hangingUpstream(t)
			if leave(t, newProxy(t, cordon.Options{}), upstream); !within(hungUp, stuck) {
				t.Error("the server's stream is still open")
			}
		})
	}
}
