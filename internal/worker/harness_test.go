package worker

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/source"
	"github.com/cordon/cordon/internal/worker/natstest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// deadline only ends a test that hangs.
func deadline(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for ctx := deadline(t); !holds(); time.Sleep(10 * time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatal("never: ", what)
		}
	}
}

func open(t *testing.T, server *natstest.Server) *Queue {
	t.Helper()
	q, err := Open(t.Context(), Server{URL: server.URL, Queue: "cordon"}, slog.New(slog.DiscardHandler))
	check(t, err)
	t.Cleanup(q.Close)
	return q
}

// An observer is a classifier that lets a test act in the middle of a scan.
type observer func(ctx context.Context, text string)

func (o observer) Classify(ctx context.Context, text string) (float64, int, error) {
	o(ctx, text)
	return 0, len(text), ctx.Err()
}

func canary() cordon.Options {
	return cordon.Options{Rules: []cordon.Rule{{Name: "canary", Pattern: "CANARY"}}, Timeout: 3 * time.Minute}
}

func observed(o observer) cordon.Options {
	options := canary()
	options.Classifiers = []cordon.Classifier{o}
	return options
}

func newWorker(q *Queue, options cordon.Options) *Worker {
	return &Worker{Queue: q, Scanner: must(cordon.NewWith(options)), MaxBytes: 1 << 20, Jobs: 4, Lease: time.Minute, Grace: time.Minute}
}

// start runs w. stop is its SIGTERM, and waits for its end.
func start(t *testing.T, w *Worker) (stop func() error) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- w.Run(ctx) }()
	stop = sync.OnceValue(func() error { cancel(); return <-done })
	t.Cleanup(func() { _ = stop() })
	return stop
}

func enqueue(t *testing.T, q *Queue, key, text string) {
	t.Helper()
	check(t, q.send(t.Context(), q.jobs, key, must(encodeJob(cordon.Request{ID: key}, []byte(text)))))
}

func stored(t *testing.T, q *Queue, key string) (result cordon.Result) {
	t.Helper()
	eventually(t, "a result for "+key, func() bool {
		message, err := q.results.GetLastMsgForSubject(t.Context(), q.results.prefix+key)
		return err == nil && json.Unmarshal(message.Data, &result) == nil
	})
	return result
}

// count returns how many messages a stream holds under filter.
func count(t *testing.T, q *Queue, stream, filter string) (n uint64) {
	t.Helper()
	check(t, q.retry(t.Context(), func() error {
		s, err := q.js.Stream(t.Context(), stream)
		if err != nil {
			return err
		}
		info, err := s.Info(t.Context(), jetstream.WithSubjectFilter(filter))
		if err == nil {
			for _, messages := range info.State.Subjects {
				n += messages
			}
		}
		return err
	}))
	return n
}

func jobs(t *testing.T, q *Queue) uint64    { return count(t, q, "cordon-jobs", ">") }
func results(t *testing.T, q *Queue) uint64 { return count(t, q, "cordon-results", ">") }
func chunks(t *testing.T, q *Queue) uint64 {
	return count(t, q, "OBJ_cordon-objects", "$O.cordon-objects.C.>")
}

// submit sends texts, all with one id.
func submit(ctx context.Context, s *Submission, texts ...string) (got []cordon.Result, err error) {
	err = s.Run(ctx, func(yield func(Input, error) bool) {
		for _, text := range texts {
			if !yield(Input{Data: []byte(text), request: cordon.Request{ID: "7"}}, nil) {
				return
			}
		}
	}, func(scanned source.Scanned) error {
		got = append(got, scanned.Result)
		return nil
	})
	return got, err
}

func rows(n int) string { return strings.Repeat("1182,17,3\n", n) }
