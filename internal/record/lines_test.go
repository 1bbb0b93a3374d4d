package record

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

func TestAnEndlessLineEnds(t *testing.T) {
	var tooLong, last error
	for line, err := range Lines(zeros{}, 100) {
		tooLong, last = errors.Join(tooLong, line.Err), err
	}
	if tooLong == nil || last == nil {
		t.Errorf("the line's error is %v, and the reader's is %v", tooLong, last)
	}
}

func TestAReadErrorIsNotTheEndOfTheInput(t *testing.T) {
	broken := errors.New("broken")
	var last error
	for _, err := range Lines(io.MultiReader(strings.NewReader("{}\n{}"), iotest.ErrReader(broken)), 100) {
		last = err
	}
	if !errors.Is(last, broken) {
		t.Errorf("got %v", last)
	}
}
