package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/allowlist"
	"github.com/cordon/cordon/internal/config"
)

// settings is the flags that all commands share. Each is also a key of the
// configuration file and a CORDON_* variable, unless its scope tag says otherwise.
type settings struct {
	Config  string      `env:"CORDON_CONFIG" scope:"command-line" predictor:"file" placeholder:"FILE" help:"Read settings from this YAML or JSON file."`
	Version versionFlag `scope:"command-line" help:"Print the version and the model's name."`

	Format    cordon.Format `group:"Scanning" predictor:"auto,json,html,eml,markdown,yaml,csv,text" placeholder:"auto" help:"A hint at the input's format: auto, json, html, eml, markdown, yaml, csv or text."`
	As        cordon.As     `group:"Scanning" predictor:"data,instructions,prompt,call" placeholder:"data" help:"The input's part: data, instructions (tool descriptions, skills), prompt or call."`
	Thorough  bool          `group:"Scanning" negatable:"" help:"Give the encoder every window. Much slower."`
	Threshold threshold     `group:"Scanning" placeholder:"0.5" help:"The score from which a passage is flagged."`
	MaxBytes  byteSize      `group:"Scanning" placeholder:"64MiB" help:"The size past which an input is incomplete."`
	Timeout   time.Duration `group:"Scanning" placeholder:"DURATION" help:"The deadline for one input, such as 30s. By default it grows with the input."`

	Rules          []ruleFlag `group:"Rules and exemptions" name:"rule" sep:"none" placeholder:"NAME=REGEXP" help:"Also flag what this matches."`
	ExemptPassages []string   `group:"Rules and exemptions" name:"exempt-passage" sep:"none" placeholder:"TEXT" help:"Never flag these words."`
	ExemptPaths    []string   `group:"Rules and exemptions" name:"exempt-path" sep:"none" placeholder:"PATH" help:"Never flag this JSON path, such as $.rows[*].template."`
	ExemptIDs      []string   `group:"Rules and exemptions" name:"exempt-id" placeholder:"ID" help:"Never flag the passage that has this id."`

	OnFlag       cordon.Action `group:"Policy" predictor:"block,redact,annotate,log" placeholder:"block" help:"For a flagged input: block, redact, annotate or log."`
	OnIncomplete cordon.Action `group:"Policy" predictor:"block,allow" placeholder:"block" help:"For one not examined in full: block or allow."`
	OnMedia      cordon.Action `group:"Policy" predictor:"allow,block" placeholder:"allow" help:"For images and audio: allow or block."`
	Datamark     bool          `group:"Policy" negatable:"" help:"With annotate, also put a mark between the words."`
	StripHidden  bool          `group:"Policy" negatable:"" help:"Remove from HTML what a person would not see."`
	AuditLog     string        `group:"Policy" scope:"process" predictor:"file" placeholder:"FILE" help:"Append a line of JSON for each decision, without the text. - is standard error."`

	reviewSettings

	file    *config.Config
	command string
	byTool  map[string]settings
}

// options returns the library's form of the settings, with the user's allowed passages.
func (s *settings) options() (cordon.Options, error) {
	allowed, err := allowlist.Load()
	if err != nil {
		return cordon.Options{}, err
	}
	options, err := s.ownOptions(allowed)
	if err != nil {
		return options, err
	}
	options.ByTool = map[string]cordon.Options{}
	for pattern, tool := range s.byTool {
		if options.ByTool[pattern], err = tool.ownOptions(allowed); err != nil {
			return options, fmt.Errorf("tool %q: %w", pattern, err)
		}
	}
	options.Audit, err = s.audit()
	return options, err
}

// ownOptions returns the options that may differ by tool.
func (s *settings) ownOptions(allowed []string) (cordon.Options, error) {
	options := cordon.Options{
		Format: s.Format, As: s.As, Thorough: s.Thorough, Threshold: float64(s.Threshold),
		MaxBytes: int(s.MaxBytes), Timeout: s.Timeout,
		OnFlag: s.OnFlag, OnIncomplete: s.OnIncomplete, OnMedia: s.OnMedia,
		Datamark: s.Datamark, StripHidden: s.StripHidden,
		Exempt: cordon.Exemptions{Passages: s.ExemptPassages, Paths: s.ExemptPaths, IDs: slices.Concat(s.ExemptIDs, allowed)},
	}
	for _, rule := range s.Rules {
		options.Rules = append(options.Rules, cordon.Rule(rule))
	}
	err := s.apply(&options)
	return options, err
}

// longRunning is the commands that print no results, so that the log policy would leave no trace.
var longRunning = []string{"mcp", "serve", "worker"}

func (s *settings) audit() (io.Writer, error) {
	logs := s.OnFlag == cordon.Log
	for _, tool := range s.byTool {
		logs = logs || tool.OnFlag == cordon.Log
	}
	switch {
	case s.AuditLog == "-", s.AuditLog == "" && logs && slices.Contains(longRunning, s.command):
		return os.Stderr, nil
	case s.AuditLog == "":
		return nil, nil
	}
	log, err := os.OpenFile(kong.ExpandPath(s.AuditLog), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("--audit-log: %w", err)
	}
	return log, nil
}

// largestInput returns the most bytes that any tool's settings allow.
func (s *settings) largestInput() int {
	largest := cmp.Or(int(s.MaxBytes), cordon.DefaultMaxBytes)
	for _, tool := range s.byTool {
		largest = max(largest, int(tool.MaxBytes))
	}
	return largest
}

func (s *settings) scanner() (*cordon.Scanner, error) {
	options, err := s.options()
	if err != nil {
		return nil, err
	}
	return cordon.NewWith(options)
}
