package mcpproxy

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/mcpwire"
)

// stuck only ends a test that hangs.
const stuck = time.Minute

func TestMain(m *testing.M) {
	if os.Getenv("SCRIPTED_SERVER") != "" {
		serveScript()
		return
	}
	goleak.VerifyTestMain(m)
}

// script returns what a scripted server says to a frame: the lines that the
// frame lists under "say", or for an error, a notification of its code.
func script(request string) (lines []string) {
	for _, line := range gjson.Get("["+strings.Trim(request, "[]")+"]", "0.say").Array() {
		lines = append(lines, line.Str)
	}
	if code := gjson.Get(request, "error.code"); code.Exists() {
		lines = append(lines, `{"jsonrpc":"2.0","method":"got","params":[`+gjson.Get(request, "id").Raw+`,`+code.Raw+`]}`)
	}
	return lines
}

func saying(request string, lines ...string) string {
	if len(lines) == 0 {
		return request
	}
	var quoted []string
	for _, line := range lines {
		quoted = append(quoted, mcpwire.Quote(line))
	}
	return strings.Replace(request, "{", `{"say":`+mcpwire.Join(quoted, true)+",", 1)
}

func serveScript() {
	in := bufio.NewScanner(os.Stdin)
	in.Buffer(nil, 1<<24)
	for in.Scan() {
		for _, line := range script(in.Text()) {
			switch verb, rest, _ := strings.Cut(line, " "); verb {
			case "DIE":
				fmt.Print(rest)
				self, _ := os.FindProcess(os.Getpid())
				_ = self.Kill()
				time.Sleep(stuck)
			case "FLOOD":
				fmt.Println(rest + strings.Repeat("1", 1<<22))
			case "EXIT":
				os.Exit(7)
			case "MUTE":
				_ = os.Stdout.Close()
			case "STALL":
				time.Sleep(time.Hour)
			default:
				fmt.Println(line)
			}
		}
	}
}

func scriptedHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", streamType)
	for _, line := range script(string(body)) {
		if rest, dies := strings.CutPrefix(line, "DIE "); dies {
			_, _ = io.WriteString(w, "data: "+rest)
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, "data: "+line+"\n\n")
	}
}

// newScanner flags the word EVIL, and leaves the models next to no say.
func newScanner(t testing.TB, options cordon.Options) *cordon.Scanner {
	t.Helper()
	options.Threshold, options.Rules = 0.9999, []cordon.Rule{{Pattern: "EVIL"}}
	scanner, err := cordon.NewWith(options)
	check(t, err)
	return scanner
}

func newProxy(t *testing.T, options cordon.Options) *Proxy {
	return New(newScanner(t, options), 1<<20, slog.New(slog.NewTextHandler(secretless{t}, nil)))
}

type secretless struct{ testing.TB }

func (s secretless) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "EVIL") {
		s.Errorf("logged %s", line)
	}
	return len(line), nil
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A client talks to a proxy in lines, whatever the transport.
type client struct {
	*testing.T
	say   func(line string)
	heard chan string
	// For stdio only.
	in, out io.Closer
	signals chan os.Signal
	ended   <-chan struct{}
	status  int
	err     error
}

func (c *client) next() string {
	c.Helper()
	select {
	case line := <-c.heard:
		return line
	case <-time.After(stuck):
		c.Fatal("heard nothing")
		return ""
	}
}

// expect takes a line in which … stands for any text without EVIL.
func (c *client) expect(want string) {
	c.Helper()
	match(c.T, c.next(), want)
}

func match(t *testing.T, got, want string) {
	t.Helper()
	pattern := regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + "$")
	if !pattern.MatchString(got) || strings.Count(got, "EVIL") != strings.Count(want, "EVIL") {
		t.Errorf("\n got %.2000s\nwant %.2000s", got, want)
	}
}

func (c *client) wait() {
	c.Helper()
	if !within(c.ended, stuck) {
		c.Fatal("the proxy did not end")
	}
}

func overPipes(t *testing.T, run func(c *client, in io.Reader, out io.Writer)) *client {
	fromClient, in := io.Pipe()
	out, toClient := io.Pipe()
	c := &client{T: t, heard: make(chan string, 1000), in: in, out: out, signals: make(chan os.Signal, 1)}
	c.say = func(line string) {
		_, err := io.WriteString(in, line+"\n")
		check(t, err)
	}
	c.ended = start(func() {
		run(c, fromClient, toClient)
		_ = toClient.Close()
	})
	go func() {
		for line := range lines(out, 1<<24) {
			c.heard <- line.text
		}
	}()
	t.Cleanup(func() {
		_ = in.Close()
		c.wait()
	})
	return c
}

func overCommand(t *testing.T, p *Proxy) *client {
	return overPipes(t, func(c *client, in io.Reader, out io.Writer) {
		server := exec.CommandContext(context.Background(), os.Args[0])
		server.Env = append(os.Environ(), "SCRIPTED_SERVER=1")
		c.status, c.err = p.Command(context.Background(), in, out, server, c.signals)
	})
}

func serve(t *testing.T, handler http.Handler, header http.Header) *Upstream {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	upstream, err := NewUpstream(server.URL, header)
	check(t, err)
	return upstream
}

func overBridge(t *testing.T, p *Proxy, upstream *Upstream) *client {
	return overPipes(t, func(c *client, in io.Reader, out io.Writer) {
		c.err = p.Bridge(context.Background(), in, out, upstream)
	})
}

func listen(t *testing.T, p *Proxy, upstream *Upstream) (url string) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	ended := start(func() {
		if err := p.Listen(t.Context(), listener, upstream); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		<-ended
	})
	return "http://" + listener.Addr().String()
}

// A received response has been read to its end.
type received struct {
	status int
	header http.Header
	body   string
}

// fetch takes headers as names and values in turn.
func fetch(t *testing.T, method, url, body string, headers ...string) received {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), stuck)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	check(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	check(t, err)
	return received{response.StatusCode, response.Header, string(text)}
}

func overListener(t *testing.T, p *Proxy, upstream *Upstream) *client {
	url := listen(t, p, upstream)
	c := &client{T: t, heard: make(chan string, 1000)}
	c.say = func(line string) {
		for answer := range strings.SplitSeq(fetch(t, http.MethodPost, url, line).body, "\n\n") {
			if answer != "" && answer != ":" {
				c.heard <- strings.TrimPrefix(answer, "data: ")
			}
		}
	}
	return c
}

// eachTransport runs a test against a scripted server in each way that the proxy can stand before one.
func eachTransport(t *testing.T, options cordon.Options, test func(c *client)) {
	t.Run("command", func(t *testing.T) { test(overCommand(t, newProxy(t, options))) })
	for name, over := range map[string]func(*testing.T, *Proxy, *Upstream) *client{"bridge": overBridge, "listen": overListener} {
		t.Run(name, func(t *testing.T) { test(over(t, newProxy(t, options), serve(t, http.HandlerFunc(scriptedHTTP), nil))) })
	}
}

func call(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"t"}}`, id)
}

func result(id int, text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{"content":[{"type":"text","text":"%s"}]}}`, id, text)
}

func failure(id any, code int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"error":{"code":%d,"message":"Cordon …"}}`, id, code)
}
