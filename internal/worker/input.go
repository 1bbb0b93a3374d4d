package worker

import (
	"cmp"
	"fmt"
	"io"
	"iter"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/source"
)

// An Input is a document to submit. One that could not be read has its result already.
type Input struct {
	source.Scanned
	request cordon.Request
	line    int // 0 for a file
}

func (i Input) answered() bool { return i.Result.Verdict != "" }

// Files yields each file, with its path as the id.
func Files(files []source.File, request cordon.Request, limit int) iter.Seq2[Input, error] {
	return func(yield func(Input, error) bool) {
		for _, file := range files {
			input := Input{File: file, request: request}
			input.request.ID = file.Path
			input.Data, file.Err = readFile(file, limit)
			if file.Err == nil && len(input.Data) > limit {
				// Its start is not sent: a worker with a higher limit would take that for the whole.
				file.Err, file.Found = fmt.Errorf("larger than the limit of %d bytes (--max-bytes)", limit), true
			}
			if file.Err != nil {
				input.Scanned = file.Unread(file.Err)
			}
			if !yield(input, nil) {
				return
			}
		}
	}
}

func readFile(file source.File, limit int) ([]byte, error) {
	opened, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	return io.ReadAll(io.LimitReader(opened, int64(limit)+1))
}

// Records yields each line of a batch, with what it does not say taken from defaults.
func Records(batch source.File, defaults cordon.Request, limit int) iter.Seq2[Input, error] {
	return func(yield func(Input, error) bool) {
		opened, err := batch.Open()
		if err != nil {
			yield(Input{}, err)
			return
		}
		defer func() { _ = opened.Close() }()
		for line, err := range record.Lines(opened, record.LineLimit(limit)) {
			if err != nil {
				yield(Input{}, err)
				return
			}
			parsed, malformed := line.Parse(defaults)
			r := parsed.Request
			r.Format, r.As = cmp.Or(r.Format, defaults.Format), cmp.Or(r.As, defaults.As)
			input := Input{request: r, line: line.Number}
			input.Size, input.Data = int64(len(line.Data)), []byte(parsed.Text)
			if malformed != nil {
				input.Result = parsed.Refusal(malformed)
			}
			if !yield(input, nil) {
				return
			}
		}
	}
}
