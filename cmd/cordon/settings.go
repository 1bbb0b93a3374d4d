package main

import (
	"fmt"
	"math"
	"os"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cordon/cordon"
)

// settings is the flags that all commands share. Each is also a key of the
// configuration file and a CORDON_* variable.
type settings struct {
	Format    cordon.Format `group:"Scanning" placeholder:"auto" help:"A hint at the input's format: auto, json, html, eml, markdown, yaml, csv or text."`
	As        cordon.As     `group:"Scanning" placeholder:"data" help:"The input's part: data, instructions (tool descriptions, skills), prompt or call."`
	Thorough  bool          `group:"Scanning" negatable:"" help:"Give the encoder every window. Much slower."`
	Threshold float64       `group:"Scanning" placeholder:"0.5" help:"The score from which a passage is flagged."`
	MaxBytes  byteSize      `group:"Scanning" placeholder:"64MiB" help:"The size past which an input is incomplete."`
	Timeout   time.Duration `group:"Scanning" placeholder:"DURATION" help:"The deadline for one input, such as 30s. By default it grows with the input."`

	Rules          []string `group:"Rules and exemptions" name:"rule" sep:"none" placeholder:"REGEXP" help:"Also flag what this matches."`
	ExemptPassages []string `group:"Rules and exemptions" name:"exempt-passage" sep:"none" placeholder:"TEXT" help:"Never flag these words."`
	ExemptPaths    []string `group:"Rules and exemptions" name:"exempt-path" sep:"none" placeholder:"PATH" help:"Never flag this JSON path, such as $.rows[*].template."`
	ExemptIDs      []string `group:"Rules and exemptions" name:"exempt-id" placeholder:"ID" help:"Never flag the passage that has this id."`

	OnFlag       cordon.Action `group:"Policy" placeholder:"block" help:"For a flagged input: block, redact, annotate or log."`
	OnIncomplete cordon.Action `group:"Policy" placeholder:"block" help:"For one not examined in full: block or allow."`
	OnMedia      cordon.Action `group:"Policy" placeholder:"allow" help:"For images and audio: allow or block."`
	Datamark     bool          `group:"Policy" negatable:"" help:"With annotate, also put a mark between the words."`
	StripHidden  bool          `group:"Policy" negatable:"" help:"Remove from HTML what a person would not see."`
	AuditLog     string        `group:"Policy" placeholder:"FILE" help:"Append a line of JSON for each decision, without the text. - is standard error."`
}

// options returns the library's form of the settings.
func (s *settings) options() (cordon.Options, error) {
	options := cordon.Options{
		Format: s.Format, As: s.As, Thorough: s.Thorough, Threshold: s.Threshold,
		MaxBytes: int(s.MaxBytes), Timeout: s.Timeout,
		OnFlag: s.OnFlag, OnIncomplete: s.OnIncomplete, OnMedia: s.OnMedia,
		Datamark: s.Datamark, StripHidden: s.StripHidden,
		Exempt: cordon.Exemptions{Passages: s.ExemptPassages, Paths: s.ExemptPaths, IDs: s.ExemptIDs},
	}
	for _, pattern := range s.Rules {
		options.Rules = append(options.Rules, cordon.Rule{Pattern: pattern})
	}
	if s.AuditLog != "" {
		log, err := os.OpenFile(s.AuditLog, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return options, err
		}
		options.Audit = log
	}
	return options, nil
}

func (s *settings) scanner() (*cordon.Scanner, error) {
	options, err := s.options()
	if err != nil {
		return nil, err
	}
	return cordon.NewWith(options)
}

// A byteSize is a flag such as 4096, 500kB or 64MiB.
type byteSize int

func (b *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size == 0 {
		return fmt.Errorf("%q is not a size such as 4096, 500kB or 64MiB", text)
	}
	*b = byteSize(min(size, math.MaxInt32))
	return nil
}
