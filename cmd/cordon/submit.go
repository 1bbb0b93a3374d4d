package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/cordon/cordon/internal/progress"
	"github.com/cordon/cordon/internal/source"
	"github.com/cordon/cordon/internal/worker"
)

func init() { register("submit", "Have workers scan files, folders or JSON Lines.", &submitCommand{}) }

type submitCommand struct {
	Paths   []string `arg:"" name:"path" predictor:"file" help:"Files and folders. - is standard input."`
	JSON    bool     `scope:"command-line" help:"Print one result a line, with the path as its id."`
	Batch   bool     `scope:"command-line" help:"Read JSON Lines of {\"id\", \"text\"}, and print one result a line."`
	Exclude []string `sep:"none" placeholder:"GLOB" help:"In folders, leave out this name or relative path."`

	Request requestFlags `embed:""`
	Queue   queueFlags   `embed:""`
}

func (*submitCommand) Help() string {
	return `The workers' settings decide. Of the shared flags, only --format, --as and --max-bytes apply here.

Exit status: 0 clean, 1 flagged, 2 usage or I/O error, 3 incomplete.`
}

// cleanupTime bounds the removal of a submission from a server that may be gone.
const cleanupTime = 10 * time.Second

func (c *submitCommand) Run(ctx context.Context, s *settings, parsed *kong.Context) error {
	if err := refuseWorkerFlags(parsed); err != nil {
		return err
	}
	if c.Batch && len(c.Paths) > 1 {
		return errors.New("--batch reads one file; for several, pipe them in with cat")
	}
	inputs, total, err := c.inputs(s)
	if err != nil {
		return err
	}
	bar := progress.Start(total)
	defer bar.Stop()
	stderr := bar.Beside(os.Stderr)
	queue, err := c.Queue.open(ctx, slog.NewTextHandler(stderr, nil))
	if err != nil {
		return err
	}
	defer queue.Close()
	submission := queue.NewSubmission()
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
		defer cancel()
		if err := submission.Close(ctx); err != nil {
			printError(stderr, fmt.Errorf("the submission is left on the server: %w", err))
		}
	}()
	return untilInterrupted(ctx, func() error {
		printing := scanCommand{JSON: c.JSON || c.Batch}
		return printResults(printing.report(bar.Beside(os.Stdout), nil), stderr, func(add func(source.Scanned) error) error {
			return submission.Run(ctx, inputs, func(scanned source.Scanned) error {
				bar.Part(scanned.Size)(1)
				return add(scanned)
			})
		})
	})
}

// inputs also returns their size in all, or 0 if that is not known.
func (c *submitCommand) inputs(s *settings) (inputs iter.Seq2[worker.Input, error], total int64, err error) {
	request, err := c.Request.request()
	if err != nil {
		return nil, 0, err
	}
	request.Format, request.As = s.Format, s.As
	if c.Batch {
		batch := source.Named(c.Paths[0])
		return worker.Records(batch, request, s.largestInput()), batch.Size, batch.Err
	}
	files, err := source.List(c.Paths, c.Exclude)
	for _, file := range files {
		total += file.Size
	}
	return worker.Files(files, request, s.largestInput()), total, err
}

// refuseWorkerFlags keeps a user from believing that a rule or a policy was applied.
func refuseWorkerFlags(parsed *kong.Context) error {
	for _, step := range parsed.Path {
		if slices.Contains(parsed.Model.Flags, step.Flag) && !slices.Contains([]string{"config", "format", "as", "max-bytes"}, step.Flag.Name) {
			return fmt.Errorf("the workers' settings decide; give --%s to cordon worker", step.Flag.Name)
		}
	}
	return nil
}
