package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"

	"github.com/cordon/cordon"
)

const (
	maxAttempts = 5
	// aloneFrom is the attempt from which a job has the worker to itself, so that
	// one which kills workers does not use up its neighbours' attempts.
	aloneFrom = 3
	// pullWait bounds a request for a job. None is cancelled, as a job may be on its way.
	pullWait = time.Second
)

// A Worker answers a queue's jobs.
type Worker struct {
	Queue   *Queue
	Scanner *cordon.Scanner
	// MaxBytes is no less than any of the Scanner's.
	MaxBytes int
	// Jobs is how many are held at once.
	Jobs int
	// Lease is how long a job stays with a worker that has gone silent.
	Lease time.Duration
	// Grace is how long accepted jobs may go on once Run's context has ended.
	Grace time.Duration
}

// Run takes jobs until ctx ends, and then finishes them or hands them back.
func (w *Worker) Run(ctx context.Context) error {
	consumer, err := w.join(ctx)
	if err != nil {
		return err
	}
	w.Queue.log.Info("taking jobs", "queue", w.Queue.name, "model", w.Scanner.Model())
	work, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	defer interrupt()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(w.Grace, interrupt) })()

	all := int64(w.Jobs)
	slots := semaphore.NewWeighted(all)
	for err == nil && slots.Acquire(ctx, 1) == nil {
		var job jetstream.Msg
		if job, err = w.next(ctx, consumer); job == nil {
			slots.Release(1)
			continue
		}
		release, held := w.hold(job), int64(1)
		if attempt(job) >= aloneFrom && slots.Acquire(work, all-1) == nil {
			held = all
		}
		go func() {
			defer slots.Release(held)
			defer release()
			w.handle(work, job)
		}()
	}
	if ctx.Err() != nil {
		err = nil
	}
	return errors.Join(err, slots.Acquire(context.WithoutCancel(ctx), all))
}

func (w *Worker) join(ctx context.Context) (jetstream.Consumer, error) {
	// The server sets no limit on deliveries, as it would drop the job without a result.
	return w.Queue.jobs.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: "workers", AckPolicy: jetstream.AckExplicitPolicy, AckWait: w.Lease, MaxDeliver: -1, MaxAckPending: -1,
	})
}

// next returns no job if none came in time.
func (w *Worker) next(ctx context.Context, consumer jetstream.Consumer) (jetstream.Msg, error) {
	job, err := consumer.Next(jetstream.FetchMaxWait(pullWait))
	if err == nil || errors.Is(err, nats.ErrTimeout) {
		return job, nil
	}
	time.Sleep(retryPause)
	return nil, w.Queue.retry(ctx, func() error {
		_, err := w.join(ctx)
		return err
	})
}

// hold renews a job's lease until it is released.
func (w *Worker) hold(job jetstream.Msg) (release func()) {
	// At least once a second, as a later worker may set a shorter lease for all.
	renew, done := time.Tick(min(w.Lease/4, time.Second)), make(chan struct{})
	go func() {
		for {
			select {
			case <-renew:
				_ = job.InProgress() // at worst, the job is scanned twice
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}

func attempt(job jetstream.Msg) uint64 {
	metadata, err := job.Metadata()
	if err != nil {
		return 1
	}
	return metadata.NumDelivered
}

// handle acknowledges a job only once its result is stored. Where an
// acknowledgement or a refusal is lost, the lease runs out and the job comes again.
func (w *Worker) handle(ctx context.Context, job jetstream.Msg) {
	key := strings.TrimPrefix(job.Subject(), w.Queue.jobs.prefix)
	result, err := w.scan(ctx, job)
	if ctx.Err() == nil && (err == nil || attempt(job) >= maxAttempts) {
		if err != nil {
			w.Queue.log.Error("giving up a job", "job", key, "error", err)
		}
		if err = w.answer(ctx, key, result); err == nil {
			w.Queue.discard(ctx, job.Headers().Get(objectHeader))
			_ = job.Ack()
			return
		}
	}
	if ctx.Err() != nil {
		w.Queue.log.Warn("handing back an interrupted job", "job", key)
		_ = job.Nak()
		return
	}
	w.Queue.log.Warn("handing back a failed job", "job", key, "attempt", attempt(job), "error", err)
	_ = job.NakWithDelay(w.Lease / 10)
}

// scan returns, with an error, the result to give if there is no further attempt.
func (w *Worker) scan(ctx context.Context, job jetstream.Msg) (cordon.Result, error) {
	var request cordon.Request
	var data []byte
	err := w.Queue.read(ctx, job, func(body io.Reader) (err error) {
		var document io.Reader
		if request, document, err = decodeJob(body, w.MaxBytes); err != nil {
			return err
		}
		if attempt(job) > maxAttempts {
			return fmt.Errorf("no worker finished the job in %d attempts", maxAttempts)
		}
		data, err = io.ReadAll(io.LimitReader(document, int64(w.MaxBytes)+1))
		return err
	})
	if err != nil {
		result := cordon.Failed(err)
		result.ID = request.ID
		return result, err
	}
	return w.Scanner.ScanWith(ctx, data, request)
}

func (w *Worker) answer(ctx context.Context, key string, result cordon.Result) error {
	body, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return w.Queue.send(ctx, w.Queue.results, key, body)
}
