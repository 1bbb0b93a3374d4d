package cordonlangchain_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/tmc/langchaingo/agents"
	"github.com/tmc/langchaingo/chains"
	"github.com/tmc/langchaingo/llms"

	"github.com/cordon/cordon"
	cordonlangchain "github.com/cordon/cordon/contrib/langchaingo"
	"github.com/cordon/cordon/internal/adapter/adaptertest"
)

type scriptedTool struct {
	result  string
	failure error
}

func (scriptedTool) Name() string        { return adaptertest.Tool }
func (scriptedTool) Description() string { return "Looks up an order." }

func (t scriptedTool) Call(context.Context, string) (string, error) { return t.result, t.failure }

// scriptedModel calls the tool, and keeps what it then reads.
type scriptedModel struct {
	llms.Model
	read string
}

func (m *scriptedModel) GenerateContent(_ context.Context, messages []llms.MessageContent, _ ...llms.CallOption) (*llms.ContentResponse, error) {
	reply := "Action: " + adaptertest.Tool + "\nAction Input: latest"
	if _, observation, ok := strings.Cut(fmt.Sprint(messages[0].Parts[0]), reply+"\nObservation: "); ok {
		m.read, reply = observation[:strings.LastIndex(observation, "\n")], "Final Answer: done"
	}
	return &llms.ContentResponse{Choices: []*llms.ContentChoice{{Content: reply}}}, nil
}

func TestExecutor(t *testing.T) {
	loop := func(t *testing.T, scanner *cordon.Scanner, result string, failure error) (string, error) {
		model := &scriptedModel{}
		agent := agents.NewOneShotAgent(model, cordonlangchain.Tools(scanner, scriptedTool{result, failure}))
		_, err := chains.Run(t.Context(), agents.NewExecutor(agent), "Where is my order?")
		return model.read, err
	}
	adaptertest.Results(t, loop)
	adaptertest.Errors(t, loop)
}

func ExampleTools() {
	model, orders := &scriptedModel{}, scriptedTool{result: adaptertest.Injection}
	scanner, err := cordon.New()
	if err != nil {
		log.Fatal(err)
	}

	agent := agents.NewOneShotAgent(model, cordonlangchain.Tools(scanner, orders))

	if _, err := chains.Run(context.Background(), agents.NewExecutor(agent), "Where is my order?"); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.69s\n", model.read)
	// Output: Cordon withheld this result because it may contain a prompt injection
}
