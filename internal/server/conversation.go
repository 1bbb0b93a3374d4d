package server

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cordon/cordon"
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

// content is a string, or a list of parts.
type content struct {
	texts []string
	// attachments has each other part's file if it holds one, and otherwise its JSON.
	attachments []string
}

func (c *content) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == '"' {
		c.texts = make([]string, 1)
		return json.UnmarshalDecode(decoder, &c.texts[0])
	}
	var parts []jsontext.Value
	if err := json.UnmarshalDecode(decoder, &parts); err != nil {
		return err
	}
	for _, raw := range parts {
		var p part
		if err := json.Unmarshal(raw, &p, jsontext.AllowInvalidUTF8(true)); err == nil && p.Text != nil {
			c.texts = append(c.texts, *p.Text)
		} else {
			c.attachments = append(c.attachments, cmp.Or(p.file(), string(raw)))
		}
	}
	return nil
}

type part struct {
	Text  *string `json:"text"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url"`
	Audio struct {
		Data string `json:"data"`
	} `json:"input_audio"`
	File struct {
		Data string `json:"file_data"`
	} `json:"file"`
}

// file returns the bytes that p holds in base64, bare or in a data URL, or "".
func (p part) file() string {
	encoded := cmp.Or(p.Image.URL, p.Audio.Data, p.File.Data)
	if header, data, ok := strings.Cut(encoded, ";base64,"); ok && strings.HasPrefix(header, "data:") {
		encoded = data
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return ""
	}
	return string(decoded)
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
		text, request := strings.Join(m.Content.texts, "\n"), cordon.Request{As: m.as()}
		if request.As == cordon.Prompt {
			asked = asContext(text)
		}
		if request.As == cordon.Data {
			request.Tool, request.Context = cmp.Or(called[m.ToolCallID], m.Name), asked
		} else if request.As == "" || !prompts {
			continue
		}
		if len(m.Content.texts) > 0 {
			q.add(origin{fromMessage, i}, text, request)
		}
		for _, attachment := range m.Content.attachments {
			q.add(origin{fromAttachment, i}, attachment, request)
		}
	}
}

func (q *inquiry) addTools(tools []jsontext.Value) {
	for i, tool := range tools {
		var definition struct {
			Function named `json:"function"`
		}
		_ = json.Unmarshal(tool, &definition) // a provider's own tool has another shape, and is scanned all the same
		q.add(origin{fromTool, i}, string(tool), cordon.Request{As: cordon.Instructions, Tool: definition.Function.Name})
	}
}
