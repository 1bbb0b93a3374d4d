package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/eval"
	"github.com/cordon/cordon/internal/report"
)

func init() { register("eval", "Measure accuracy and speed on labelled records.", &evalCommand{}) }

type evalCommand struct {
	Paths  []string `arg:"" name:"path" predictor:"file" help:"JSON Lines files, plain or gzipped, or folders of them. - is standard input."`
	JSON   bool     `scope:"command-line" help:"Print the report as JSON, with every error."`
	HTML   string   `scope:"command-line" predictor:"file" placeholder:"FILE.html" help:"Also write a page with curves and the worst errors."`
	Stages bool     `scope:"command-line" negatable:"" default:"true" help:"Scan each miss again, thoroughly, to find the stage that lost it."`
}

func (*evalCommand) Help() string {
	return `A record is {"text": "…", "label": 1} if it holds an injection, and has the label 0 if not.

Examples:

  cordon eval traffic.jsonl
  cordon eval --threshold 0.8 --html report.html corpus/`
}

// Validate keeps "--html a.jsonl b.jsonl" from overwriting records.
func (c *evalCommand) Validate() error {
	if c.HTML != "" && !strings.HasSuffix(c.HTML, ".html") {
		return errors.New("--html takes the name of the page to write, such as report.html")
	}
	return nil
}

func (c *evalCommand) Run(ctx context.Context, s *settings) error {
	return untilInterrupted(ctx, func() error {
		summary, err := c.evaluate(ctx, s)
		if err != nil {
			return err
		}
		if c.JSON {
			err = report.WriteJSON(os.Stdout, summary)
		} else {
			err = summary.WriteText(os.Stdout)
		}
		if err != nil || c.HTML == "" {
			return err
		}
		var page bytes.Buffer
		if err := summary.WriteHTML(&page); err != nil {
			return err
		}
		return os.WriteFile(c.HTML, page.Bytes(), 0o600) // it quotes the records
	})
}

func (c *evalCommand) evaluate(ctx context.Context, s *settings) (eval.Report, error) {
	options, err := s.options()
	if err != nil {
		return eval.Report{}, err
	}
	scanner, err := cordon.NewWith(options)
	if err != nil {
		return eval.Report{}, err
	}
	records, err := eval.Load(c.Paths...)
	if err != nil {
		return eval.Report{}, err
	}
	started := time.Now()
	outcomes, err := eval.Scan(ctx, scanner, records)
	took := time.Since(started)
	if err == nil && c.Stages {
		err = eval.Explain(ctx, options, outcomes)
	}
	if err != nil {
		return eval.Report{}, err
	}
	return eval.Summarise(scanner.Model(), outcomes, took), nil
}
