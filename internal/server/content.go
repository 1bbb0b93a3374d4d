package server

import (
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cordon/cordon/internal/mcpwire"
)

// content is a string, or a list of parts.
type content struct {
	texts       []string
	attachments []attachment
}

// An attachment is the JSON of a part that is not text, or the file that it holds.
type attachment struct {
	text, media string
	// isResult marks a tool's result in Anthropic's form, which comes in a user's message.
	isResult bool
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
		part := gjson.ParseBytes(raw)
		kind, text := part.Get("type").Str, part.Get("text")
		if text.Type == gjson.String {
			c.texts = append(c.texts, text.Str)
		}
		switch {
		case kind == "tool_result":
			c.attachments = append(c.attachments, attachment{text: part.Raw, isResult: true})
		case text.Type != gjson.String || kind != "" && !strings.HasSuffix(kind, "text"):
			c.attachments = append(c.attachments, attachmentsOf(part, mediaOfPart[kind])...)
		}
	}
	return nil
}

var mediaOfPart = map[string]string{"image_url": "image", "input_image": "image", "image": "image", "input_audio": "audio"}

// attachmentsOf parts the file in a part, bare base64 or a data URL, from the rest, such as its name.
func attachmentsOf(part gjson.Result, media string) []attachment {
	for _, path := range []string{"image_url.url", "image_url", "input_audio.data", "file.file_data", "source.data"} {
		value := part.Get(path)
		header, encoded, isURL := strings.Cut(value.Str, ";base64,")
		if !isURL {
			header, encoded = "", value.Str
		}
		if file, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(file) > 0 {
			rest := mcpwire.Apply(part.Raw, mcpwire.Edit{Old: value, New: mcpwire.Quote(header)})
			return []attachment{{text: rest}, {text: string(file), media: media}}
		}
	}
	return []attachment{{text: part.Raw, media: media}}
}
