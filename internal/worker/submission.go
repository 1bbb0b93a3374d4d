package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/cordon/cordon/internal/source"
)

const (
	// maxAhead and maxAheadBytes bound what is sent and not yet delivered.
	maxAhead      = 4096
	maxAheadBytes = 256 << 20
	maxSenders    = 16
)

// A Submission is one run of inputs through a queue. Its messages go by its random
// name and by each input's place, so ids may repeat within it and between submissions.
type Submission struct {
	queue    *Queue
	name     string
	finished atomic.Bool
}

// NewSubmission returns a Submission, to run once and then close.
func (q *Queue) NewSubmission() *Submission { return &Submission{queue: q, name: rand.Text()} }

type sent struct {
	Input
	key string
}

func (s sent) weight() int64 {
	return min(max(s.Size, int64(len(s.Data))), maxAheadBytes)
}

// Run delivers each input with its one result, in order. An error from inputs
// ends it once all before it are delivered.
func (s *Submission) Run(ctx context.Context, inputs iter.Seq2[Input, error], deliver func(source.Scanned) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	results, err := s.collect(ctx, cancel)
	if err != nil {
		return err
	}
	ahead, memory := make(chan sent, maxAhead), semaphore.NewWeighted(maxAheadBytes)
	var inputErr error
	go func() {
		defer close(ahead)
		inputErr = s.sendAll(ctx, cancel, inputs, ahead, memory)
	}()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case next, more := <-ahead:
			if !more {
				s.finished.Store(inputErr == nil)
				return inputErr
			}
			if !next.answered() {
				if next.Result, err = results.await(ctx, next); err != nil {
					return err
				}
			}
			if err := deliver(next.Scanned); err != nil {
				return err
			}
			memory.Release(next.weight())
		}
	}
}

func (s *Submission) sendAll(ctx context.Context, fail func(error), inputs iter.Seq2[Input, error], ahead chan<- sent, memory *semaphore.Weighted) error {
	var senders errgroup.Group
	senders.SetLimit(maxSenders)
	number := 0
	for input, err := range inputs {
		if err != nil {
			return err
		}
		number++
		next := sent{input, s.name + "." + strconv.Itoa(number)}
		if memory.Acquire(ctx, next.weight()) != nil {
			return context.Cause(ctx)
		}
		select {
		case ahead <- next:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if next.answered() {
			continue
		}
		senders.Go(func() error {
			body, err := encodeJob(next.request, next.Data)
			if err == nil {
				err = s.queue.send(ctx, s.queue.jobs, next.key, body)
			}
			if err != nil {
				fail(fmt.Errorf("sending a job: %w", err))
			}
			return nil
		})
	}
	return nil
}

// Close removes the submission's results from the server, and any jobs and objects that remain.
func (s *Submission) Close(ctx context.Context) error {
	q := s.queue
	for _, box := range []mailbox{q.jobs, q.results} {
		if err := box.Purge(ctx, jetstream.WithPurgeSubject(box.prefix+s.name+".*")); err != nil {
			return err
		}
	}
	if s.finished.Load() {
		return nil
	}
	objects, err := q.objects.List(ctx)
	if errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil
	}
	for _, object := range objects {
		if strings.HasPrefix(object.Name, s.name+".") {
			q.discard(ctx, object.Name)
		}
	}
	return err
}
