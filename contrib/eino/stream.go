package cordoneino

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/cloudwego/eino/schema"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/adapter"
	"github.com/cordon/cordon/internal/detect"
)

const (
	maxStreamBytes = cordon.DefaultMaxBytes
	// pieceOverhead makes an endless stream of empty pieces reach the limit too.
	pieceOverhead = 16
)

var errStreamTooLong = fmt.Errorf("cordon: a tool's stream may be %d MiB at most", maxStreamBytes>>20)

// A heldStream is all that a tool streamed.
type heldStream[T any] struct {
	pieces  []T
	failure error // the tool's error that ended it, if any
}

// hold reads stream to its end and closes it. If ctx ends first, the
// reading goroutine stays until the tool sends again or closes.
func hold[T any](ctx context.Context, stream *schema.StreamReader[T], size func(T) (int, error)) (*heldStream[T], error) {
	held, done := &heldStream[T]{}, make(chan error, 1)
	go func() {
		done <- detect.Guard(func() error {
			defer stream.Close()
			return held.read(ctx, stream, size)
		})
	}()
	select {
	case err := <-done:
		return held, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (h *heldStream[T]) read(ctx context.Context, stream *schema.StreamReader[T], size func(T) (int, error)) error {
	for total := 0; ctx.Err() == nil; {
		piece, err := stream.Recv()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				h.failure = err
			}
			return nil
		}
		bytes, err := size(piece)
		if err != nil {
			return err
		}
		if total += bytes + pieceOverhead; total > maxStreamBytes {
			return errStreamTooLong
		}
		h.pieces = append(h.pieces, piece)
	}
	return ctx.Err()
}

// release streams the pieces, and then the tool's error once that is scanned.
func (h *heldStream[T]) release(ctx context.Context, guard adapter.Guard) *schema.StreamReader[T] {
	if h.failure == nil {
		return schema.StreamReaderFromArray(h.pieces)
	}
	reader, writer := schema.Pipe[T](len(h.pieces) + 1)
	defer writer.Close()
	for _, piece := range h.pieces {
		writer.Send(piece, nil)
	}
	var none T
	writer.Send(none, scanError(ctx, guard, h.failure))
	return reader
}
