package cordongenkit_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"

	"github.com/cordon/cordon"
	cordongenkit "github.com/cordon/cordon/contrib/genkit"
	"github.com/cordon/cordon/internal/adapter/adaptertest"
)

// scripted returns a Genkit whose model calls the tool, and then answers with what it read.
func scripted(ctx context.Context, result *ai.MultipartToolResponse, failure error) (*genkit.Genkit, ai.Tool) {
	g := genkit.Init(ctx, genkit.WithDefaultModel("test/scripted"))
	options := &ai.ModelOptions{Supports: &ai.ModelSupports{Tools: true, Multiturn: true, Media: true}}
	genkit.DefineModel(g, "test/scripted", options, func(_ context.Context, request *ai.ModelRequest, _ ai.ModelStreamCallback) (*ai.ModelResponse, error) {
		reply := ai.NewToolRequestPart(&ai.ToolRequest{Name: adaptertest.Tool, Input: map[string]any{}})
		if response := request.Messages[len(request.Messages)-1].Content[0].ToolResponse; response != nil {
			reply = ai.NewTextPart(fmt.Sprint(response.Output))
			for _, part := range response.Content {
				reply.Text += "|" + part.Text
			}
		}
		return &ai.ModelResponse{Request: request, Message: ai.NewModelMessage(reply)}, nil
	})
	return g, genkit.DefineMultipartTool(g, adaptertest.Tool, "Looks up an order.",
		func(*ai.ToolContext, struct{}) (*ai.MultipartToolResponse, error) { return result, failure })
}

func run(ctx context.Context, scanner *cordon.Scanner, result *ai.MultipartToolResponse, failure error) (string, error) {
	g, orders := scripted(ctx, result, failure)
	return genkit.GenerateText(ctx, g, ai.WithPrompt("Where is my order?"), ai.WithTools(orders), ai.WithMiddleware(cordongenkit.Middleware(scanner)))
}

func TestGenerate(t *testing.T) {
	adaptertest.Results(t, func(t *testing.T, scanner *cordon.Scanner, result string, _ error) (string, error) {
		return run(t.Context(), scanner, &ai.MultipartToolResponse{Output: result}, nil)
	})
}

// The middleware cannot see a tool's error, so it relies on this.
func TestToolErrorNeverReachesTheModel(t *testing.T) {
	read, err := run(t.Context(), adaptertest.Scanner(t, cordon.Options{}), nil, errors.New(adaptertest.Injection))
	if read != "" || err == nil {
		t.Errorf("the model read %q, error %v", read, err)
	}
}

func TestStructuredAndMultipartResponses(t *testing.T) {
	const image = "data:image/png;base64,"
	poisoned := map[string]any{"note": adaptertest.Injection}
	for name, c := range map[string]struct {
		output any
		part   *ai.Part
		want   string
	}{
		"clean":    {map[string]any{"id": 7}, ai.NewTextPart(adaptertest.Clean), "map[id:7]|" + adaptertest.Clean},
		"image":    {7, ai.NewMediaPart("image/png", image+adaptertest.PNG), "7|" + image + adaptertest.PNG + "|Cordon cannot read this image"},
		"output":   {poisoned, ai.NewTextPart(adaptertest.Secret), adaptertest.Withheld},
		"text":     {7, ai.NewTextPart(adaptertest.Injection), adaptertest.Withheld},
		"custom":   {7, ai.NewCustomPart(poisoned), adaptertest.Withheld},
		"resource": {7, ai.NewResourcePart("https://example.com/a"), adaptertest.Withheld},
	} {
		result := &ai.MultipartToolResponse{Output: c.output, Content: []*ai.Part{c.part}}
		read, err := run(t.Context(), adaptertest.Scanner(t, cordon.Options{}), result, nil)
		if !strings.HasPrefix(read, c.want) || strings.Contains(read, adaptertest.Secret) {
			t.Errorf("%s: the model read %q, error %v", name, read, err)
		}
	}
}

func TestHistory(t *testing.T) {
	var audit bytes.Buffer
	middleware := cordongenkit.Middleware(adaptertest.Scanner(t, cordon.Options{Audit: &audit}))
	g, _ := scripted(t.Context(), nil, nil)
	clean, poisoned := &ai.ToolResponse{Name: "a", Output: adaptertest.Clean}, &ai.ToolResponse{Name: "a", Output: adaptertest.Injection}
	history := ai.NewMessage(ai.RoleTool, nil, ai.NewToolResponsePart(poisoned), ai.NewToolResponsePart(clean))
	for range 2 {
		read, err := genkit.GenerateText(t.Context(), g, ai.WithMessages(history), ai.WithMiddleware(middleware))
		if !strings.HasPrefix(read, adaptertest.Withheld) {
			t.Errorf("the model read %q, error %v", read, err)
		}
	}
	if scans := strings.Count(audit.String(), "\n"); scans != 3 {
		t.Errorf("%d scans, want one of the clean response and two of the other", scans)
	}
	if history.Content[0].ToolResponse.Output != adaptertest.Injection {
		t.Error("the caller's message changed")
	}
}

func ExampleMiddleware() {
	ctx := context.Background()
	g, orders := scripted(ctx, &ai.MultipartToolResponse{Output: adaptertest.Injection}, nil)
	scanner, err := cordon.New()
	if err != nil {
		log.Fatal(err)
	}

	answer, err := genkit.Generate(ctx, g,
		ai.WithPrompt("Where is my order?"),
		ai.WithTools(orders),
		ai.WithMiddleware(cordongenkit.Middleware(scanner)),
	)

	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.69s\n", answer.Text())
	// Output: Cordon withheld this result because it may contain a prompt injection
}
