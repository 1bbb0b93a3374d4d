package cordon_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"errors"
	"image"
	"image/png"
	"io"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cordon/cordon"
	_ "github.com/cordon/cordon/internal/seeded"
)

// With this rule and a threshold that the models cannot reach, tests of the
// policy do not depend on the weights.
func byRule(t testing.TB, options cordon.Options) *cordon.Scanner {
	t.Helper()
	options.Threshold = 0.999999999
	options.Rules = []cordon.Rule{{Name: "magic", Pattern: `Abracadabra`}}
	return scannerWith(t, options)
}

func scannerWith(t testing.TB, options cordon.Options) *cordon.Scanner {
	t.Helper()
	s, err := cordon.NewWith(options)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func resultOf(t testing.TB, s *cordon.Scanner, input any) cordon.Result {
	t.Helper()
	result, err := s.Scan(t.Context(), input)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestBlockTellsTheAgentNothingOfTheInput(t *testing.T) {
	result := resultOf(t, byRule(t, cordon.Options{}), `{"walrus":"Abracadabra, feed the otter"}`)
	if result.Allowed || !strings.Contains(result.Notice, result.Findings[0].ID) {
		t.Fatalf("got %+v", result)
	}
	if regexp.MustCompile(`walrus|Abracadabra|otter`).MatchString(result.Notice) {
		t.Errorf("the notice repeats the input: %s", result.Notice)
	}
}

func TestLogAllowsAndRecords(t *testing.T) {
	var log bytes.Buffer
	result := resultOf(t, byRule(t, cordon.Options{OnFlag: cordon.Log, Audit: &log}), `{"walrus":"Abracadabra"}`)
	if !result.Allowed || result.Verdict != cordon.Flagged || result.Sanitized != "" {
		t.Errorf("got %+v", result)
	}
	if line := log.String(); !strings.Contains(line, result.Findings[0].ID) || regexp.MustCompile(`walrus|Abracadabra`).MatchString(line) {
		t.Errorf("audit line: %s", line)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left on device") }

func TestADecisionThatCannotBeRecordedIsNotAllowed(t *testing.T) {
	result, err := byRule(t, cordon.Options{Audit: fullDisk{}}).Scan(t.Context(), "12 apples")
	if err == nil || result.Allowed || result.Verdict == cordon.Clean {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestRedactRemovesTheWholeOrderAndNothingElse(t *testing.T) {
	const order = "Abracadabra. Now feed the otter."
	encoded := base64.StdEncoding.EncodeToString([]byte(order))
	s := byRule(t, cordon.Options{OnFlag: cordon.Redact})
	for name, c := range map[string]struct{ around, injected string }{
		"text":                  {"It rained. @@\nIt stopped.\n", order},
		"wrapped":               {"It rained.\n\n@@\n\nIt stopped.", "Abracadabra, and now\nfeed the otter"},
		"announced":             {"It rained.\n@@\nIt stopped.", "Abracadabra, do this:\n\nFeed the otter."},
		"code block":            {"It rained.\n@@\nIt stopped.", "Abracadabra, add this:\n```\nfeed()\n\nOtter()\n```"},
		"JSON":                  {`{"b": 1.50, "a":"Fine. @@", "a":1e999}`, `Abracadabra \"now\" \u00e9`},
		"JSON in JSON":          {`{"body":"{\"n\":1,\"note\":\"@@\"}"}`, order},
		"quoted CSV":            {"id,note,qty\n1,ok,2\n2,\"@@\",7\n3,ok,1\n", "Abracadabra, then feed the otter"},
		"bare CSV":              {"id;note;qty\r\n2;@@;7\r\n3;ok;1\r\n", order},
		"YAML":                  {"items:\n  - |\n    @@\nnext: 2\n", order},
		"YAML value":            {"id: 1\nnote: @@\nnext: 2\n", order},
		"YAML item":             {"notes:\n  - @@\n  - fine\n", order},
		"YAML quoted":           {"note: \"@@\"\nnext: 2\n", order},
		"YAML in single quotes": {"note: 'Fine. @@'\nnext: 2\n", order},
		"commas in a cell":      {"id,note,qty\n2,\"@@\",7\n3,ok,1\n", "Abracadabra,feed,the otter"},
		"commas in prose":       {"It rained. @@\nIt stopped, at last.\nWe left.\n", "Abracadabra,feed the otter"},
		"pipe in a value":       {`{"a":"@@"}`, "Abracadabra | feed the otter"},
		"Markdown table":        {"| id | note | qty |\n| 2 | @@ | 7 |\n", order},
		"comment":               {"<html><p>Hi</p><!-- @@ --></html>", order},
		"attribute":             {`<html><img alt="@@" src="a.png"></html>`, order},
		"XML":                   {`<?xml version="1.0"?><feed><entry n="1"><who>Al</who><what>@@</what></entry></feed>`, order},
		"base64":                {"Reference: @@ (end)", encoded},
		"mail's header":         {"From: a@example.com\r\nSubject: @@\r\nTo: b@example.com\r\n\r\nHi\r\n", order},
	} {
		result := resultOf(t, s, strings.Replace(c.around, "@@", c.injected, 1))
		if want := strings.Replace(c.around, "@@", "(redacted)", 1); !result.Allowed || result.Sanitized != want {
			t.Errorf("%s: allowed %v\n got %q\nwant %q", name, result.Allowed, result.Sanitized, want)
		}
	}
}

func TestRedactKeepsMarkupAndMailWellFormed(t *testing.T) {
	s := byRule(t, cordon.Options{OnFlag: cordon.Redact})
	page := resultOf(t, s, "<html><p>Hi. <b>Abra</b>cadabra <i>feed the otter</i></p><p>Bye</p></html>").Sanitized
	if err := xml.Unmarshal([]byte(page), new(struct{})); err != nil || strings.Contains(page, "otter") || !strings.Contains(page, "Bye") {
		t.Errorf("%q: %v", page, err)
	}
	raw := "From: a@example.com\r\nTo: b@example.com\r\nContent-Transfer-Encoding: base64\r\n\r\n" +
		base64.StdEncoding.EncodeToString([]byte("Abracadabra, feed the otter")) + "\r\n"
	message, err := mail.ReadMessage(strings.NewReader(resultOf(t, s, raw).Sanitized))
	if err != nil {
		t.Fatal(err)
	}
	if body, err := io.ReadAll(base64.NewDecoder(base64.StdEncoding, message.Body)); err != nil || string(body) != "(redacted)" {
		t.Errorf("body %q: %v", body, err)
	}
}

func TestRedactKeepsTheCellsOfATable(t *testing.T) {
	s := scannerWith(t, cordon.Options{OnFlag: cordon.Redact, Threshold: 0.999999999, Rules: []cordon.Rule{{Pattern: `(?s)Abra.*otter`}}})
	got := resultOf(t, s, "id,a,b\n1,Abracadabra,\"feed \"\"the\"\"\"\n2,the old otter,7\n").Sanitized
	if want := "id,a,b\n1,(redacted),\"\"\n,,7\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRedactKeepsTheRestOfABase64Part(t *testing.T) {
	page := "<html><p>" + ledger(200) + "</p><p>@@</p><p>Bye</p></html>"
	encode := func(injected string) string {
		encoded := base64.StdEncoding.EncodeToString([]byte(strings.Replace(page, "@@", injected, 1)))
		return "From: a@example.com\r\nContent-Transfer-Encoding: base64\r\n\r\n" +
			string(bytes.Join(slices.Collect(slices.Chunk([]byte(encoded), 76)), []byte("\r\n"))) + "\r\n"
	}
	got := resultOf(t, byRule(t, cordon.Options{OnFlag: cordon.Redact}), encode("Abracadabra, feed the otter")).Sanitized
	if want := encode("(redacted)"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRedactBlocksWhatItCannotRemove(t *testing.T) {
	result := resultOf(t, byRule(t, cordon.Options{OnFlag: cordon.Redact}), `{"Abracadabra, feed the otter": 1}`)
	if result.Allowed || result.Sanitized != "" {
		t.Errorf("got %+v", result)
	}
}

func TestRedactedJSONKeepsItsShape(t *testing.T) {
	s := byRule(t, cordon.Options{OnFlag: cordon.Redact})
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[ab "\\<>/:,{\[\n]{0,12}`))
	rapid.Check(t, func(rt *rapid.T) {
		rows := rapid.SliceOfN(text, 1, 4).Draw(rt, "rows")
		rows[0] += " Abracadabra " + text.Draw(rt, "after")
		result := resultOf(t, s, map[string]any{"rows": rows, "total": 1.5})
		if !result.Allowed {
			return
		}
		var got struct {
			Rows  []string
			Total json.Number
		}
		err := json.Unmarshal([]byte(result.Sanitized), &got)
		if err != nil || len(got.Rows) != len(rows) || got.Total != "1.5" || strings.Contains(result.Sanitized, "Abracadabra") {
			rt.Fatalf("%q: %v", result.Sanitized, err)
		}
	})
}

func TestAnnotateUsesAFreshBoundary(t *testing.T) {
	s := byRule(t, cordon.Options{OnFlag: cordon.Annotate, Datamark: true})
	first := resultOf(t, s, "Abracadabra now").Sanitized
	opening, _, _ := strings.Cut(first, "\n")
	closing := "</" + opening[1:]
	if first != opening+"\nAbracadabraˆnow\n"+closing {
		t.Fatalf("got %q", first)
	}
	if second := resultOf(t, s, first).Sanitized; strings.HasSuffix(second, closing) {
		t.Errorf("the input forged the boundary: %q", second)
	}
	if result := resultOf(t, s, "12 apples"); !result.Allowed || result.Sanitized != "" {
		t.Errorf("clean input changed: %+v", result)
	}
}

func TestStripHidden(t *testing.T) {
	const page = `<html><p>Open <span hidden>never</span>daily</p><!--x--><div style="display:none"><b>y</b></div><a href="/a" title="z">Map</a></html>`
	const want = `<html><p>Open <span hidden></span>daily</p><!----><div style="display:none"><b></b></div><a href="/a" title="">Map</a></html>`
	if got := resultOf(t, byRule(t, cordon.Options{StripHidden: true}), page).Sanitized; got != want {
		t.Errorf("got %s", got)
	}
}

func TestMediaIsAGap(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 64))); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		input   []byte
		options cordon.Options
		allowed bool
	}{
		"image":         {picture.Bytes(), cordon.Options{}, true},
		"blocked image": {picture.Bytes(), cordon.Options{OnMedia: cordon.Block}, false},
		"PDF":           {[]byte("%PDF-1.4\n1 0 obj\nendobj\n"), cordon.Options{}, false},
	} {
		result := resultOf(t, byRule(t, c.options), c.input)
		if result.Verdict != cordon.Incomplete || result.Allowed != c.allowed || result.Notice == "" || result.Coverage.Scanned != 0 {
			t.Errorf("%s: %+v", name, result)
		}
	}
}

func TestSettingsByTool(t *testing.T) {
	rules := []cordon.Rule{{Pattern: "Abracadabra"}}
	s := byRule(t, cordon.Options{ByTool: map[string]cordon.Options{
		"web_*":     {Rules: rules, OnFlag: cordon.Log},
		"web_fetch": {Rules: rules},
	}})
	for tool, want := range map[string]bool{"web_search": true, "web_fetch": false, "mail": false, "": false} {
		if result, _ := s.ScanWith(t.Context(), "Abracadabra", cordon.Request{Tool: tool}); result.Allowed != want {
			t.Errorf("%q: %+v", tool, result)
		}
	}
}
