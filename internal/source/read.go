package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/cordon/cordon"
)

// Scanned is a file with its result.
type Scanned struct {
	File
	Result cordon.Result
	// Data is the file's bytes, if the verdict is clean or flagged.
	Data []byte
	// Failure is an error of the run, as against a gap in a folder.
	Failure error
}

// Open opens the file, or standard input.
func (f File) Open() (*os.File, error) {
	switch {
	case f.Err != nil:
		return nil, f.Err
	case f.Path == Stdin:
		return os.Stdin, nil
	}
	return os.Open(f.Path)
}

// Scan scans the file, with its path as the id. No Scanner's MaxBytes may exceed limit.
func (f File) Scan(ctx context.Context, scanner *cordon.Scanner, request cordon.Request, limit int) Scanned {
	request.ID = f.Path
	file, err := f.Open()
	if err != nil {
		return f.Unread(err)
	}
	defer func() { _ = file.Close() }()
	// A stream is the scanner's to read, under its deadline.
	data := bytes.NewBuffer(make([]byte, 0, min(f.Size, int64(limit))+1+bytes.MinRead))
	var input any = io.TeeReader(file, data)
	if f.Size > 0 {
		if _, err := data.ReadFrom(io.LimitReader(file, int64(limit)+1)); err != nil {
			return f.Unread(err)
		}
		input = data.Bytes()
	}
	s := Scanned{File: f}
	s.Result, s.Failure = scanner.ScanWith(ctx, input, request)
	if s.Result.Verdict != cordon.Incomplete { // or a stalled read may still write to data
		s.Data = data.Bytes()
	}
	return s
}

// Unread is the result of a file that could not be read.
func (f File) Unread(err error) Scanned {
	s := Scanned{File: f}
	if !f.Found {
		s.Failure = err
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	s.Result = cordon.Failed(fmt.Errorf("not read: %w", err))
	s.Result.ID = f.Path
	return s
}
