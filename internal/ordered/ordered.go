// Package ordered does work on every core and delivers it in order.
package ordered

import (
	"context"
	"iter"
	"runtime"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

const (
	// maxHeldBytes bounds the jobs between start and delivery. A larger one runs alone.
	maxHeldBytes = 32 << 20
	// backlogPerCore lets the other cores go on while one job is slow.
	backlogPerCore = 64
)

// A Job is work that holds Bytes of memory until its result is delivered.
type Job[R any] struct {
	Bytes int64
	Run   func(context.Context) R
}

// Run delivers each job's result as soon as those before it are delivered. It
// stops at deliver's first error, without waiting for jobs to yield again.
func Run[R any](ctx context.Context, jobs iter.Seq[Job[R]], deliver func(R) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type started struct {
		bytes  int64
		result chan R
	}
	cores := runtime.GOMAXPROCS(0)
	queue := make(chan started, cores*backlogPerCore)
	memory := semaphore.NewWeighted(maxHeldBytes)
	go func() {
		defer close(queue)
		var workers errgroup.Group
		workers.SetLimit(cores)
		for job := range jobs {
			s := started{min(job.Bytes, maxHeldBytes), make(chan R, 1)}
			if memory.Acquire(ctx, s.bytes) != nil {
				return
			}
			workers.Go(func() error { s.result <- job.Run(ctx); return nil })
			select {
			case queue <- s:
			case <-ctx.Done():
				return
			}
		}
	}()
	for s := range queue {
		if err := deliver(<-s.result); err != nil {
			return err
		}
		memory.Release(s.bytes)
	}
	return ctx.Err()
}
