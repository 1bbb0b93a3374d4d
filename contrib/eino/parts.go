package cordoneino

import (
	"context"
	"encoding/json"

	"github.com/cloudwego/eino/schema"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/adapter"
)

// scanParts returns result itself if the model may read it as it is.
func scanParts(ctx context.Context, guard adapter.Guard, result *schema.ToolResult) *schema.ToolResult {
	if result == nil {
		return nil
	}
	if released, decision := adapter.Parts(ctx, guard, result.Parts, content, textPart); decision.Changed {
		return &schema.ToolResult{Parts: released}
	}
	return result
}

func textPart(text string) schema.ToolOutputPart {
	return schema.ToolOutputPart{Type: schema.ToolPartTypeText, Text: text}
}

func content(part schema.ToolOutputPart) adapter.Content {
	switch {
	case part.Type == schema.ToolPartTypeText:
		return adapter.Content{Text: part.Text}
	case part.Type == schema.ToolPartTypeImage && part.Image != nil:
		return media(part.Type, part.Image.MessagePartCommon)
	case part.Type == schema.ToolPartTypeAudio && part.Audio != nil:
		return media(part.Type, part.Audio.MessagePartCommon)
	case part.Type == schema.ToolPartTypeVideo && part.Video != nil:
		return media(part.Type, part.Video.MessagePartCommon)
	case part.Type == schema.ToolPartTypeFile && part.File != nil:
		return media(part.Type, part.File.MessagePartCommon)
	case part.Type == schema.ToolPartTypeToolSearchResult:
		return adapter.Content{Other: part, As: cordon.Instructions}
	}
	return adapter.Content{Other: part}
}

// media refuses a part with several sources, as providers differ on which they take.
func media(kind schema.ToolPartType, part schema.MessagePartCommon) adapter.Content {
	var sources []adapter.Content
	for _, link := range []*string{part.URL, part.FileID} {
		if link != nil && *link != "" {
			sources = append(sources, adapter.Link(string(kind), *link))
		}
	}
	if part.Base64Data != nil && *part.Base64Data != "" {
		sources = append(sources, adapter.Base64(*part.Base64Data))
	}
	if len(sources) != 1 {
		return adapter.Unreadable("a media part must have one of URL, Base64Data and FileID")
	}
	return sources[0]
}

// resultSize is near enough to bound a stream's memory.
func resultSize(result *schema.ToolResult) (int, error) {
	encoded, err := json.Marshal(result)
	return len(encoded), err
}
