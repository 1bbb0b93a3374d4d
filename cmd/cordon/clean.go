package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/progress"
	"github.com/cordon/cordon/internal/report"
	"github.com/cordon/cordon/internal/source"
)

func init() { register("clean", "Print an input without its flagged passages.", &cleanCommand{}) }

type cleanCommand struct {
	Path    string       `arg:"" optional:"" name:"file" predictor:"file" help:"The input. - or none is standard input."`
	Request requestFlags `embed:""`
}

func (*cleanCommand) Help() string {
	return `A clean input comes out byte for byte. Nothing comes out if the input was not examined in full, or is still flagged after redaction.

Exit status: 0 clean, 1 flagged, 2 usage or I/O error, 3 incomplete.

Examples:

  cordon clean response.json > safe.json
  curl -s https://example.com | cordon clean --strip-hidden`
}

func (c *cleanCommand) Run(ctx context.Context, s *settings) error {
	if c.Path == "" && progress.IsTerminal(os.Stdin) {
		return errNoInput
	}
	return untilInterrupted(ctx, func() error { return c.clean(ctx, s) })
}

func (c *cleanCommand) clean(ctx context.Context, s *settings) error {
	options, err := s.options()
	if err != nil {
		return err
	}
	if _, err := cordon.NewWith(options); err != nil { // a mistyped policy is an error here too
		return err
	}
	scanner, err := cordon.NewWith(redacting(options))
	if err != nil {
		return err
	}
	request, err := c.Request.request()
	if err != nil {
		return err
	}
	file := source.Named(cmp.Or(c.Path, source.Stdin))
	bar := progress.Start(file.Size)
	request.Progress = bar.Part(file.Size)
	scanned := file.Scan(ctx, scanner, request, s.largestInput())
	bar.Stop()
	if scanned.Failure != nil {
		return scanned.Failure
	}
	if why := whyWithheld(scanned.Result); why != "" {
		fmt.Fprintln(os.Stderr, "cordon: nothing printed:", report.Visible(why))
		return verdictCode(scanned.Result)
	}
	text, err := scanned.Sanitized()
	if err != nil {
		return err
	}
	if _, err := os.Stdout.Write(text); err != nil {
		return err
	}
	return verdictCode(scanned.Result)
}

// redacting returns options with the one policy under which all that is printed was examined.
func redacting(options cordon.Options) cordon.Options {
	options.OnFlag, options.OnIncomplete, options.OnMedia, options.Datamark = cordon.Redact, cordon.Block, cordon.Block, false
	for pattern, tool := range options.ByTool {
		options.ByTool[pattern] = redacting(tool)
	}
	return options
}

// whyWithheld also refuses the gaps that a reviewer's policy would let through.
func whyWithheld(result cordon.Result) string {
	switch {
	case len(result.Coverage.Gaps) > 0:
		return "the input was not examined in full: " + result.Coverage.Gaps[0].Reason
	case !result.Allowed:
		return "the input is flagged, and could not be made safe; cordon scan shows where"
	}
	return ""
}
