package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/server"
)

func init() { register("serve", "Scan over HTTP, for programs, gateways and a page.", &serveCommand{}) }

type serveCommand struct {
	Listen         string        `default:"127.0.0.1:8787" placeholder:"127.0.0.1:8787" help:"The address. Any but loopback needs a token."`
	TokenFile      string        `type:"path" predictor:"file" placeholder:"FILE" help:"Require the bearer token in this file, in place of CORDON_TOKEN."`
	MaxBody        byteSize      `placeholder:"SIZE" help:"The largest request. By default three times --max-bytes, and 1MiB."`
	MaxRequests    int           `placeholder:"N" help:"The requests accepted at once; more get 429. By default 64 a core."`
	ReadTimeout    time.Duration `placeholder:"1m" help:"The time for a client to send a request, and to take the answer."`
	RequestTimeout time.Duration `placeholder:"10m" help:"The deadline for all the scans of one request."`
	Drain          time.Duration `placeholder:"0s" help:"After SIGTERM, fail /readyz but go on accepting for this long."`
	LiteLLMPrompts bool          `name:"litellm-prompts" help:"Also scan user messages from LiteLLM."`
	LogRequests    bool          `help:"Log every request, not only those refused."`
}

func (c *serveCommand) Run(ctx context.Context, s *settings) error {
	token, err := c.token()
	if err != nil {
		return err
	}
	options, err := s.options()
	if err != nil {
		return err
	}
	level := slog.LevelInfo
	if c.LogRequests {
		level = slog.LevelDebug
	}
	service, err := server.New(server.Config{
		Options: options, Token: token, LiteLLMPrompts: c.LiteLLMPrompts,
		MaxBody: cmp.Or(int(c.MaxBody), record.LineLimit(s.largestInput())), MaxRequests: c.MaxRequests,
		ReadTimeout: c.ReadTimeout, RequestTimeout: c.RequestTimeout, Drain: c.Drain,
		Log: slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level})),
	})
	if err != nil {
		return err
	}
	listener, err := service.Listen(c.Listen)
	if err != nil {
		return err
	}
	return service.Serve(ctx, listener)
}

// token has no flag of its own, which other users could read in the process list.
func (c *serveCommand) token() (string, error) {
	if c.TokenFile == "" {
		return strings.TrimSpace(os.Getenv("CORDON_TOKEN")), nil
	}
	data, err := os.ReadFile(c.TokenFile)
	if err != nil {
		return "", fmt.Errorf("--token-file: %w", err)
	}
	token := strings.TrimSpace(string(data))
	if token == "" {
		return "", fmt.Errorf("--token-file: %s is empty", c.TokenFile)
	}
	return token, nil
}
