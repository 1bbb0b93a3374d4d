package main

import (
	"context"
	"os"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/ordered"
	"github.com/cordon/cordon/internal/progress"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/report"
	"github.com/cordon/cordon/internal/source"
)

// scanBatch answers each line of input as soon as it can, so that a program may wait for one before it sends the next.
func scanBatch(ctx context.Context, scanner *cordon.Scanner, input source.File, defaults cordon.Request, limit int) error {
	file, err := input.Open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	bar := progress.Start(input.Size)
	defer bar.Stop()
	var readErr error
	jobs := func(yield func(ordered.Job[cordon.Result]) bool) {
		for line, err := range record.Lines(file, record.LineLimit(limit)) {
			size := int64(len(line.Data))
			scan := func(ctx context.Context) cordon.Result {
				defer bar.Part(size)(1)
				return line.Scan(ctx, scanner, defaults)
			}
			if readErr = err; err != nil || !yield(ordered.Job[cordon.Result]{Bytes: size, Run: scan}) {
				return
			}
		}
	}
	out, code := bar.Beside(os.Stdout), exitClean
	if err := ordered.Run(ctx, jobs, func(result cordon.Result) error {
		code = code.with(verdictCode(result))
		return report.WriteJSON(out, result)
	}); err != nil {
		return err
	}
	if readErr != nil {
		return readErr
	}
	return code
}
