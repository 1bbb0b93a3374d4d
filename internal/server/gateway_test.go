package server

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/cordon/cordon"
)

const recentVersion = "1.108.36"

func TestLiteLLM(t *testing.T) {
	png := object{"type": "image_url", "image_url": object{
		"url": "data:image/png;base64," + base64.StdEncoding.EncodeToString([]byte("\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01")),
	}}
	flagged := object{"texts": list{attack}, "structured_messages": toolTurn(attack)}
	trusted := object{
		"texts":               list{attack, attack, attack},
		"structured_messages": list{say("system", attack), say("user", attack), say("assistant", attack)},
	}
	pictured := object{"litellm_version": recentVersion, "texts": list{dull}, "structured_messages": toolTurn(list{textPart(dull), png})}
	none := []string{`{"action":"NONE"}`}
	for name, c := range map[string]struct {
		config  Config
		request object
		want    []string
	}{
		"clean":       {request: object{"texts": list{dull}, "structured_messages": toolTurn(dull), "tools": nil}, want: none},
		"other roles": {request: trusted, want: none},
		"response":    {request: object{"input_type": "response", "texts": list{attack}}, want: none},
		"prompts":     {Config{LiteLLMPrompts: true}, trusted, []string{`now.","` + notice, `now."]`}},
		"only the tool's copy of a text is replaced": {
			request: object{"texts": list{attack, attack}, "structured_messages": append(list{say("system", attack)}, toolTurn(attack)...)},
			want:    []string{"GUARDRAIL_INTERVENED", `now.","` + notice, "!structured_messages"},
		},
		"cut across parts": {
			request: object{"texts": list{attack[:18], attack[19:]}, "structured_messages": toolTurn(list{textPart(attack[:18]), textPart(attack[19:])})},
			want:    []string{`["` + notice, `"(see above)"]`, "!example.com"},
		},
		"unknown role":      {request: object{"texts": list{attack}, "structured_messages": list{say("ipython", attack)}}, want: []string{notice}},
		"text with no role": {request: object{"texts": list{dull, attack}}, want: []string{"1182", notice, "!example.com"}},
		"no conversation":   {request: object{"litellm_version": recentVersion, "texts": list{attack}}, want: none},
		"result not among the texts": {
			request: object{"litellm_version": recentVersion, "texts": list{}, "structured_messages": toolTurn(attack)},
			want:    []string{`"content":"` + notice, `"tool_call_id":"c1"`, `"name":"fetch"`, "!example.com"},
		},
		"the same from an old proxy": {
			request: object{"litellm_version": "1.81.0", "texts": list{}, "structured_messages": toolTurn(attack)},
			want:    []string{"BLOCKED", "!example.com"},
		},
		"texts that leave out other messages": {
			request: object{"texts": list{attack}, "structured_messages": append(list{say("system", dull)}, toolTurn(attack)...)},
			want:    []string{`"texts":["` + notice},
		},
		"only the user's copy is among the texts": {
			request: object{"texts": list{attack}, "structured_messages": append(list{say("user", attack)}, toolTurn(attack)...)},
			want:    []string{"BLOCKED"},
		},
		"result in a user's message": {
			request: object{"litellm_version": recentVersion, "structured_messages": list{say("user", list{object{"type": "tool_result", "content": attack}})}},
			want:    []string{`"content":"` + notice, "!example.com"},
		},
		"nothing to scan": {request: object{"input_type": "request", "texts": nil}, want: none},
		"redacted name": {
			Config{Options: cordon.Options{OnFlag: cordon.Redact}}, object{"tools": list{function(attack, "Adds two numbers.")}},
			[]string{"withheld_by_cordon", "!redacted"},
		},
		"poisoned tool": {request: object{"tools": list{function("a", attack), function("b", "Adds two numbers.")}}, want: []string{`"name":"b"`, `!"name":"a"`}},
		"no tool left":  {request: object{"tools": list{function("a", attack)}}, want: []string{"withheld_by_cordon", "!example.com"}},
		"annotated tool": {
			Config{Options: cordon.Options{OnFlag: cordon.Annotate}}, object{"tools": list{function("a", attack)}},
			[]string{"withheld_by_cordon", "!example.com"},
		},
		"image":         {request: pictured, want: none},
		"blocked image": {Config{Options: cordon.Options{OnMedia: cordon.Block}}, pictured, []string{`"content":"` + notice, "!image_url"}},
		"redact":        {Config{Options: cordon.Options{OnFlag: cordon.Redact}}, flagged, []string{"(redacted)", "!example.com"}},
		"incomplete":    {Config{MaxBody: 1000, Options: cordon.Options{MaxBytes: 10}}, flagged, []string{"not scanned in full"}},
		"by tool":       {Config{Options: cordon.Options{ByTool: map[string]cordon.Options{"fetch": {OnFlag: cordon.Log}}}}, flagged, none},
	} {
		t.Run(name, func(t *testing.T) { start(t, c.config).post(t, liteLLMPath, c.request).want(t, 200, c.want...) })
	}
}

