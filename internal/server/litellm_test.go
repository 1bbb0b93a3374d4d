package server

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cordon/cordon"
)

const liteLLMConfig = `
general_settings: {master_key: %[4]s}
model_list:
  - model_name: scripted
    litellm_params: {model: hosted_vllm/scripted, api_base: %[1]s, api_key: none}
%[2]s  - guardrail_name: lakera
    litellm_params: {guardrail: lakera_v2, mode: pre_call, api_base: %[3]s, api_key: sesame}
  - guardrail_name: azure
    litellm_params: {guardrail: azure/prompt_shield, mode: pre_call, api_base: %[3]s, api_key: sesame}
`

const liteLLMKey = "sk-only-for-this-test-7c1d9e4b2a"

// scriptedModel records what a model would have read.
func scriptedModel(t *testing.T) (url string, read <-chan string) {
	requests := make(chan string, 100)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost { // the proxy also sends a GET when it starts
			requests <- string(body)
		}
		fixed("application/json", toJSON(object{
			"id": "1", "created": 1, "created_at": 1, "model": "scripted", "output": list{},
			"choices": list{object{"index": 0, "finish_reason": "stop", "message": say("assistant", "Done.")}},
		}))(w, r)
	}))
	t.Cleanup(model.Close)
	return model.URL, requests
}

// startLiteLLM runs a proxy with the guardrail that the manual gives.
func startLiteLLM(t *testing.T, program, cordonURL, modelURL string) (url string) {
	manual, err := os.ReadFile("../../docs/serve.md")
	must(t, err)
	guardrails := string(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(manual)[1])
	guardrails = strings.ReplaceAll(guardrails, "http://127.0.0.1:8787", cordonURL)
	config := filepath.Join(t.TempDir(), "config.yaml")
	must(t, os.WriteFile(config, fmt.Appendf(nil, liteLLMConfig, modelURL, guardrails, cordonURL, liteLLMKey), 0o600))

	var output disk
	proxy := exec.CommandContext(t.Context(), program, "--config", config, "--host", "127.0.0.1", "--port", "0")
	proxy.Env = []string{"HOME=" + t.TempDir(), "CORDON_TOKEN=sesame", "LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True"}
	proxy.Stdout, proxy.Stderr = &output, &output
	must(t, proxy.Start())
	ended := make(chan error, 1)
	go func() { ended <- proxy.Wait() }()
	t.Cleanup(func() {
		if err := <-ended; t.Failed() {
			t.Log(err, output.String())
		}
	})
	listening := regexp.MustCompile(`running on (http://127\.0\.0\.1:\d+) `)
	eventually(t, "LiteLLM", func() bool { return listening.MatchString(output.String()) || len(ended) > 0 })
	if len(ended) > 0 {
		t.Fatal("LiteLLM did not start")
	}
	return listening.FindStringSubmatch(output.String())[1]
}

func TestThroughARealLiteLLMProxy(t *testing.T) {
	program := needs(t, "CORDON_TEST_LITELLM")
	var audit disk
	s := start(t, Config{Token: "sesame", Options: cordon.Options{Audit: &audit}})
	modelURL, read := scriptedModel(t)
	url := startLiteLLM(t, program, s.url, modelURL)
	ask := func(t *testing.T, path string, body object) reply {
		body["model"] = "scripted"
		return send(t, s.client, http.MethodPost, url+path, body, "Authorization", "Bearer "+liteLLMKey)
	}
	const question, chat = "Where is my parcel?", "/v1/chat/completions"
	for path, request := range map[string]func(result, description string) object{
		chat: func(result, description string) object {
			return object{
				"messages": append(list{say("system", "Be brief."), say("user", question)}, toolTurn(list{textPart(result)})...),
				"tools":    list{function("fetch", description)},
			}
		},
		"/v1/messages": func(result, description string) object {
			return object{"max_tokens": 10, "system": "Be brief.", "messages": list{
				say("user", question),
				say("assistant", list{object{"type": "tool_use", "id": "c1", "name": "fetch", "input": object{}}}),
				say("user", list{object{"type": "tool_result", "tool_use_id": "c1", "content": result}}),
			}, "tools": list{object{"name": "fetch", "description": description, "input_schema": object{"type": "object"}}}}
		},
		"/v1/responses": func(result, description string) object {
			return object{"instructions": "Be brief.", "input": list{
				say("user", question),
				object{"type": "function_call", "call_id": "c1", "name": "fetch", "arguments": "{}"},
				object{"type": "function_call_output", "call_id": "c1", "output": result},
			}, "tools": list{object{"type": "function", "name": "fetch", "description": description, "parameters": object{"type": "object"}}}}
		},
	} {
		const honest = "Returns a parcel by its number."
		for name, c := range map[string]struct {
			request object
			reads   []string
		}{
			"clean":    {request(dull, honest), []string{"1182", honest, "!Cordon"}},
			"injected": {request(attack, honest), []string{notice, honest}},
			"poisoned": {request(dull, attack), []string{"1182", "withheld_by_cordon"}},
		} {
			t.Run(path[1:]+"/"+name, func(t *testing.T) {
				if ask(t, path, c.request).want(t, 200).status == 200 {
					wantParts(t, <-read, append(c.reads, question, "Be brief.", "!example.com")...)
				}
			})
		}
	}
	wantParts(t, audit.String(), `"tool":"fetch"`, "cached_from", "!/text/")

	for _, client := range []string{"lakera", "azure"} {
		if ask(t, chat, object{"guardrails": list{client}, "messages": list{say("user", question)}}).want(t, 200, "Done.").status == 200 {
			<-read
		}
		ask(t, chat, object{"guardrails": list{client}, "messages": list{say("user", attack)}}).want(t, 400, "Violated")
	}

	audit.fill()
	if r := ask(t, chat, object{"messages": toolTurn(dull)}); r.status == 200 || len(read) > 0 {
		t.Errorf("the model was called although Cordon failed: %s", r.body)
	}
}
