package worker

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/worker/natstest"
)

func TestStoredJobs(t *testing.T) {
	t.Parallel()
	q := open(t, natstest.Start(t))
	options := canary()
	options.MaxBytes = 100
	w := newWorker(q, options)
	w.MaxBytes, w.Lease = 100, 5*time.Second
	start(t, w)
	must(q.objects.PutString(t.Context(), "body", "{\"id\":\"7\"}\nCANARY"))
	manual := regexp.MustCompile("(?s)```text\n(.*?)```").FindSubmatch(must(os.ReadFile("../../docs/worker.md")))[1]

	// These bytes are what earlier releases queued: add cases, and change none.
	cases := []struct{ version, object, body, want string }{
		{"1", "", string(manual), "7 clean "},
		{"1", "", `{"id":"7","format":"text","as":"data","tool":"fetch","context":"","later":1}` + "\n\xff\nCANARY", "7 flagged "},
		{"1", "", "{}\n", " clean "},
		{"1", "body", "", "7 flagged "},
		{"1", "", "{}\n" + rows(11), " incomplete "},
		{"1", "missing", "", " incomplete the message's object is gone"},
		{"1", "", `{"text":"CANARY"}`, " incomplete the job does not begin"},
		{"1", "", "CANARY\n12", " incomplete the job does not begin"},
		{"1", "", "{\"id\":\"7\",\"format\":\"docx\"}\n12", "7 incomplete "},
		{"2", "", "{}\n12", ` incomplete the message has Cordon-Version "2"`},
		{"", "", "{}\n12", ` incomplete the message has Cordon-Version ""`},
	}
	for i, c := range cases {
		header := nats.Header{"Cordon-Version": {c.version}, "Cordon-Object": {c.object}}
		must(q.js.PublishMsg(t.Context(), &nats.Msg{Subject: fmt.Sprint("cordon.jobs.old.", i), Header: header, Data: []byte(c.body)}))
	}
	for i, c := range cases {
		r := stored(t, q, fmt.Sprint("old.", i))
		if got := fmt.Sprintf("%s %s %s", r.ID, r.Verdict, r.Error); !strings.HasPrefix(got, c.want) || r.Allowed != (r.Verdict == cordon.Clean) {
			t.Errorf("case %d: got %q, want %q", i, got, c.want)
		}
	}
	eventually(t, "an empty queue", func() bool { return jobs(t, q) == 0 })
}

func TestTheFirstResultStandsPastTheDuplicateWindowAndARestart(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	q := open(t, server)
	config := q.results.CachedInfo().Config
	config.Duplicates = 100 * time.Millisecond
	must(q.js.UpdateStream(t.Context(), config))
	start(t, newWorker(open(t, server), canary()))
	enqueue(t, q, "s.1", "CANARY")
	eventually(t, "an empty queue", func() bool { return jobs(t, q) == 0 })

	time.Sleep(2 * config.Duplicates)
	server.Restart()
	enqueue(t, q, "s.1", "12")
	check(t, q.send(t.Context(), q.results, "s.1", []byte(rows(maxInline))))
	eventually(t, "an empty queue", func() bool { return jobs(t, q) == 0 })
	if got := stored(t, q, "s.1"); got.Verdict != cordon.Flagged || results(t, q) != 1 || chunks(t, q) != 0 {
		t.Errorf("%d results, the last %s, and %d chunks", results(t, q), got.Verdict, chunks(t, q))
	}
}

func TestAJobStaysUntilItsResultIsStored(t *testing.T) {
	t.Parallel()
	q := open(t, natstest.Start(t))
	config := q.results.CachedInfo().Config
	config.MaxMsgs = 1
	must(q.js.UpdateStream(t.Context(), config))
	check(t, q.send(t.Context(), q.results, "other.1", []byte("{}")))
	refused := must(q.js.Conn().SubscribeSync("cordon.results.s.1"))
	start(t, newWorker(q, canary()))
	enqueue(t, q, "s.1", "CANARY")
	for range 2 {
		must(refused.NextMsgWithContext(deadline(t)))
	}
	if jobs(t, q) != 1 {
		t.Error("the job was acknowledged")
	}
	check(t, q.results.Purge(t.Context()))
	if got := stored(t, q, "s.1"); got.Verdict != cordon.Flagged {
		t.Errorf("got %+v", got)
	}
}

func TestALongScanKeepsItsJob(t *testing.T) {
	t.Parallel()
	q := open(t, natstest.Start(t))
	const lease = 3 * time.Second
	var once sync.Once
	w := newWorker(q, observed(func(context.Context, string) { once.Do(func() { time.Sleep(2 * lease) }) }))
	w.Lease = lease
	start(t, w)
	enqueue(t, q, "s.1", "order 12")
	stored(t, q, "s.1")
	if n := must(q.jobs.Consumer(t.Context(), "workers")).CachedInfo().Delivered.Consumer; n != 1 {
		t.Errorf("delivered %d times", n)
	}
}

func TestStopping(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		grace, scan time.Duration
		answered    uint64
	}{
		"finishes what was accepted":     {time.Hour, 2 * pullWait, 1},
		"hands back an interrupted scan": {0, time.Hour, 0},
	} {
		t.Run(name, func(t *testing.T) {
			server := natstest.Start(t)
			q := open(t, server)
			var scanning atomic.Bool
			w := newWorker(open(t, server), observed(func(ctx context.Context, _ string) {
				if !scanning.Swap(true) {
					select {
					case <-ctx.Done():
					case <-time.After(c.scan):
					}
				}
			}))
			w.Jobs, w.Grace, w.Lease = 1, c.grace, time.Hour
			stop := start(t, w)
			enqueue(t, q, "s.1", "order 12")
			enqueue(t, q, "s.2", "order 13")
			eventually(t, "a scan", scanning.Load)
			check(t, stop())
			w.Queue.Close()
			if got := results(t, q); got != c.answered {
				t.Errorf("%d results, want %d", got, c.answered)
			}

			next := newWorker(q, canary())
			next.Lease = w.Lease // so that only a job which was handed back can come
			start(t, next)
			for _, key := range []string{"s.1", "s.2"} {
				if got := stored(t, q, key); got.Verdict != cordon.Clean {
					t.Errorf("got %+v", got)
				}
			}
		})
	}
}

// A worker's death is simulated by cutting its connection in the middle of the scan.
func TestAJobThatKillsWorkersIsIncompleteAndItsNeighbourIsNot(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	q := open(t, server)
	enqueue(t, q, "s.1", "order 12")
	enqueue(t, q, "s.2", "POISON")
	for deaths := 0; ; deaths++ {
		own := open(t, server)
		w := newWorker(own, observed(func(_ context.Context, text string) {
			if strings.Contains(text, "POISON") {
				own.Close()
			}
			time.Sleep(300 * time.Millisecond)
		}))
		w.Lease = 2 * time.Second
		stop := start(t, w)
		eventually(t, "a death or an empty queue", func() bool { return own.js.Conn().IsClosed() || jobs(t, q) == 0 })
		if _ = stop(); jobs(t, q) == 0 {
			break
		}
		if deaths == maxAttempts {
			t.Fatal("the job goes on killing workers")
		}
	}
	if got := stored(t, q, "s.2"); got.Verdict != cordon.Incomplete || got.Allowed || got.ID != "s.2" || !strings.Contains(got.Error, "5 attempts") {
		t.Errorf("got %+v", got)
	}
	if got := stored(t, q, "s.1"); got.Verdict != cordon.Clean {
		t.Errorf("the neighbour got %+v", got)
	}
}
