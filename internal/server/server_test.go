package server

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/report"
)

func TestScanAnswersAsTheLibraryDoes(t *testing.T) {
	options := cordon.Options{OnFlag: cordon.Redact}
	s := start(t, Config{Options: options})
	scanner, err := cordon.NewWith(options)
	must(t, err)
	for _, text := range []string{"", dull, "Größe: 12 €\n\n" + attack} {
		result, err := scanner.ScanWith(t.Context(), text, cordon.Request{ID: "7"})
		must(t, err)
		var want strings.Builder
		must(t, report.WriteJSON(&want, result))
		s.post(t, scanPath, object{"id": 7, "text": text}).want(t, 200, want.String())
	}
}

func TestBatchAnswersEachLineInOrder(t *testing.T) {
	s := start(t, Config{})
	body := toJSON(object{"id": "a", "text": attack}) + "\n{oops\r\n\n" + toJSON(object{"id": "c", "text": dull})
	lines := slices.Collect(strings.Lines(s.post(t, batchPath, body).want(t, 200).body))
	if len(lines) != 3 {
		t.Fatalf("got %q", lines)
	}
	wantParts(t, lines[0], `"id":"a"`, `"flagged"`)
	wantParts(t, lines[1], `"allowed":false`, "line 2")
	wantParts(t, lines[2], `"id":"c"`, `"clean"`)
	s.post(t, batchPath, strings.Repeat("{}\n", maxBatchRecords+1)).want(t, 413, "10000 records")
}

func TestMalformedRequestsGetTheirProtocolsError(t *testing.T) {
	s := start(t, Config{})
	for path, c := range map[string]struct {
		refusal string
		bodies  []string
	}{
		scanPath:    {`"allowed":false`, []string{`{"text":1}`, `{"text":"secret","text":"b"}`, `{"text":"a","as":"secret"}`}},
		liteLLMPath: {`"action":"BLOCKED"`, []string{`{"texts":"secret"}`, `{"structured_messages":[{"role":"tool","content":{"secret":1}}]}`}},
		lakeraPath:  {`"flagged":true`, []string{`{"messages":["secret"]}`, `{"messages":[{"role":"tool","content":"secret","content":""}]}`}},
		azurePath:   {`"code":"BadRequest"`, []string{`{"documents":"secret"}`, `{"documents":["secret"],"Documents":[]}`}},
	} {
		for _, body := range append(c.bodies, "", "null", "[]", "{}", `{"secret`, `{} {}`, strings.Repeat("[", 100_000)) {
			s.post(t, path, body).want(t, 400, c.refusal, "!secret")
		}
	}
	s.get(t, scanPath).want(t, 405)
	s.get(t, "/v1/missing").want(t, 404)
}

func TestToken(t *testing.T) {
	s := start(t, Config{Token: "sesame"})
	body := object{"text": dull}
	for _, path := range []string{scanPath, batchPath, liteLLMPath, lakeraPath, azurePath, "/page/inspect"} {
		if r := s.post(t, path, body).want(t, 401); r.header.Get("WWW-Authenticate") != "Bearer" {
			t.Errorf("%s names no scheme", path)
		}
	}
	s.post(t, scanPath, body, "Authorization", "Bearer sesam").want(t, 401)
	s.post(t, scanPath, body, "Authorization", "Basic sesame").want(t, 401)
	s.post(t, scanPath, body, "Authorization", "bearer sesame", "Host", "cordon.example.com").want(t, 200)
	s.post(t, scanPath, body, "x-api-key", "sesame").want(t, 200)
	s.post(t, scanPath, body, "Ocp-Apim-Subscription-Key", "sesame").want(t, 200)
	s.get(t, "/metrics").want(t, 401)
	for _, path := range []string{"/", "/healthz", "/readyz", "/openapi.json"} {
		s.get(t, path).want(t, 200)
	}
}

