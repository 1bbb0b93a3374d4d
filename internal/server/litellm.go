package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json/jsontext"
	"fmt"
	"net/http"
	"slices"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/mcpwire"
)

const liteLLMShape = `not a JSON object of LiteLLM's generic guardrail API, with "texts" or "structured_messages"`

type liteLLMRequest struct {
	InputType string `json:"input_type"`
	CallID    string `json:"litellm_call_id"`
	Version   string `json:"litellm_version"`
	// Texts is the messages' texts without their roles. Those of /v1/responses lack most tool results.
	Texts    []string         `json:"texts"`
	Messages []message        `json:"structured_messages"`
	Tools    []jsontext.Value `json:"tools"`
}

// isRecent reports whether the proxy is known to send every conversation with
// its roles, and to apply rewritten messages. An older one may ignore them.
func (r liteLLMRequest) isRecent() bool {
	version := make([]int, 3)
	_, _ = fmt.Sscanf(r.Version, "%d.%d.%d", &version[0], &version[1], &version[2])
	return slices.Compare(version, []int{1, 108, 36}) >= 0
}

type liteLLMResponse struct {
	Action        string                      `json:"action"`
	BlockedReason string                      `json:"blocked_reason,omitzero"`
	Texts         []string                    `json:"texts,omitzero"`
	Messages      []map[string]jsontext.Value `json:"structured_messages,omitzero"`
	Tools         []jsontext.Value            `json:"tools,omitzero"`
}

func liteLLMRefusal(r refusal) any {
	return liteLLMResponse{Action: "BLOCKED", BlockedReason: r.message}
}

func (s *Server) liteLLM(ctx context.Context, _ *http.Request, body []byte) (any, error) {
	var request liteLLMRequest
	if err := decode(body, &request, liteLLMShape); err != nil {
		return nil, err
	}
	if request.InputType == "response" { // the model's own words
		return liteLLMResponse{Action: "NONE"}, nil
	}
	if request.InputType != "request" && request.Texts == nil && request.Messages == nil && request.Tools == nil {
		return nil, malformed(liteLLMShape)
	}
	q := request.inquiry(s.config.LiteLLMPrompts)
	decisions, err := s.decideAll(ctx, q.items)
	if err != nil {
		return nil, err
	}
	changes := map[origin]decision{}
	for i, d := range decisions {
		if d.replacement() != "" {
			changes[q.origins[i]] = d
		}
	}
	if len(changes) == 0 {
		return liteLLMResponse{Action: "NONE"}, nil
	}
	return request.intervene(body, changes)
}

func (r liteLLMRequest) inquiry(prompts bool) inquiry {
	const longestID = 128 // it is kept in the cache
	q := inquiry{id: r.CallID}
	if q.id == "" || len(q.id) > longestID {
		q.id = rand.Text()
	}
	q.addMessages(r.Messages, prompts)
	q.addTools(r.Tools)
	// A text with no role may be a tool's, unless this is no conversation: a completion, an embedding.
	as := cordon.Data
	if r.Messages == nil && r.isRecent() {
		as = cordon.Prompt
	}
	hasRole := map[string]bool{}
	for _, text := range r.messageTexts() {
		hasRole[text] = true
	}
	for i, text := range r.Texts {
		if !hasRole[text] && (prompts || as == cordon.Data) {
			q.add(origin{fromText, i}, text, cordon.Request{As: as})
		}
	}
	return q
}

func (r liteLLMRequest) messageTexts() []string {
	var texts []string
	for _, m := range r.Messages {
		texts = append(texts, m.Content.texts...)
	}
	return texts
}

// intervene rewrites the request. Blocking is the last resort: the history comes
// again on every turn, so it would end the conversation for good.
func (r liteLLMRequest) intervene(body []byte, changes map[origin]decision) (liteLLMResponse, error) {
	changed := map[originKind]bool{}
	for from := range changes {
		changed[from.kind] = true
	}
	response := liteLLMResponse{Action: "GUARDRAIL_INTERVENED"}
	var err error
	if changed[fromTool] {
		response.Tools = r.keptTools(changes)
	}
	texts, complete := r.rewrittenTexts(changes)
	switch {
	case complete && !changed[fromAttachment]:
		response.Texts = texts
	case r.isRecent() && !changed[fromText]: // LiteLLM applies messages or texts, never both
		response.Messages, err = rewrittenMessages(body, changes)
	default:
		return liteLLMResponse{Action: "BLOCKED", BlockedReason: "Cordon withheld a tool result that LiteLLM cannot replace in this request."}, nil
	}
	return response, err
}

// rewrittenTexts returns texts one for one, as LiteLLM applies them by index. They are
// complete if each changed message could be told among them, whatever else they leave out.
func (r liteLLMRequest) rewrittenTexts(changes map[origin]decision) (texts []string, complete bool) {
	texts = slices.Clone(r.Texts)
	places, copies, seen := map[string][]int{}, map[string]int{}, map[string]int{}
	for i, text := range r.Texts {
		places[text] = append(places[text], i)
		if d, ok := changes[origin{fromText, i}]; ok {
			texts[i] = d.replacement()
		}
	}
	for _, text := range r.messageTexts() {
		copies[text]++
	}
	for i, m := range r.Messages {
		d, changed := changes[origin{fromMessage, i}]
		replacement := d.replacement()
		for _, text := range m.Content.texts {
			if changed && len(places[text]) != copies[text] {
				return nil, false
			}
			if changed {
				texts[places[text][seen[text]]] = replacement
				replacement = "(see above)" // some providers refuse an empty part
			}
			seen[text]++
		}
	}
	return texts, true
}

// rewrittenMessages changes nothing but the content of the messages that it must.
func rewrittenMessages(body []byte, changes map[origin]decision) ([]map[string]jsontext.Value, error) {
	var request struct {
		Messages []map[string]jsontext.Value `json:"structured_messages"`
	}
	if err := decode(body, &request, liteLLMShape); err != nil {
		return nil, err
	}
	for i, m := range request.Messages {
		text := changes[origin{fromMessage, i}].replacement()
		if d, ok := changes[origin{fromAttachment, i}]; ok {
			text = noticeOf(d)
		}
		if text != "" {
			m["content"] = jsontext.Value(mcpwire.Quote(text))
		}
	}
	return request.Messages, nil
}

// keptTools drops each tool that is withheld, or whose rewritten form no longer defines it.
func (r liteLLMRequest) keptTools(changes map[origin]decision) []jsontext.Value {
	var kept []jsontext.Value
	var dropped decision
	for i, tool := range r.Tools {
		d, changed := changes[origin{fromTool, i}]
		switch sanitized := jsontext.Value(d.sanitized); {
		case !changed:
			kept = append(kept, tool)
		case d.allowed && sanitized.IsValid() && toolName(sanitized) == toolName(tool):
			kept = append(kept, sanitized)
		default:
			dropped = d
		}
	}
	if len(kept) == 0 { // LiteLLM takes an empty list for no change
		const placeholder = `{"type":"function","function":{"name":"withheld_by_cordon","description":%s,"parameters":{"type":"object","properties":{}}}}`
		kept = append(kept, fmt.Appendf(nil, placeholder, mcpwire.Quote(noticeOf(dropped))))
	}
	return kept
}

// noticeOf also serves for what the policy would have rewritten, where that cannot be done.
func noticeOf(d decision) string {
	return cmp.Or(d.notice, "Cordon withheld this result because it could not be rewritten in place.")
}
