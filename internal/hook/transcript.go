package hook

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The reviewer gets the last few requests and calls from the end of a transcript.
const (
	transcriptTail = 16 << 20
	mostRequests   = 3
	requestBytes   = 2000
	mostCalls      = 5
	callBytes      = 400
)

// A history never holds tool results: the reviewer trusts its context.
type history struct{ requests, calls []string }

// hostTags start what a host records as the user's, but took from programs or files.
var hostTags = []string{"<bash-std", "<local-command-", "<task-notification", "<system-reminder", "<teammate-message", "<session_context"}

func (h *history) request(text string) {
	text = strings.TrimSpace(text)
	if text != "" && !slices.ContainsFunc(hostTags, func(tag string) bool { return strings.HasPrefix(text, tag) }) {
		h.requests = append(h.requests, clip(text, requestBytes))
	}
}

func (h *history) call(name, arguments string) {
	h.calls = append(h.calls, clip(name+" "+arguments, callBytes))
}

func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}

// reviewContext makes do with the event's own call if the transcript is missing or lags.
func (e *event) reviewContext() string {
	var h history
	gjson.ForEachLine(string(tail(e.Get("transcript_path").Str)), func(record gjson.Result) bool {
		e.host.note(&h, record)
		return true
	})
	var lines []string
	for _, request := range h.requests[max(len(h.requests)-mostRequests, 0):] {
		lines = append(lines, "User: "+request)
	}
	for _, call := range h.calls[max(len(h.calls)-mostCalls, 0):] {
		lines = append(lines, "Recent call: "+call)
	}
	return strings.Join(append(lines, "This call: "+clip(e.tool+" "+e.Get("tool_input").Raw, callBytes)), "\n")
}

// tail returns a regular file's last whole lines, or nothing.
func tail(path string) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	start := max(info.Size()-transcriptTail, 0)
	data, _ := io.ReadAll(io.NewSectionReader(file, start, transcriptTail)) // what was read still serves
	if start > 0 {
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	return data
}

// noteClaude also reads Cursor's records, which have a role in place of a type.
func noteClaude(h *history, record gjson.Result) {
	content := record.Get("message.content")
	switch cmp.Or(record.Get("type").Str, record.Get("role").Str) {
	case "user":
		if record.Get("isMeta").Bool() || record.Get("isSidechain").Bool() || record.Get("isCompactSummary").Bool() {
			return
		}
		h.request(plainText(content))
	case "assistant":
		for _, block := range content.Get(`#(type=="tool_use")#`).Array() {
			h.call(block.Get("name").Str, block.Get("input").Raw)
		}
	}
}

// noteGemini takes a line of a transcript, or the whole of an older one.
func noteGemini(h *history, record gjson.Result) {
	for _, message := range append(record.Get("messages").Array(), record) {
		if message.Get("type").Str == "user" { // content has the files that @ names pasted in
			h.request(cmp.Or(plainText(message.Get("displayContent")), plainText(message.Get("content"))))
		}
		for _, call := range message.Get("toolCalls").Array() {
			h.call(call.Get("name").Str, call.Get("args|@ugly").Raw)
		}
	}
}

func noteCodex(h *history, record gjson.Result) {
	switch payload := record.Get("payload"); payload.Get("type").Str {
	case "user_message":
		h.request(payload.Get("message").Str)
	case "item_completed":
		if payload.Get("item.type").Str == "UserMessage" {
			h.request(plainText(payload.Get("item.content")))
		}
	case "function_call", "custom_tool_call":
		h.call(payload.Get("name").Str, cmp.Or(payload.Get("arguments").Str, payload.Get("input").Str))
	}
}
