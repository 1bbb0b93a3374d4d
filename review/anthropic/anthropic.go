// Package anthropic reviews text through Anthropic's Messages API.
package anthropic

import (
	"context"
	"net/http"

	sdk "github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"

	"github.com/cordon/cordon/review"
	"github.com/cordon/cordon/review/internal/backend"
)

// New returns a Reviewer. Config.URL has no version, as in https://api.anthropic.com.
func New(config review.Config) (review.Reviewer, error) {
	if err := backend.Check(&config); err != nil {
		return nil, err
	}
	options := []option.RequestOption{
		option.WithEnvironmentProduction(), option.WithHTTPClient(backend.Client()),
		option.WithoutOpenTelemetry(), // a trace can hold the scanned text
	}
	if config.URL != "" {
		options = append(options, option.WithBaseURL(config.URL))
	}
	if config.Key != "" {
		options = append(options, option.WithAPIKey(config.Key))
	}
	// Unlike the SDK's client, a service takes no key or URL from the environment.
	m := messages{sdk.NewMessageService(options...), config}
	return backend.Complete(m.complete), nil
}

type messages struct {
	service sdk.MessageService
	config  review.Config
}

func (m *messages) complete(ctx context.Context, system, user string) (backend.Reply, error) {
	var response *http.Response
	message, err := m.service.New(ctx, sdk.MessageNewParams{
		Model:        m.config.Model,
		MaxTokens:    int64(m.config.MaxTokens),
		System:       []sdk.TextBlockParam{{Text: system}},
		Messages:     []sdk.MessageParam{sdk.NewUserMessage(sdk.NewTextBlock(user))},
		OutputConfig: sdk.OutputConfigParam{Format: sdk.JSONOutputFormatParam{Schema: review.Schema()}},
	}, option.WithResponseInto(&response))
	if err := backend.Explain(ctx, response, err); err != nil {
		return backend.Reply{}, err
	}
	if message == nil {
		return backend.Reply{}, review.ErrMalformed
	}
	usage := message.Usage
	reply := backend.Reply{
		InputTokens:  int(usage.InputTokens + usage.CacheReadInputTokens + usage.CacheCreationInputTokens),
		OutputTokens: int(usage.OutputTokens),
	}
	for _, block := range message.Content {
		if block.Type == "text" {
			reply.Text += block.Text
		}
	}
	switch message.StopReason {
	case sdk.StopReasonEndTurn, "": // with no reason, the answer's form shows a cut
		return reply, nil
	case sdk.StopReasonRefusal:
		return reply, review.ErrRefused
	default:
		return reply, review.ErrCutOff
	}
}