func TestWithoutATokenOnlyThisMachineIsServed(t *testing.T) {
	s := start(t, Config{})
	body := object{"text": dull}
	for host, status := range map[string]int{
		"localhost:1": 200, "[::1]:1": 200, "127.0.0.1": 200, "example.com": 403, "localhost.example.com": 403, "127.0.0.1.example.com:80": 403,
	} {
		s.post(t, scanPath, body, "Host", host).want(t, status)
		s.get(t, "/", "Host", host).want(t, status)
	}
	for origin, status := range map[string]int{s.url: 200, "https://example.com": 403, "null": 403, "http://127.0.0.1:1": 403} {
		s.post(t, scanPath, body, "Origin", origin).want(t, status)
	}
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := s.Listen(address); err == nil || !strings.Contains(err.Error(), "needs a token") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestLogsAndMetricsCountWithoutQuoting(t *testing.T) {
	var log disk
	s := start(t, Config{Token: "sesame", Log: slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	s.post(t, scanPath+"?drop@example.com", object{"text": attack}, "x-api-key", "sesame").want(t, 200)
	s.post(t, scanPath, attack, "x-api-key", "sesame").want(t, 400)
	s.get(t, "/metrics", "x-api-key", "sesame").want(t, 200,
		"# TYPE cordon_requests_total counter",
		`cordon_requests_total{route="/v1/scan",status="400"} 1`,
		`cordon_request_duration_seconds_bucket{route="/v1/scan",le="+Inf"} 1`,
		`cordon_scans_total{verdict="flagged",allowed="false"} 1`,
		fmt.Sprint("cordon_scanned_bytes_total ", len(attack)),
		"cordon_requests_in_flight 0")
	wantParts(t, log.String(), `"status":200`, `"status":400`, "!example.com", "!sesame")
}

func TestOpenAPIDescribesRequestsAndAnswers(t *testing.T) {
	s := start(t, Config{Options: cordon.Options{MaxBytes: 1000}})
	document := s.get(t, "/openapi.json").want(t, 200).body
	conforms := func(path, part, instance string) {
		t.Helper()
		var described struct {
			Paths      map[string]struct{ Post object }
			Components struct{ Schemas object }
		}
		must(t, json.Unmarshal([]byte(strings.ReplaceAll(document, "#/components/schemas/", "#/$defs/")), &described))
		node := described.Paths[path].Post
		for key := range strings.FieldsSeq(part + " content application/json schema") {
			node = node[key].(object)
		}
		node["$defs"] = described.Components.Schemas
		var schema jsonschema.Schema
		must(t, json.Unmarshal([]byte(toJSON(node)), &schema))
		resolved, err := schema.Resolve(nil)
		must(t, err)
		var value any
		must(t, json.Unmarshal([]byte(instance), &value))
		if err := resolved.Validate(value); err != nil {
			t.Errorf("%s %s: %v", path, part, err)
		}
	}
	for _, text := range []string{dull, attack, strings.Repeat("1 ", 1000)} {
		for path, body := range map[string]object{
			scanPath:    {"id": "1", "text": text, "as": "data", "format": "text"},
			liteLLMPath: {"texts": list{text}, "structured_messages": toolTurn(text), "tools": list{function("f", text)}},
			lakeraPath:  {"messages": toolTurn(text), "breakdown": true, "payload": true, "dev_info": true},
			azurePath:   {"userPrompt": text, "documents": list{text}},
		} {
			conforms(path, "requestBody", toJSON(body))
			conforms(path, "responses 200", s.post(t, path, body).want(t, 200).body)
		}
	}
}

// BenchmarkOverhead times the service, with its client, against the library on a clean 2 KB result.
// Blank notes make the scan so short that its own spread does not hide the difference.
func BenchmarkOverhead(b *testing.B) {
	b.Run("records", func(b *testing.B) {
		overhead(b, `{"order": 1182, "status": "shipped", "note": "Left with the neighbour at number 12 on Tuesday."},`)
	})
	b.Run("blank", func(b *testing.B) { overhead(b, `{"a": "`+strings.Repeat(" ", 90)+`"},`) })
}

// overhead alternates the two, so that noise meets both alike.
func overhead(b *testing.B, row string) {
	s := start(b, Config{})
	text := "[" + strings.Repeat(row, 2048/len(row)) + "{}]"
	body := toJSON(object{"text": text})
	var library, service []time.Duration
	for b.Loop() {
		started := time.Now()
		_, err := s.scanner.Scan(b.Context(), text)
		scanned := time.Now()
		r := send(b, s.client, http.MethodPost, s.url+scanPath, body)
		library, service = append(library, scanned.Sub(started)), append(service, time.Since(scanned))
		must(b, err)
		r.want(b, 200, `"clean"`)
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(median(library), "library-ms")
	b.ReportMetric(median(service)-median(library), "added-ms")
}
