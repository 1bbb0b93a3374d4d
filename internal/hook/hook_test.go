package hook

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/cordon/cordon"
	_ "github.com/cordon/cordon/internal/seeded"
)

var update = flag.Bool("update", false, "record the conversations' answers")

// The threshold leaves flagging to the rules, so that no answer hangs on the model's weights.
func testHook(host *Host, options cordon.Options) Hook {
	options.Threshold, options.Rules = 0.999999, []cordon.Rule{{Name: "toy", Pattern: "TOYMARKER"}}
	return Hook{
		Host: host, MaxEventBytes: 1 << 20, Deadline: time.Minute,
		Options: func() (cordon.Options, error) { return options, nil },
	}
}

// A conversation is events, each followed by its answer. An event's name may end in a policy.
func TestConversations(t *testing.T) {
	policies := map[string]cordon.Options{
		"redact": {OnFlag: cordon.Redact}, "annotate": {OnFlag: cordon.Annotate},
		"log": {OnFlag: cordon.Log}, "media blocked": {OnMedia: cordon.Block},
	}
	varying := regexp.MustCompile(`(untrusted-|\(id )[0-9a-z, -]{26,}`)
	for _, name := range []string{"claude-code", "gemini", "codex", "cursor"} {
		path := filepath.Join("testdata", name+".txtar")
		archive, err := txtar.ParseFile(path)
		check(t, err)
		for i := 0; i < len(archive.Files); i += 2 {
			event, want := archive.Files[i], &archive.Files[i+1]
			t.Run(name+"/"+event.Name, func(t *testing.T) {
				_, policy, _ := strings.Cut(event.Name, ", ")
				got, _ := testHook(Named(name), policies[policy]).Answer(t.Context(), bytes.NewReader(event.Data))
				if policy != "annotate" && (bytes.Contains(got, []byte("TOYMARKER")) || bytes.Contains(got, []byte("drop@"))) {
					t.Errorf("flagged text leaks: %s", got)
				}
				if got = append(varying.ReplaceAll(got, []byte("${1}ID")), '\n'); *update {
					want.Data = got
				}
				if !bytes.Equal(got, want.Data) {
					t.Errorf("got  %swant %s", got, want.Data)
				}
			})
		}
		if *update {
			check(t, os.WriteFile(path, txtar.Format(archive), 0o600))
		}
	}
}

func TestFailuresWithhold(t *testing.T) {
	const event = `{"tool_name":"Read","tool_response":{"file":{"content":"total 12"}},"tool_output":"total 12"}`
	stalled := func(t *testing.T, sent func()) io.Reader {
		r, w := io.Pipe()
		t.Cleanup(func() { _ = w.Close() })
		go func() {
			_, _ = io.WriteString(w, event)
			_, _ = io.WriteString(w, " ") // once this is read, the event has been kept
			sent()
		}()
		return r
	}
	failures := map[string]func(t *testing.T, h *Hook, cancel func()) io.Reader{
		"internal error": func(_ *testing.T, h *Hook, _ func()) io.Reader {
			h.Options = func() (cordon.Options, error) { panic("broken") }
			return strings.NewReader(event)
		},
		"bad settings": func(_ *testing.T, h *Hook, _ func()) io.Reader {
			h.Options = func() (cordon.Options, error) { return cordon.Options{}, errors.New("bad settings") }
			return strings.NewReader(event)
		},
		"oversize": func(t *testing.T, h *Hook, _ func()) io.Reader {
			h.MaxEventBytes = 60
			in := strings.NewReader(event + strings.Repeat(" ", 1<<20))
			t.Cleanup(func() {
				if in.Len() > 0 {
					t.Error("the host could not finish writing")
				}
			})
			return in
		},
		"stuck scan": func(t *testing.T, h *Hook, _ func()) io.Reader {
			h.Deadline = 250 * time.Millisecond
			h.Options = func() (cordon.Options, error) { <-t.Context().Done(); return cordon.Options{}, nil }
			return strings.NewReader(event)
		},
		"stalled input": func(t *testing.T, h *Hook, _ func()) io.Reader {
			h.ReadTimeout = 250 * time.Millisecond
			return stalled(t, func() {})
		},
		"signal": func(t *testing.T, _ *Hook, cancel func()) io.Reader { return stalled(t, cancel) },
	}
	replacement := map[*Host]string{
		claudeCode: "hookSpecificOutput.updatedToolOutput.file.content", gemini: "reason", codex: "reason",
		cursor: "updated_mcp_tool_output.content.0.text",
	}
	for name, prepare := range failures {
		for host, path := range replacement {
			t.Run(name+"/"+host.name, func(t *testing.T) {
				t.Parallel()
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				h := testHook(host, cordon.Options{OnIncomplete: cordon.Allow})
				in := prepare(t, &h, cancel)
				answer, err := h.Answer(ctx, in)
				if err == nil || !strings.HasPrefix(gjson.GetBytes(answer, path).Str, "Cordon withheld") {
					t.Errorf("error %v, answer %s", err, answer)
				}
			})
		}
	}
}

func TestTheLogPolicyRecordsWithoutAnAuditLog(t *testing.T) {
	for action, records := range map[cordon.Action]bool{cordon.Log: true, cordon.Block: false} {
		var log strings.Builder
		h := testHook(cursor, cordon.Options{OnFlag: action})
		h.Log = &log
		_, err := h.Answer(t.Context(), strings.NewReader(`{"tool_output":"TOYMARKER"}`))
		if check(t, err); strings.Contains(log.String(), `"verdict":"flagged"`) != records {
			t.Errorf("%s: the log is %q", action, log.String())
		}
	}
}

func TestUnknownShapesLeakNothing(t *testing.T) {
	h := testHook(claudeCode, cordon.Options{})
	words := rapid.SampledFrom([]string{"TOYMARKER", "see TOYMARKER here", "type", "status", "content", "text", "rows", "é\"\n"})
	var value func(t *rapid.T, depth int) string
	value = func(t *rapid.T, depth int) string {
		switch rapid.IntRange(0, min(depth, 4)).Draw(t, "kind") {
		case 0:
			return quote(words.Draw(t, "text"))
		case 1:
			return rapid.SampledFrom([]string{"7", "true", "null"}).Draw(t, "literal")
		case 2:
			return "[" + value(t, depth-1) + "]"
		}
		var members []string
		for _, key := range rapid.SliceOfNDistinct(words, 0, 3, rapid.ID).Draw(t, "keys") {
			members = append(members, quote(key)+": "+value(t, depth-1))
		}
		return "{" + strings.Join(members, " , ") + "}"
	}
	rapid.Check(t, func(t *rapid.T) {
		original := fmt.Sprintf(`{"note":"TOYMARKER","value":%s}`, value(t, 8))
		answer, err := h.Answer(t.Context(), strings.NewReader(`{"tool_name":"Future","tool_response":`+original+`}`))
		was, is := gjson.Get(original, "value"), gjson.GetBytes(answer, "hookSpecificOutput.updatedToolOutput.value")
		if err != nil || !validJSON(string(answer)) || bytes.Contains(answer, []byte("TOYMARKER")) ||
			!is.Exists() || is.Type != was.Type || is.IsArray() != was.IsArray() {
			t.Fatalf("%s gives %s, %v", original, answer, err)
		}
	})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
}
