// Command cordon-onnx scans files or standard input with Cordon and one or more ONNX text classifiers.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/contrib/onnx"
	"github.com/cordon/cordon/internal/report"
	"github.com/cordon/cordon/internal/source"
)

const description = `Scan for prompt injection with Cordon and Hugging Face ONNX text classifiers.

Exit status: 0 clean, 1 flagged, 2 usage or I/O error, 3 incomplete.`

const (
	exitClean = iota
	exitFlagged
	exitError
	exitIncomplete
)

type command struct {
	Paths     []string           `arg:"" optional:"" default:"-" sep:"none" name:"path" help:"Files and folders. - or none is standard input."`
	Model     []string           `required:"" sep:"none" placeholder:"FOLDER" help:"A folder with model.onnx, config.json and tokenizer.json. Repeat it for more."`
	Library   string             `placeholder:"FILE" help:"ONNX Runtime's shared library (default: CORDON_ONNX_LIBRARY, then the system's)."`
	Label     []string           `placeholder:"NAME" help:"Labels that mean an attack (default: INJECTION, JAILBREAK, MALICIOUS, UNSAFE)."`
	MaxTokens int                `placeholder:"N" help:"Tokens in a window (default: 512, or the model's limit if lower)."`
	Combine   cordon.Combination `default:"any" enum:"any,agreement" help:"How the models reach one verdict: any or agreement."`
	Threshold float64            `default:"0.5" help:"The score from which a passage is flagged."`
	Format    cordon.Format      `default:"auto" help:"auto, json, html, eml, markdown, yaml, csv or text."`
	As        cordon.As          `default:"data" help:"data, instructions or prompt."`
	Timeout   time.Duration      `help:"The deadline for each input (default: grows with its size)."`
	JSON      bool               `help:"Print one result a line, with the path as its id."`
}

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) int {
	var c command
	var verdicts []cordon.Verdict
	_, err := kong.Must(&c, kong.Name("cordon-onnx"), kong.Description(description), kong.Writers(stdout, stderr)).Parse(args)
	if err == nil {
		verdicts, err = c.scan(stdout)
	}
	switch {
	case err != nil:
		_, _ = fmt.Fprintln(stderr, "cordon-onnx:", report.Visible(err.Error()))
		return exitError
	case slices.Contains(verdicts, cordon.Flagged):
		return exitFlagged
	case slices.Contains(verdicts, cordon.Incomplete):
		return exitIncomplete
	}
	return exitClean
}

func (c *command) scan(stdout io.Writer) (verdicts []cordon.Verdict, failures error) {
	options := cordon.Options{
		Format: c.Format, As: c.As, Threshold: c.Threshold, Timeout: c.Timeout,
		Ensemble: cordon.EnsembleOptions{Combine: c.Combine},
	}
	for _, folder := range c.Model {
		classifier, err := onnx.Load(folder, onnx.Options{Library: c.Library, Labels: c.Label, MaxTokens: c.MaxTokens})
		if err != nil {
			return nil, err
		}
		defer func() { failures = errors.Join(failures, classifier.Close()) }()
		options.Classifiers = append(options.Classifiers, classifier)
	}
	scanner, err := cordon.NewWith(options)
	if err != nil {
		return nil, err
	}
	files, err := source.List(c.Paths, nil)
	if err != nil {
		return nil, err
	}
	out := report.Text(stdout, false)
	if c.JSON {
		out = report.JSON(stdout)
	}
	for _, file := range files {
		scanned := file.Scan(context.Background(), scanner, cordon.Request{}, cordon.DefaultMaxBytes)
		verdicts, failures = append(verdicts, scanned.Result.Verdict), errors.Join(failures, scanned.Failure)
		if err := out.Add(scanned); err != nil {
			return nil, err
		}
	}
	return verdicts, errors.Join(failures, out.Close())
}
