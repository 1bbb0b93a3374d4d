package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/review"
	"github.com/cordon/cordon/review/anthropic"
	"github.com/cordon/cordon/review/openai"
)

// reviewSettings is the flags for the reviewer, canaries and blocked hosts.
// The key is no flag, so that it shows in no list of processes and no file.
type reviewSettings struct {
	Canaries        []string `group:"Rules and exemptions" name:"canary" sep:"none" placeholder:"TOKEN" help:"Flag this token, in any spacing or encoding."`
	BlockedHosts    []string `group:"Rules and exemptions" name:"blocked-host" placeholder:"HOST" help:"Flag links to this host and its subdomains."`
	BlockedHostList string   `group:"Rules and exemptions" predictor:"file" placeholder:"FILE" help:"Read blocked hosts from this file, one a line."`

	Review            cordon.ReviewMode `group:"Review" predictor:"off,cascade,only,all" placeholder:"off" help:"What a language model reads: off, cascade (unsure passages), only (everything, alone) or all."`
	ReviewerAPI       string            `group:"Review" predictor:"openai,anthropic" placeholder:"openai" help:"openai (also Ollama, vLLM, llama.cpp) or anthropic. The key comes from CORDON_REVIEWER_KEY."`
	ReviewerURL       string            `group:"Review" placeholder:"URL" help:"The base URL, such as http://localhost:11434/v1. By default the vendor's."`
	ReviewerModel     string            `group:"Review" placeholder:"NAME" help:"The model to ask."`
	ReviewerMaxTokens positive          `group:"Review" placeholder:"4096" help:"The most tokens in an answer, reasoning included."`
	ChunkSize         positive          `group:"Review" placeholder:"10000" help:"The most characters of the input in one call."`
	MaxChunks         positive          `group:"Review" placeholder:"32" help:"The most chunks for one input."`
	ReviewConcurrency positive          `group:"Review" placeholder:"5" help:"The most calls at a time for one input."`
	ReviewTimeout     time.Duration     `group:"Review" placeholder:"1m" help:"The deadline for one call, with its retries."`
	SkipConfirmation  bool              `group:"Review" negatable:"" help:"Let a block stand without a second look."`
	OnOversize        cordon.Action     `group:"Review" predictor:"scan-anyway,skip,block" placeholder:"scan-anyway" help:"For an input past --max-chunks: scan-anyway (review what fits, withhold), skip (review what fits, allow) or block."`
	OnReviewError     cordon.Action     `group:"Review" predictor:"block,allow" placeholder:"block" help:"For a chunk that got no verdict: block or allow."`
}

var reviewerAPIs = map[string]func(review.Config) (review.Reviewer, error){"openai": openai.New, "anthropic": anthropic.New}

func (s *reviewSettings) apply(options *cordon.Options) error {
	listed, err := readHosts(s.BlockedHostList)
	if err != nil {
		return fmt.Errorf("--blocked-host-list: %w", err)
	}
	options.Canaries, options.BlockedHosts = s.Canaries, append(listed, s.BlockedHosts...)
	options.Review = cordon.ReviewOptions{
		Mode: s.Review, ChunkSize: int(s.ChunkSize), MaxChunks: int(s.MaxChunks), Concurrency: int(s.ReviewConcurrency),
		Timeout: s.ReviewTimeout, OnOversize: s.OnOversize, OnError: s.OnReviewError, SkipConfirmation: s.SkipConfirmation,
	}
	newReviewer, ok := reviewerAPIs[cmp.Or(s.ReviewerAPI, "openai")]
	if !ok {
		return errors.New("reviewer-api must be one of [openai anthropic]")
	}
	if slices.Contains([]cordon.ReviewMode{cordon.ReviewCascade, cordon.ReviewOnly, cordon.ReviewAll}, s.Review) {
		options.Review.Reviewer, err = newReviewer(review.Config{
			URL: s.ReviewerURL, Model: s.ReviewerModel, Key: os.Getenv("CORDON_REVIEWER_KEY"), MaxTokens: int(s.ReviewerMaxTokens),
		})
	}
	return err
}

// readHosts returns a file's names, less its comments.
func readHosts(path string) ([]string, error) {
	if path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	var names []string
	for line := range strings.Lines(string(data)) {
		if name, _, _ := strings.Cut(line, "#"); strings.TrimSpace(name) != "" {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names, err
}

// A positive is never 0, which the library would take for its default.
type positive int

func (p *positive) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if err != nil || n <= 0 {
		return fmt.Errorf("%q is not a whole number above 0", text)
	}
	*p = positive(n)
	return nil
}
