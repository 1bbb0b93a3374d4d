package ordered

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
)

func TestEndlessJobsArriveInOrderWithinTheMemoryBound(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const size = maxHeldBytes / 8
	var held atomic.Int64
	secondDone := make(chan struct{})
	jobs := func(yield func(Job[int]) bool) {
		for i := 0; yield(Job[int]{Bytes: size, Run: func(context.Context) int {
			held.Add(size)
			switch i {
			case 0:
				<-secondDone // hangs unless jobs run side by side
			case 1:
				close(secondDone)
			}
			return i
		}}); i++ {
		}
	}
	next, enough := 0, errors.New("enough")
	err := Run(t.Context(), jobs, func(i int) error {
		if bytes := held.Add(-size) + size; i != next || bytes > maxHeldBytes {
			t.Fatalf("result %d in place %d, with %d bytes held", i, next, bytes)
		}
		if next++; next == 1000 {
			return enough
		}
		return nil
	})
	if !errors.Is(err, enough) {
		t.Errorf("got %v", err)
	}
}
