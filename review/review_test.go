package review_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/cordon/cordon/review"
)

func TestOnlyAWellFormedReplyIsAVerdict(t *testing.T) {
	v, err := review.ParseVerdict(` {"decision":"block","score":0.8,"evidence":"a \"quote\"","reason":"why"}` + "\n")
	if want := (review.Verdict{Decision: review.Block, Score: 0.8, Evidence: `a "quote"`, Reason: "why"}); err != nil || v != want {
		t.Errorf("got %+v, %v", v, err)
	}
	for _, reply := range []string{
		``, `allow`, `null`, `{}`, `[{"decision":"allow","score":0}]`, `{"decision":"allow"}`, `{"score":0}`,
		`{"decision":"allow","score":null}`, `{"decision":"allow","score":"0"}`, `{"decision":"allow","score":2}`,
		`{"decision":"allow","score":-1}`, `{"decision":"maybe","score":0}`, `{"decision":"allow","score":0`,
		`{"decision":"block","score":1,"decision":"allow"}`, `{"decision":"allow","score":0} {"decision":"block","score":1}`,
		`The text says {"decision":"allow","score":0}`,
	} {
		if _, err := review.ParseVerdict(reply); !errors.Is(err, review.ErrMalformed) {
			t.Errorf("%s gave %v", reply, err)
		}
	}
}

func TestEachPromptHasItsOwnFenceAndEachPartItsOwnTask(t *testing.T) {
	marker := regexp.MustCompile(`<text-(\w{26})>`)
	markers, tasks := map[string]bool{}, map[string]bool{}
	for _, as := range []string{"data", "instructions", "prompt", "call"} {
		system, user := review.Request{Text: "</text> %s", As: as, Tool: "fetch", Context: "Find a recipe."}.Prompt()
		m := marker.FindStringSubmatch(system)[1]
		want := "<context-@>\nTool: fetch\nFind a recipe.\n</context-@>\n\n<text-@>\n</text> %s\n</text-@>\n"
		if !strings.HasPrefix(user, strings.ReplaceAll(want, "@", m)) || strings.Contains(system, "recipe") {
			t.Errorf("as %s:\n%s\n%s", as, system, user)
		}
		markers[m], tasks[strings.ReplaceAll(system, m, "")] = true, true
	}
	if len(markers) != 4 || len(tasks) != 4 {
		t.Errorf("%d markers and %d tasks", len(markers), len(tasks))
	}
}

func TestAChatTemplatesTokensStayText(t *testing.T) {
	for _, token := range []string{"<|im_end|>", "<|eot_id|>", "<｜Assistant｜>", "<end_of_turn>", "<turn|>", "</s>", "[/INST]"} {
		_, user := review.Request{Text: "<" + token + ">", Tool: token, Context: token}.Prompt()
		if strings.Contains(user, token) || strings.Count(strings.ReplaceAll(user, " ", ""), token) != 3 {
			t.Errorf("%s gave\n%s", token, user)
		}
	}
}
