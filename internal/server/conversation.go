package server

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/mcpwire"
)

// asContext shortens the user's request for a reviewer, since it goes with every later message.
func asContext(prompt string) string {
	const most = 8 << 10
	return strings.ToValidUTF8(prompt[:min(len(prompt), most)], "")
}

// A message is one of OpenAI's chat format.
type message struct {
	Role       string  `json:"role"`
	Name       string  `json:"name"`
	Content    content `json:"content"`
	ToolCallID string  `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string `json:"id"`
		Function named  `json:"function"`
	} `json:"tool_calls"`
}

type named struct {
	Name string `json:"name"`
}

// as returns how m is scanned, or "" if it is the application's or the model's own.
func (m message) as() cordon.As {
	switch strings.ToLower(m.Role) {
	case "system", "developer", "assistant":
		return ""
	case "user":
		return cordon.Prompt
	}
	return cordon.Data
}

// An origin is what in a request an item stands for.
type origin struct {
	kind  originKind
	index int
}

type originKind string

const (
	fromMessage    originKind = "message"
	fromAttachment originKind = "attachment" // the index is its message's
	fromTool       originKind = "tool"
	fromText       originKind = "text"
	fromPrompt     originKind = "prompt"
	fromDocument   originKind = "document"
)

// An inquiry is all that one request asks about.
type inquiry struct {
	id      string
	items   []item
	origins []origin
}

func (q *inquiry) add(from origin, text string, request cordon.Request) {
	request.ID = fmt.Sprintf("%s/%s/%d", q.id, from.kind, from.index)
	q.items, q.origins = append(q.items, item{text, request}), append(q.origins, from)
}

// addMessages joins each message's parts, so that a sentence cut across two is still read whole.
func (q *inquiry) addMessages(messages []message, prompts bool) {
	var asked string
	called := map[string]string{}
	for i, m := range messages {
		for _, call := range m.ToolCalls {
			called[call.ID] = call.Function.Name
		}
		text, own := strings.Join(m.Content.texts, "\n"), cordon.Request{As: m.as()}
		data := cordon.Request{As: cordon.Data, Tool: mcpwire.PlainName(cmp.Or(called[m.ToolCallID], m.Name)), Context: asked}
		if own.As == cordon.Data {
			own = data
		} else if own.As == cordon.Prompt && text != "" {
			asked = asContext(text)
		}
		scanned := own.As == cordon.Data || own.As == cordon.Prompt && prompts
		if scanned && len(m.Content.texts) > 0 {
			q.add(origin{fromMessage, i}, text, own)
		}
		for _, a := range m.Content.attachments {
			if a.isResult {
				q.add(origin{fromAttachment, i}, a.text, data)
			} else if own.Media = a.media; scanned {
				q.add(origin{fromAttachment, i}, a.text, own)
			}
		}
	}
}

func (q *inquiry) addTools(tools []jsontext.Value) {
	for i, tool := range tools {
		q.add(origin{fromTool, i}, string(tool), cordon.Request{As: cordon.Instructions, Tool: mcpwire.PlainName(toolName(tool))})
	}
}

func toolName(tool jsontext.Value) string {
	var definition struct {
		Function named `json:"function"`
	}
	_ = json.Unmarshal(tool, &definition) // a provider's own tool has another shape, and is scanned all the same
	return definition.Function.Name
}
