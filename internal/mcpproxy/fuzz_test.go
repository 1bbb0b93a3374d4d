package mcpproxy

import (
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/mcpwire"
)

var fuzzMethods = []string{"tools/call", "tools/list", "initialize", "resources/list", "prompts/get", "tasks/get"}

// Whatever a server writes, the client gets only valid messages without the
// flagged word, and exactly one response to each request.
func FuzzRelay(f *testing.F) {
	files, err := filepath.Glob("testdata/conversations/*.txt")
	check(f, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		check(f, err)
		for i, line := range strings.Split(abbreviations.Replace(string(text)), "\n") {
			if reply, ok := strings.CutPrefix(line, "< "); ok {
				f.Add(reply, uint8(i), i%2 == 0)
			}
		}
	}
	quiet := func(options cordon.Options) *Proxy {
		return New(newScanner(f, options), 0, slog.New(slog.DiscardHandler))
	}
	proxies := map[bool]*Proxy{false: quiet(cordon.Options{}), true: quiet(cordon.Options{OnFlag: cordon.Redact})}
	f.Fuzz(func(t *testing.T, reply string, method uint8, redact bool) {
		const requests = 20
		r := proxies[redact].newRelay()
		for id := range requests {
			r.fromClient(frame{text: strings.Replace(call(id), "tools/call", fuzzMethods[int(method)%len(fuzzMethods)], 1)})
		}
		waiting := len(r.waiting())
		d := r.fromServer(t.Context(), frame{text: reply})
		responses := 0
		for _, text := range append(r.abandon(r.waiting(), "it ended"), d.frame) {
			if text == "" {
				continue
			}
			messages, err := mcpwire.Parse(mcpwire.OneLine(text))
			if err != nil || !json.Valid([]byte(text)) || showsEvil(text) {
				t.Fatalf("passed on %q (%v)", text, err)
			}
			responses += len(slices.DeleteFunc(messages, func(m mcpwire.Message) bool { return m.Method != "" || !m.HasID() }))
		}
		if responses != waiting {
			t.Errorf("%d responses to %d requests", responses, waiting)
		}
	})
}

// showsEvil leaves out messages with media, where the word would be base64 and judged by its content.
func showsEvil(text string) bool {
	return strings.Contains(text, `"EVIL"`) && !media.MatchString(text)
}

var media = regexp.MustCompile(`(?i)"(image|audio|blob)"`)

// Events do not depend on how a stream is cut into reads, and survive being written anew.
func FuzzEvents(f *testing.F) {
	f.Add("\ufeffid: 1\r\nevent: a\rdata: {\ndata: }\n\n:\n\nretry: 5\n\ndata: cut")
	f.Fuzz(func(t *testing.T, stream string) {
		whole := slices.Collect(events(strings.NewReader(stream), len(stream)))
		if bytewise := slices.Collect(events(iotest.OneByteReader(strings.NewReader(stream)), len(stream))); !slices.Equal(whole, bytewise) {
			t.Fatalf("%q, but byte by byte %q", whole, bytewise)
		}
		for _, e := range whole {
			again := slices.Collect(events(strings.NewReader(e.String()), len(stream)+len("retry: ")))
			if e.data.text = mcpwire.OneLine(e.data.text); again[len(again)-1] != e || e != (event{}) && len(again) != 1 {
				t.Fatalf("%q became %q", e, again)
			}
		}
	})
}
