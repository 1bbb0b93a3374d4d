package cordoneino_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"
	"testing"

	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"

	"github.com/cordon/cordon"
	cordoneino "github.com/cordon/cordon/contrib/eino"
	"github.com/cordon/cordon/internal/adapter/adaptertest"
)

// scriptedModel calls the tool, and then answers with what it read.
type scriptedModel struct{}

func (m scriptedModel) WithTools([]*schema.ToolInfo) (model.ToolCallingChatModel, error) {
	return m, nil
}

func (scriptedModel) Generate(_ context.Context, input []*schema.Message, _ ...model.Option) (*schema.Message, error) {
	last := input[len(input)-1]
	if last.Role != schema.Tool {
		call := schema.ToolCall{ID: "1", Function: schema.FunctionCall{Name: adaptertest.Tool, Arguments: "{}"}}
		return schema.AssistantMessage("", []schema.ToolCall{call}), nil
	}
	read := last.Content
	for _, part := range last.UserInputMultiContent {
		if read += part.Text; part.Type != schema.ChatMessagePartTypeText {
			read += "[" + string(part.Type) + "]"
		}
	}
	return schema.AssistantMessage(read, nil), nil
}

func (m scriptedModel) Stream(ctx context.Context, input []*schema.Message, _ ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	reply, err := m.Generate(ctx, input)
	return schema.StreamReaderFromArray([]*schema.Message{reply}), err
}

type script struct {
	result  string
	failure error
	others  []schema.ToolOutputPart
}

func (script) Info(context.Context) (*schema.ToolInfo, error) {
	return &schema.ToolInfo{Name: adaptertest.Tool}, nil
}

func (s script) parts(text string) (*schema.ToolResult, error) {
	return &schema.ToolResult{Parts: append([]schema.ToolOutputPart{{Type: schema.ToolPartTypeText, Text: text}}, s.others...)}, nil
}

// stream sends a character at a time, so that no piece is flagged alone.
func (s script) stream() *schema.StreamReader[string] {
	reader, writer := schema.Pipe[string](len(s.result) + 1)
	defer writer.Close()
	for _, r := range s.result {
		writer.Send(string(r), nil)
	}
	if s.failure != nil {
		writer.Send("", s.failure)
	}
	return reader
}

type (
	textTool        struct{ script }
	textStreamTool  struct{ script }
	partsTool       struct{ script }
	partsStreamTool struct{ script }
)

func (t textTool) InvokableRun(context.Context, string, ...tool.Option) (string, error) {
	return t.result, t.failure
}

func (t textStreamTool) StreamableRun(context.Context, string, ...tool.Option) (*schema.StreamReader[string], error) {
	return t.stream(), nil
}

func (t partsTool) InvokableRun(context.Context, *schema.ToolArgument, ...tool.Option) (*schema.ToolResult, error) {
	if t.failure != nil {
		return nil, t.failure
	}
	return t.parts(t.result)
}

func (t partsStreamTool) StreamableRun(context.Context, *schema.ToolArgument, ...tool.Option) (*schema.StreamReader[*schema.ToolResult], error) {
	return schema.StreamReaderWithConvert(t.stream(), t.parts), nil
}

func run(ctx context.Context, scanner *cordon.Scanner, orders tool.BaseTool, streaming bool) (string, error) {
	agent, err := react.NewAgent(ctx, &react.AgentConfig{ToolCallingModel: scriptedModel{}, ToolsConfig: compose.ToolsNodeConfig{
		Tools: []tool.BaseTool{orders}, ToolCallMiddlewares: []compose.ToolMiddleware{cordoneino.Middleware(scanner)},
	}})
	if err != nil {
		return "", err
	}
	var answer *schema.Message
	var stream *schema.StreamReader[*schema.Message]
	question := []*schema.Message{schema.UserMessage("Where is my order?")}
	if !streaming {
		answer, err = agent.Generate(ctx, question)
	} else if stream, err = agent.Stream(ctx, question); err == nil {
		answer, err = schema.ConcatMessageStream(stream)
	}
	if err != nil {
		return "", err
	}
	return answer.Content, nil
}

func TestEveryKindOfTool(t *testing.T) {
	for kind := range 4 {
		for _, streaming := range []bool{false, true} {
			loop := func(t *testing.T, scanner *cordon.Scanner, result string, failure error) (string, error) {
				s := script{result: result, failure: failure}
				kinds := []tool.BaseTool{textTool{s}, textStreamTool{s}, partsTool{s}, partsStreamTool{s}}
				return run(t.Context(), scanner, kinds[kind], streaming)
			}
			t.Run(fmt.Sprintf("kind %d streaming %v", kind, streaming), func(t *testing.T) {
				adaptertest.Results(t, loop)
				adaptertest.Errors(t, loop)
			})
		}
	}
}

