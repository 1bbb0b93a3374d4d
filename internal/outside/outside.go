// Package outside calls code that a user plugged in, which may panic or hang.
package outside

import (
	"context"

	"github.com/cordon/cordon/internal/detect"
)

// Call returns what f does, detect.ErrPanic, or why ctx ended. If ctx ends
// first, f is left to finish on its own goroutine.
func Call[T any](ctx context.Context, f func() (T, error)) (T, error) {
	var none, value T
	if err := context.Cause(ctx); err != nil {
		return none, err
	}
	done := make(chan error, 1)
	go func() {
		done <- detect.Guard(func() (err error) {
			value, err = f()
			return err
		})
	}()
	select {
	case err := <-done:
		if err != nil && ctx.Err() != nil {
			return value, context.Cause(ctx)
		}
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
