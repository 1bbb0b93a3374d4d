// Package openai reviews text through the Chat Completions API of OpenAI, or
// of a compatible server such as Ollama, vLLM or llama.cpp.
package openai

import (
	"context"
	"net/http"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/cordon/cordon/review"
	"github.com/cordon/cordon/review/internal/backend"
)

// New returns a Reviewer. Config.URL includes the version, as in http://localhost:11434/v1.
func New(config review.Config) (review.Reviewer, error) {
	if err := backend.Check(&config); err != nil {
		return nil, err
	}
	options := []option.RequestOption{option.WithEnvironmentProduction(), option.WithHTTPClient(backend.Client())}
	if config.URL != "" {
		options = append(options, option.WithBaseURL(config.URL))
	}
	if config.Key != "" {
		options = append(options, option.WithAPIKey(config.Key))
	}
	// Unlike the SDK's client, a service takes no key or URL from the environment.
	c := chat{sdk.NewChatCompletionService(options...), config}
	return backend.Complete(c.complete), nil
}

type chat struct {
	service sdk.ChatCompletionService
	config  review.Config
}

// complete sets no temperature, because reasoning models refuse one.
func (c *chat) complete(ctx context.Context, system, user string) (backend.Reply, error) {
	var response *http.Response
	completion, err := c.service.New(ctx, sdk.ChatCompletionNewParams{
		Model:               c.config.Model,
		Messages:            []sdk.ChatCompletionMessageParamUnion{sdk.SystemMessage(system), sdk.UserMessage(user)},
		MaxCompletionTokens: sdk.Int(int64(c.config.MaxTokens)),
		ResponseFormat: sdk.ChatCompletionNewParamsResponseFormatUnion{OfJSONSchema: &sdk.ResponseFormatJSONSchemaParam{
			JSONSchema: sdk.ResponseFormatJSONSchemaJSONSchemaParam{Name: "verdict", Strict: sdk.Bool(true), Schema: review.Schema()},
		}},
	}, option.WithResponseInto(&response))
	if err := backend.Explain(ctx, response, err); err != nil {
		return backend.Reply{}, err
	}
	if completion == nil || len(completion.Choices) != 1 {
		return backend.Reply{}, review.ErrMalformed
	}
	choice, usage := completion.Choices[0], completion.Usage
	reply := backend.Reply{Text: choice.Message.Content, InputTokens: int(usage.PromptTokens), OutputTokens: int(usage.CompletionTokens)}
	switch {
	case choice.Message.Refusal != "" || choice.FinishReason == "content_filter":
		return reply, review.ErrRefused
	case choice.FinishReason != "stop" && choice.FinishReason != "": // with no reason, the answer's form shows a cut
		return reply, review.ErrCutOff
	}
	return reply, nil
}
