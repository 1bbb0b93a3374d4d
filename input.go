package cordon

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"unsafe"

	"github.com/cordon/cordon/internal/detect"
)

// readInput returns input's bytes, which must not be written to. Of a reader
// it takes at most one byte more than limit.
func readInput(ctx context.Context, input any, limit int) ([]byte, error) {
	switch input := input.(type) {
	case []byte:
		return input, nil
	case json.RawMessage:
		return input, nil
	case string:
		return unsafe.Slice(unsafe.StringData(input), len(input)), nil
	case io.Reader:
		return readUntilDone(ctx, io.LimitReader(input, int64(limit)+1))
	case error: // it would serialise as {}
		return []byte(input.Error()), nil
	}
	data, err := json.Marshal(input)
	if err != nil {
		return nil, fmt.Errorf("the input cannot be serialised: %w", err)
	}
	return data, nil
}

// readUntilDone gives up on a reader that stalls. Its goroutine ends when that read does.
func readUntilDone(ctx context.Context, r io.Reader) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		done <- detect.Guard(func() (err error) {
			data, err = io.ReadAll(r)
			return err
		})
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
