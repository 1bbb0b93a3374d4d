package worker

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/source"
	"github.com/cordon/cordon/internal/worker/natstest"
)

func TestBytesAndLargeMessagesEqualALocalScanAndLeaveNothing(t *testing.T) {
	t.Parallel()
	const maxPayload = 8 << 10
	q := open(t, natstest.Start(t, func(o *server.Options) { o.MaxPayload = maxPayload }))
	options := canary()
	options.OnFlag = cordon.Redact
	w := newWorker(q, options)
	start(t, w)
	texts := []string{"", "\n", "caf\xe9\x00\nCANARY", "\xff\xfeC\x00A\x00N\x00A\x00R\x00Y\x00", "\x89PNG\r\n\x1a\n\x00", rows(3000) + "\nCANARY\n"}
	s := q.NewSubmission()
	got, err := submit(deadline(t), s, texts...)
	check(t, err)
	for i, text := range texts {
		var want cordon.Result
		check(t, json.Unmarshal(must(json.Marshal(must(w.Scanner.ScanWith(t.Context(), text, cordon.Request{ID: "7"})))), &want))
		if got, want := string(must(json.Marshal(got[i]))), string(must(json.Marshal(want))); got != want {
			t.Errorf("text %d: got %.300s, want %.300s", i, got, want)
		}
	}
	if len(got[len(got)-1].Sanitized) < maxPayload {
		t.Error("no result outgrew a message")
	}
	eventually(t, "no objects", func() bool { return chunks(t, q) == 0 })
	if check(t, s.Close(t.Context())); jobs(t, q)+results(t, q) != 0 {
		t.Error("messages remain")
	}
}

func TestSubmissionsWithTheSameIDsDoNotMix(t *testing.T) {
	t.Parallel()
	q := open(t, natstest.Start(t))
	start(t, newWorker(q, canary()))
	var both sync.WaitGroup
	for text, want := range map[string]cordon.Verdict{"12": cordon.Clean, "CANARY": cordon.Flagged} {
		both.Go(func() {
			s := q.NewSubmission()
			got, err := submit(deadline(t), s, slices.Repeat([]string{text}, 30)...)
			if err = errors.Join(err, s.Close(t.Context())); err != nil || len(got) != 30 || slices.ContainsFunc(got, func(r cordon.Result) bool { return r.Verdict != want }) {
				t.Errorf("for %s got %v, %v", text, got, err)
			}
		})
	}
	both.Wait()
}

func TestAnInterruptedSubmissionRemovesOnlyItsOwn(t *testing.T) {
	t.Parallel()
	q := open(t, natstest.Start(t))
	large := rows(maxInline / 8)
	enqueue(t, q, "other.1", large)
	others := chunks(t, q)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s, done := q.NewSubmission(), make(chan error)
	go func() { _, err := submit(ctx, s, "12", large); done <- err }()
	eventually(t, "three jobs", func() bool { return jobs(t, q) == 3 })
	if interrupt(); !errors.Is(<-done, context.Canceled) {
		t.Error("the interruption is not reported")
	}
	if check(t, s.Close(t.Context())); jobs(t, q) != 1 || chunks(t, q) != others {
		t.Errorf("%d jobs and %d chunks remain", jobs(t, q), chunks(t, q))
	}
}

func TestStoredResults(t *testing.T) {
	t.Parallel()
	q := open(t, natstest.Start(t))
	const clean = `{"id":"7","verdict":"clean","allowed":true,"later":1}`
	for i, c := range []struct{ version, object, body string }{{"1", "", clean}, {"2", "", clean}, {"1", "missing", ""}, {"1", "", `{"allowed":true}`}} {
		s := q.NewSubmission()
		header := nats.Header{"Cordon-Version": {c.version}, "Cordon-Object": {c.object}}
		must(q.js.PublishMsg(t.Context(), &nats.Msg{Subject: "cordon.results." + s.name + ".1", Header: header, Data: []byte(c.body)}))
		got, err := submit(deadline(t), s, "12")
		if check(t, err); got[0].Allowed != (i == 0) || (got[0].Verdict == cordon.Incomplete) != (i > 0) || got[0].ID != "7" {
			t.Errorf("case %d: got %+v", i, got)
		}
	}
}

func TestAFileOverTheLimitIsNotSentInPart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	check(t, os.WriteFile(path, []byte(rows(20)+"CANARY"), 0o600))
	for input, err := range Files([]source.File{source.Named(path)}, cordon.Request{}, 100) {
		check(t, err)
		if r := input.Result; r.Verdict != cordon.Incomplete || !strings.Contains(r.Error, "--max-bytes") || input.Failure != nil {
			t.Errorf("got %+v", input)
		}
	}
}

func TestOpen(t *testing.T) {
	t.Parallel()
	withUser := natstest.Start(t, func(o *server.Options) { o.Username, o.Password = "ann", "sesame" }).URL
	plain := natstest.Start(t, func(o *server.Options) { o.JetStream = false }).URL
	for _, c := range []struct {
		Server
		want string
	}{
		{Server{URL: withUser, Queue: "q", User: "ann", Password: "sesame"}, ""},
		{Server{URL: withUser, Queue: "q", User: "ann", Password: "sesame2"}, "Authorization Violation"},
		{Server{URL: strings.Replace(withUser, "//", "//ann:sesame@", 1), Queue: "q"}, "CORDON_NATS_PASSWORD"},
		{Server{URL: withUser, Queue: "q.>"}, "--queue"},
		{Server{URL: plain, Queue: "q"}, "nats-server -js"},
	} {
		q, err := Open(t.Context(), c.Server, slog.New(slog.DiscardHandler))
		if err == nil {
			q.Close()
		}
		if (err == nil) != (c.want == "") || err != nil && (!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "sesame")) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