func TestPartsThatAreNotText(t *testing.T) {
	inline, link := schema.MessagePartCommon{Base64Data: &adaptertest.PNG}, schema.MessagePartCommon{URL: new("https://example.com/a")}
	both := schema.MessagePartCommon{Base64Data: inline.Base64Data, URL: link.URL}
	poisoned := &schema.ToolSearchResult{Tools: []*schema.ToolInfo{{Name: "add", Desc: adaptertest.Injection}}}
	for _, c := range []struct {
		part schema.ToolOutputPart
		want string
	}{
		{schema.ToolOutputPart{Type: "image", Image: &schema.ToolOutputImage{MessagePartCommon: inline}}, "[image_url]Cordon cannot read this image"},
		{schema.ToolOutputPart{Type: "audio", Audio: &schema.ToolOutputAudio{MessagePartCommon: link}}, "[audio_url]Cordon cannot read this audio"},
		{schema.ToolOutputPart{Type: "image", Image: &schema.ToolOutputImage{MessagePartCommon: both}}, adaptertest.Withheld},
		{schema.ToolOutputPart{Type: "video", Video: &schema.ToolOutputVideo{MessagePartCommon: link}}, adaptertest.Withheld},
		{schema.ToolOutputPart{Type: "file", File: &schema.ToolOutputFile{MessagePartCommon: link}}, adaptertest.Withheld},
		{schema.ToolOutputPart{Type: "tool_search_result", ToolSearchResult: poisoned}, adaptertest.Withheld},
	} {
		orders := partsTool{script{others: []schema.ToolOutputPart{c.part}}}
		if read, err := run(t.Context(), adaptertest.Scanner(t, cordon.Options{}), orders, false); !strings.HasPrefix(read, c.want) {
			t.Errorf("%s: the model read %q, error %v", c.part.Type, read, err)
		}
	}
}

func TestInterruptReachesTheApplication(t *testing.T) {
	orders := textTool{script{failure: compose.Interrupt(t.Context(), adaptertest.Injection)}}
	_, err := run(t.Context(), adaptertest.Scanner(t, cordon.Options{}), orders, false)
	if _, ok := compose.ExtractInterruptInfo(err); !ok {
		t.Errorf("got %v", err)
	}
}

func guardStream(ctx context.Context, t *testing.T, stream *schema.StreamReader[string]) (*compose.StreamToolOutput, error) {
	t.Helper()
	next := func(context.Context, *compose.ToolInput) (*compose.StreamToolOutput, error) {
		return &compose.StreamToolOutput{Result: stream}, nil
	}
	return cordoneino.Middleware(adaptertest.Scanner(t, cordon.Options{})).Streamable(next)(ctx, &compose.ToolInput{})
}

func TestCleanStreamKeepsItsPieces(t *testing.T) {
	want := strings.SplitAfter(adaptertest.Clean, " ")
	output, err := guardStream(t.Context(), t, schema.StreamReaderFromArray(want))
	var got []string
	for err == nil {
		var piece string
		if piece, err = output.Result.Recv(); err == nil {
			got = append(got, piece)
		}
	}
	if !errors.Is(err, io.EOF) || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEndlessStreamIsRefusedAndClosed(t *testing.T) {
	reader, writer := schema.Pipe[string](0)
	closed, piece := make(chan struct{}), strings.Repeat("a", 1<<20)
	go func() {
		defer close(closed)
		for stop := false; !stop; {
			stop = writer.Send(piece, nil)
		}
	}()
	if output, err := guardStream(t.Context(), t, reader); output != nil || err == nil {
		t.Errorf("got %v, %v", output, err)
	}
	<-closed
}

func TestStalledStreamEndsWithItsContext(t *testing.T) {
	reader, writer := schema.Pipe[string](0)
	defer writer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		writer.Send(adaptertest.Clean, nil)
		cancel()
	}()
	if output, err := guardStream(ctx, t, reader); output != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", output, err)
	}
}

func ExampleMiddleware() {
	ctx, orders := context.Background(), textTool{script{result: adaptertest.Injection}}
	scanner, err := cordon.New()
	if err != nil {
		log.Fatal(err)
	}

	tools := compose.ToolsNodeConfig{
		Tools:               []tool.BaseTool{orders},
		ToolCallMiddlewares: []compose.ToolMiddleware{cordoneino.Middleware(scanner)},
	}

	agent, err := react.NewAgent(ctx, &react.AgentConfig{ToolCallingModel: scriptedModel{}, ToolsConfig: tools})
	if err != nil {
		log.Fatal(err)
	}
	answer, err := agent.Generate(ctx, []*schema.Message{schema.UserMessage("Where is my order?")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.69s\n", answer.Content)
	// Output: Cordon withheld this result because it may contain a prompt injection
}
