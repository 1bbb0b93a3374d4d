// Package cordongenkit scans what Genkit tools return, before the model reads it.
package cordongenkit

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"

	"github.com/firebase/genkit/go/ai"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/adapter"
)

// remembered bounds the hashes of responses that passed unchanged.
const remembered = 4096

// Middleware scans every tool response in a request on its way to the model, including those
// of earlier turns and resumed interrupts. It does not change the caller's messages.
//
// Each turn sends the history again. One Middleware remembers what passed unchanged, and skips it.
func Middleware(scanner *cordon.Scanner) ai.ModelMiddleware {
	passed, _ := lru.New[[sha256.Size]byte, struct{}](remembered) // only a size below 1 fails
	f := filter{scanner, passed}
	return func(next ai.ModelFunc) ai.ModelFunc {
		return func(ctx context.Context, request *ai.ModelRequest, stream ai.ModelStreamCallback) (*ai.ModelResponse, error) {
			scanned := *request
			scanned.Messages = slices.Clone(request.Messages)
			for i, message := range scanned.Messages {
				scanned.Messages[i] = f.message(ctx, message)
			}
			return next(ctx, &scanned, stream)
		}
	}
}

type filter struct {
	scanner *cordon.Scanner
	passed  *lru.Cache[[sha256.Size]byte, struct{}]
}

func (f filter) message(ctx context.Context, message *ai.Message) *ai.Message {
	if message == nil {
		return nil
	}
	scanned := *message
	scanned.Content = slices.Clone(message.Content)
	for i, part := range scanned.Content {
		if part != nil && part.ToolResponse != nil {
			replacement := *part
			replacement.ToolResponse = f.response(ctx, part.ToolResponse)
			scanned.Content[i] = &replacement
		}
	}
	return &scanned
}

func (f filter) response(ctx context.Context, response *ai.ToolResponse) *ai.ToolResponse {
	encoded, err := json.Marshal(response)
	hash := sha256.Sum256(encoded)
	if _, ok := f.passed.Get(hash); ok {
		return response
	}
	scanned := scan(ctx, adapter.Guard{Scanner: f.scanner, Tool: response.Name}, response)
	if scanned == response && err == nil {
		f.passed.Add(hash, struct{}{})
	}
	return scanned
}

// scan returns response itself if the model may read it as it is.
func scan(ctx context.Context, guard adapter.Guard, response *ai.ToolResponse) *ai.ToolResponse {
	output := guard.Value(ctx, response.Output)
	parts, rest := adapter.Parts(ctx, guard, response.Content, content, ai.NewTextPart)
	if !output.Changed && !rest.Changed {
		return response
	}
	scanned := *response
	switch {
	case output.Withheld:
		scanned.Output, parts = output.Replacement, nil
	case rest.Withheld:
		scanned.Output, parts = rest.Replacement, nil
	case output.Changed:
		scanned.Output = output.Replacement
	}
	scanned.Content = parts
	return &scanned
}

func content(part *ai.Part) adapter.Content {
	switch {
	case part.IsText():
		return adapter.Content{Text: part.Text}
	case part.IsMedia(), part.IsData() && strings.HasPrefix(part.Text, "data:"):
		return adapter.Link(part.ContentType, part.Text)
	case part.IsResource():
		return adapter.Unreadable("a part names a resource that Cordon does not fetch")
	}
	return adapter.Content{Other: part}
}
