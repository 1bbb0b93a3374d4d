package cordon

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/cordon/cordon/internal/canary"
	"github.com/cordon/cordon/internal/extract"
)

// NewCanary returns a random token to put in a system prompt. If it turns up in a model's
// output or a tool's arguments, the prompt has leaked. See Options.Canaries and CanaryWatcher.
func NewCanary() string { return rand.Text() }

// ErrCanary means that a CanaryWatcher found a token.
var ErrCanary = errors.New("a canary token leaked")

// A CanaryWatcher is an io.Writer that looks for tokens in a stream, wherever
// its pieces are cut. It serves one stream, and is not safe for concurrent use.
type CanaryWatcher struct {
	tokens canary.Set
	recent []byte
	err    error
}

// NewCanaryWatcher returns a CanaryWatcher for some tokens.
func NewCanaryWatcher(tokens ...string) (*CanaryWatcher, error) {
	if len(tokens) == 0 {
		return nil, errors.New("there is no canary to watch for")
	}
	set, err := canary.New(tokens)
	if err != nil {
		return nil, err
	}
	return &CanaryWatcher{tokens: set}, nil
}

// Write returns ErrCanary from the piece that completes a token on. In an
// io.MultiWriter, it thus keeps that piece from the writers after it.
func (w *CanaryWatcher) Write(piece []byte) (int, error) {
	const (
		remembered = 32 * canary.Longest // room for a token in nested encodings
		step       = 64 << 10
	)
	ctx := context.Background()
	for part := range slices.Chunk(piece, step) {
		if w.err != nil {
			break
		}
		w.recent = append(w.recent[max(len(w.recent)-remembered, 0):], part...)
		if len(w.tokens.Find(ctx, extract.Parse(ctx, w.recent, extract.Text).Text).Hits) > 0 {
			w.err = ErrCanary
		}
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(piece), nil
}
