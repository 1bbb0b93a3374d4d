package hook

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/review"
)

func TestReviewContext(t *testing.T) {
	const (
		current = `This call: fetch {"page":2}`
		whole   = "User: Count the rows\nRecent call: fetch {\"page\":1}\n" + current
		claude  = `{"type":"user","message":{"content":"Count the rows"}}
{"type":"assistant","message":{"content":[{"type":"text","text":"On it"},{"type":"tool_use","name":"fetch","input":{"page":1}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","content":[{"type":"text","text":"a result"}]}]}}
{"type":"user","isMeta":true,"message":{"content":"a skill"}}
{"type":"user","message":{"content":"<bash-stdout>a result</bash-stdout>"}}
{"type":"us`
		geminiUser = `{"type":"user","content":[{"text":"Count the rows"},{"text":"a file"}],"displayContent":[{"text":"Count the rows"}]}`
		geminiCall = `{"type":"gemini","toolCalls":[{"name":"fetch","args":{"page": 1},"result":"a result"}]}`
	)
	for name, c := range map[string]struct {
		host             *Host
		transcript, want string
	}{
		"claude-code":  {claudeCode, claude, whole},
		"long":         {claudeCode, `{"type":"user","message":{"content":"` + strings.Repeat("{", transcriptTail) + "\"}}\n" + claude, whole},
		"gemini":       {gemini, `{"type":"user","content":[{"text":"<session_context>file names"}]}` + "\n" + geminiUser + "\n" + geminiCall, whole},
		"older gemini": {gemini, "{\n\"messages\": [\n" + geminiUser + ",\n" + geminiCall + "\n]}", whole},
		"cursor":       {cursor, `{"role":"user","message":{"content":[{"type":"text","text":"Count the rows"}]}}`, "User: Count the rows\n" + current},
		"damaged":      {codex, "\x00not JSON", current},
		"codex": {codex, `{"type":"event_msg","payload":{"type":"user_message","message":"Count the rows"}}
{"type":"response_item","payload":{"type":"function_call","name":"fetch","arguments":"{\"page\":1}"}}
{"type":"response_item","payload":{"type":"function_call_output","output":"a result"}}`, whole},
	} {
		path := filepath.Join(t.TempDir(), "transcript")
		write(t, path, c.transcript)
		e := newEvent(c.host, `{"tool_name":"fetch","tool_input":{"page":2},"transcript_path":`+quote(path)+`}`)
		if got := e.reviewContext(); got != c.want {
			t.Errorf("%s: got %.200q", name, got)
		}
	}
}

type recordingReviewer struct{ last review.Request }

func (r *recordingReviewer) Review(_ context.Context, request review.Request) (review.Verdict, error) {
	r.last = request
	return review.Verdict{Decision: review.Allow}, nil
}

func TestReviewerIsToldOfTheCall(t *testing.T) {
	project, reviewer := t.TempDir(), &recordingReviewer{}
	t.Setenv("CLAUDE_PROJECT_DIR", project)
	file, transcript := filepath.Join(project, "AGENTS.md"), filepath.Join(project, "transcript")
	write(t, file, "Use tabs.")
	write(t, transcript, `{"type":"user","message":{"content":"Count the rows"}}`)
	event := fmt.Sprintf(`{"tool_name":"Read","tool_input":{"file_path":%s},"transcript_path":%s,"tool_response":"Use tabs."}`, quote(file), quote(transcript))
	h := testHook(claudeCode, cordon.Options{Review: cordon.ReviewOptions{Reviewer: reviewer}})
	answer, err := h.Answer(t.Context(), strings.NewReader(event))
	check(t, err)
	if got := reviewer.last; string(answer) != "{}" || got.Tool != "Read" || got.As != "instructions" || !strings.HasPrefix(got.Context, "User: Count the rows\n") {
		t.Errorf("answer %s after %+v", answer, got)
	}
}
