package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/chunked"
	"github.com/cordon/cordon/internal/ordered"
	"github.com/cordon/cordon/internal/progress"
	"github.com/cordon/cordon/internal/report"
	"github.com/cordon/cordon/internal/source"
)

func init() { register("scan", "Scan files, folders or standard input.", &scanCommand{}) }

type scanCommand struct {
	Paths   []string `arg:"" optional:"" name:"path" predictor:"file" help:"Files and folders. - or none is standard input."`
	JSON    bool     `scope:"command-line" help:"Print one result a line, with the path as its id."`
	SARIF   bool     `scope:"command-line" xor:"input" help:"Print SARIF 2.1.0, for code scanning."`
	Batch   bool     `scope:"command-line" xor:"input" help:"Read JSON Lines of {\"id\", \"text\"}, and print one result a line."`
	Exclude []string `sep:"none" placeholder:"GLOB" help:"In folders, leave out this name or relative path."`

	Request requestFlags `embed:""`
}

func (*scanCommand) Help() string {
	return `Exit status: 0 clean, 1 flagged, 2 usage or I/O error, 3 incomplete.

Examples:

  cordon scan response.json
  curl -s https://example.com | cordon scan --json
  cordon scan --as instructions --exclude .git --sarif . > cordon.sarif
  echo '{"id": "7", "text": "Hello"}' | cordon scan --batch`
}

func (c *scanCommand) Run(ctx context.Context, s *settings) error {
	switch {
	case c.JSON && c.SARIF:
		return errors.New("--json and --sarif can't be used together; choose one")
	case c.Batch && len(c.Paths) > 1:
		return errors.New("--batch reads one file; for several, pipe them in with cat")
	case len(c.Paths) == 0 && progress.IsTerminal(os.Stdin):
		return errNoInput
	case len(c.Paths) == 0:
		c.Paths = []string{source.Stdin}
	}
	return untilInterrupted(ctx, func() error {
		scanner, err := s.scanner()
		if err != nil {
			return err
		}
		request, err := c.Request.request()
		if err != nil {
			return err
		}
		if c.Batch {
			return scanBatch(ctx, scanner, source.Named(c.Paths[0]), request, s.largestInput())
		}
		return c.scanFiles(ctx, scanner, request, s.largestInput())
	})
}

var errNoInput = errors.New("no input; name a file, pipe text in, or give - to type it")

func (c *scanCommand) scanFiles(ctx context.Context, scanner *cordon.Scanner, request cordon.Request, limit int) error {
	files, err := source.List(c.Paths, c.Exclude)
	if err != nil {
		return err
	}
	var total int64
	for _, file := range files {
		total += file.Size
	}
	bar := progress.Start(total)
	defer bar.Stop()
	jobs := func(yield func(ordered.Job[source.Scanned]) bool) {
		for _, file := range files {
			scan := func(ctx context.Context) source.Scanned {
				request := request
				request.Progress = bar.Part(file.Size)
				defer request.Progress(1)
				return file.Scan(ctx, scanner, request, limit)
			}
			if !yield(ordered.Job[source.Scanned]{Bytes: file.Size, Run: scan}) {
				return
			}
		}
	}
	return printResults(c.report(bar.Beside(os.Stdout), scanner), bar.Beside(os.Stderr), func(add func(source.Scanned) error) error {
		return ordered.Run(ctx, jobs, add)
	})
}

// printResults reports all that produce adds, and returns an error or the gravest exit code.
func printResults(out report.Report, stderr io.Writer, produce func(add func(source.Scanned) error) error) error {
	code := exitClean
	err := produce(func(scanned source.Scanned) error {
		code = code.with(verdictCode(scanned.Result))
		if scanned.Failure != nil {
			code = code.with(exitError)
			printError(stderr, scanned.Failure)
		}
		return out.Add(scanned)
	})
	if err != nil {
		return err
	}
	if err := out.Close(); err != nil {
		return err
	}
	return code
}

func (c *scanCommand) report(w io.Writer, scanner *cordon.Scanner) report.Report {
	switch {
	case c.JSON:
		return report.JSON(w)
	case c.SARIF:
		return report.SARIF(w, buildVersion(), scanner.Model())
	}
	return report.Text(w, progress.IsTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "")
}

func verdictCode(result cordon.Result) exitCode {
	switch result.Verdict {
	case cordon.Clean:
		return exitClean
	case cordon.Flagged:
		return exitFlagged
	default:
		return exitIncomplete
	}
}

// with returns the graver of two codes.
func (c exitCode) with(other exitCode) exitCode {
	for _, code := range []exitCode{exitError, exitFlagged, exitIncomplete} {
		if c == code || other == code {
			return code
		}
	}
	return exitClean
}

// requestFlags is what the command line can say about its inputs.
type requestFlags struct {
	Tool    string `placeholder:"NAME" help:"The tool that returned the input. It selects from the configuration's tools."`
	Context string `predictor:"file" placeholder:"FILE" help:"For the reviewer: the user's request and recent calls."`
}

func (f requestFlags) request() (cordon.Request, error) {
	request := cordon.Request{Tool: f.Tool}
	if f.Context == "" {
		return request, nil
	}
	file, err := os.Open(f.Context)
	if err != nil {
		return request, fmt.Errorf("--context takes a file: %w", err)
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), chunked.MaxContext+1))
	if len(text) > chunked.MaxContext {
		err = fmt.Errorf("--context may be %d bytes at most; give the request and the last few calls", chunked.MaxContext)
	}
	request.Context = string(text)
	return request, err
}
