// Package worker spreads scans over machines through NATS JetStream.
// docs/worker.md gives the form of its messages.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// retention is how long results and objects stay if nobody removes them.
	retention = 7 * 24 * time.Hour
	// patience is how long a step is retried, such as while the server restarts.
	patience   = 5 * time.Minute
	retryPause = 500 * time.Millisecond
)

// A Server says where a queue is.
type Server struct {
	// URL may list several servers, with commas. It holds no credentials.
	URL string
	// Queue begins the names of the streams and subjects.
	Queue                 string
	User, Password, Token string
	CredentialsFile       string
	CAFile                string
}

// A Queue is a connection to a stream of jobs, one of results, and an object store for both.
type Queue struct {
	name          string
	log           *slog.Logger
	js            jetstream.JetStream
	jobs, results mailbox
	objects       jetstream.ObjectStore
}

// A mailbox is a stream with one message at most on each subject.
type mailbox struct {
	jetstream.Stream
	prefix string
}

// Open connects, and creates what the queue lacks. What exists keeps its settings.
func Open(ctx context.Context, server Server, log *slog.Logger) (*Queue, error) {
	if valid, _ := regexp.MatchString(`^[\w-]{1,64}$`, server.Queue); !valid {
		return nil, errors.New("--queue takes up to 64 letters, digits, - and _")
	}
	conn, err := server.connect(log)
	if err != nil {
		return nil, err
	}
	q := &Queue{name: server.Queue, log: log}
	if err := q.create(ctx, conn); err != nil {
		conn.Close()
		if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) {
			return nil, errors.New("the server has no JetStream; start it as nats-server -js")
		}
		return nil, fmt.Errorf("queue %s: %w", q.name, err)
	}
	return q, nil
}

// Close ends the connection.
func (q *Queue) Close() { q.js.Conn().Close() }

func (s Server) connect(log *slog.Logger) (*nats.Conn, error) {
	if strings.Contains(s.URL, "@") {
		return nil, errors.New("--nats takes no credentials, which others could read; set CORDON_NATS_TOKEN, or CORDON_NATS_USER and CORDON_NATS_PASSWORD")
	}
	options := []nats.Option{
		nats.Name("cordon"), nats.UserInfo(s.User, s.Password), nats.Token(s.Token),
		nats.MaxReconnects(-1), nats.ReconnectWait(retryPause), nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("lost the server; reconnecting", "error", err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS reports a fault", "error", err) }),
	}
	if s.CredentialsFile != "" {
		options = append(options, nats.UserCredentials(s.CredentialsFile))
	}
	if s.CAFile != "" {
		options = append(options, nats.RootCAs(s.CAFile))
	}
	conn, err := nats.Connect(s.URL, options...)
	switch {
	case errors.Is(err, nats.ErrNoServers):
		return nil, fmt.Errorf("no NATS server at %s; start nats-server -js, or give --nats", s.URL)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", s.URL, err)
	}
	return conn, nil
}

func (q *Queue) create(ctx context.Context, conn *nats.Conn) (err error) {
	if q.js, err = jetstream.New(conn); err != nil {
		return err
	}
	if q.jobs, err = q.mailbox(ctx, "jobs", jetstream.StreamConfig{Retention: jetstream.WorkQueuePolicy}); err != nil {
		return err
	}
	if q.results, err = q.mailbox(ctx, "results", jetstream.StreamConfig{MaxAge: retention}); err != nil {
		return err
	}
	bucket := q.name + "-objects"
	if q.objects, err = q.js.ObjectStore(ctx, bucket); errors.Is(err, jetstream.ErrBucketNotFound) {
		q.objects, err = q.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: bucket, TTL: retention})
	}
	return err
}

func (q *Queue) mailbox(ctx context.Context, kind string, config jetstream.StreamConfig) (mailbox, error) {
	prefix := q.name + "." + kind + "."
	config.Name, config.Subjects, config.Discard = q.name+"-"+kind, []string{prefix + "*.*"}, jetstream.DiscardNew
	stream, err := q.js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = q.js.CreateStream(ctx, config)
	}
	return mailbox{stream, prefix}, err
}

// retry repeats a step that is safe to repeat, and logs its first failure.
func (q *Queue) retry(ctx context.Context, step func() error) error {
	started := time.Now()
	for first := true; ; first = false {
		err := step()
		if err == nil || ctx.Err() != nil || q.js.Conn().IsClosed() || time.Since(started) > patience {
			return err
		}
		if first {
			q.log.Warn("trying again", "error", err)
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return err
		}
	}
}
