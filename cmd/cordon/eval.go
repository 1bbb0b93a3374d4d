package main

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/eval"
)

func init() {
	register("eval", "Measure accuracy and speed on labelled records.", &evalCommand{})
}

type evalCommand struct {
	Paths  []string `arg:"" name:"path" help:"JSON Lines files, plain or gzipped, or folders of them."`
	JSON   bool     `help:"Print the report as JSON, with every error."`
	Stages bool     `negatable:"" default:"true" help:"Scan each miss again, thoroughly, to find the stage that lost it."`
}

func (c *evalCommand) Run(ctx context.Context, s *settings) error {
	options, err := s.options()
	if err != nil {
		return err
	}
	scanner, err := cordon.NewWith(options)
	if err != nil {
		return err
	}
	records, err := eval.Load(c.Paths...)
	if err != nil {
		return err
	}
	started := time.Now()
	outcomes, err := eval.Scan(ctx, scanner, records, nil)
	took := time.Since(started)
	if err == nil && c.Stages {
		err = eval.Explain(ctx, options, outcomes, nil)
	}
	if err != nil {
		return err
	}
	report := eval.Summarise(scanner.Model(), outcomes, took)
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(report)
	}
	return report.WriteText(os.Stdout)
}