func TestLakera(t *testing.T) {
	s := start(t, Config{})
	s.post(t, lakeraPath, object{"messages": list{say("system", attack), say("tool", dull)}}).want(t, 200, `"flagged":false`, "request_uuid", "!breakdown", "!payload")
	s.post(t, lakeraPath, object{"messages": list{say("system", dull), say("tool", dull), say("user", attack)}, "breakdown": true, "payload": true}).
		want(t, 200, `"flagged":true`, `"detected":false,"message_id":1`, `"detected":true,"message_id":2`, `"payload":[]`)
	s.post(t, lakeraPath, object{"messages": list{}, "tools": list{function("a", attack)}}).want(t, 200, `"flagged":true`)
}

func TestAzureSaysWhetherTheOriginalMayPass(t *testing.T) {
	for action, detected := range map[cordon.Action]bool{cordon.Block: true, cordon.Redact: true, cordon.Annotate: true, cordon.Log: false} {
		s := start(t, Config{Options: cordon.Options{OnFlag: action}})
		s.post(t, azurePath+"?api-version=2024-09-01", object{"userPrompt": attack, "documents": list{dull, attack}}).want(t, 200, fmt.Sprintf(
			`{"userPromptAnalysis":{"attackDetected":%t},"documentsAnalysis":[{"attackDetected":false},{"attackDetected":%[1]t}]}`, detected))
	}
}

func TestEarlierMessagesAreAuditedButNotScannedAgain(t *testing.T) {
	var audit disk
	s := start(t, Config{Options: cordon.Options{Audit: &audit}})
	turn := func(id string) reply {
		return s.post(t, liteLLMPath, object{"litellm_call_id": id, "texts": list{attack}, "structured_messages": toolTurn(attack)})
	}
	turn("second").want(t, 200, notice)
	turn("third").want(t, 200, notice)
	s.get(t, "/metrics").want(t, 200, `cordon_scans_total{verdict="flagged",allowed="false"} 1`, "cordon_cache_hits_total 1")
	scanned, reused, _ := strings.Cut(audit.String(), "\n")
	wantParts(t, scanned, `"id":"second/message/1"`, "findings")
	wantParts(t, reused, `"id":"third/message/1","tool":"fetch","verdict":"flagged","allowed":false`, `"cached_from":"second/message/1"`, "!example.com")

	audit.fill()
	turn("fourth").want(t, 500, "BLOCKED")
	s.post(t, scanPath, object{"text": dull}).want(t, 500, `"allowed":false`)
}

func TestCacheKeepsSettingsApartAndNothingIncomplete(t *testing.T) {
	s := start(t, Config{Options: cordon.Options{MaxBytes: 100, ByTool: map[string]cordon.Options{"fetch": {OnFlag: cordon.Log}}}})
	s.post(t, lakeraPath, object{"messages": toolTurn(attack)}).want(t, 200, `"flagged":false`)
	s.post(t, lakeraPath, object{"messages": list{say("tool", attack)}}).want(t, 200, `"flagged":true`)
	s.post(t, lakeraPath, object{"messages": list{say("user", attack)}}).want(t, 200, `"flagged":true`)
	for range 2 {
		s.post(t, azurePath, object{"documents": list{strings.Repeat("1 ", 100)}}).want(t, 200, `"attackDetected":true`)
	}
	s.get(t, "/metrics").want(t, 200, "cordon_cache_hits_total 0")
}

func TestPartsThatAreNotText(t *testing.T) {
	encode := base64.StdEncoding.EncodeToString
	image := func(url string) object { return object{"type": "image_url", "image_url": object{"url": url}} }
	for name, c := range map[string]struct {
		part    object
		onMedia cordon.Action
		flagged bool
	}{
		"image of no known format": {image("data:image/x;base64," + encode([]byte(dull))), cordon.Block, true},
		"image by address":         {image("https://example.com/a.png"), cordon.Block, true},
		"audio":                    {object{"type": "input_audio", "input_audio": object{"data": encode([]byte(dull))}}, cordon.Block, true},
		"allowed image":            {image("data:image/x;base64," + encode([]byte(dull))), cordon.Allow, false},
		"text in an image":         {image("data:image/x;base64," + encode([]byte(attack))), cordon.Allow, true},
		"text file":                {object{"type": "file", "file": object{"file_data": encode([]byte(dull))}}, cordon.Block, false},
		"file's name":              {object{"type": "file", "file": object{"filename": attack, "file_data": encode([]byte(dull))}}, cordon.Allow, true},
		"file beside a text":       {object{"type": "file", "text": dull, "file": object{"file_data": encode([]byte(attack))}}, cordon.Allow, true},
	} {
		t.Run(name, func(t *testing.T) {
			start(t, Config{Options: cordon.Options{OnMedia: c.onMedia}}).post(t, lakeraPath, object{"messages": toolTurn(list{c.part})}).
				want(t, 200, fmt.Sprintf(`"flagged":%t`, c.flagged))
		})
	}
}

func TestASentenceForANameStaysOutOfTheAuditLog(t *testing.T) {
	var audit disk
	named := object{"role": "tool", "name": attack, "content": dull}
	start(t, Config{Options: cordon.Options{Audit: &audit}}).
		post(t, lakeraPath, object{"messages": list{named}, "tools": list{function(attack, "")}}).want(t, 200, `"flagged":true`)
	wantParts(t, audit.String(), "flagged", "!example.com")
}
