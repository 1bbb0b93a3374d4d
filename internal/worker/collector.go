package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon"
)

// reminder is how long a result may take before the user hears why nothing moves.
const reminder = 30 * time.Second

// A collector takes a submission's results as they come, and gives them out as they are asked for.
type collector struct {
	queue   *Queue
	arrived chan jetstream.Msg
	early   map[string]jetstream.Msg // by subject
}

// collect listens until ctx ends. An ordered consumer resumes where it was after a restart.
func (s *Submission) collect(ctx context.Context, fail func(error)) (*collector, error) {
	c := &collector{s.queue, make(chan jetstream.Msg, maxAhead), map[string]jetstream.Msg{}}
	filter := []string{s.queue.results.prefix + s.name + ".*"}
	consumer, err := s.queue.results.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{FilterSubjects: filter})
	if err != nil {
		return nil, err
	}
	listening, err := consumer.Consume(func(message jetstream.Msg) {
		select {
		case c.arrived <- message:
		case <-ctx.Done():
		}
	}, jetstream.ConsumeErrHandler(func(jetstream.ConsumeContext, error) {
		if conn := s.queue.js.Conn(); conn.IsClosed() {
			fail(errors.Join(errors.New("the connection to NATS is closed"), conn.LastError()))
		}
	}))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, listening.Stop)
	return c, nil
}

func (c *collector) await(ctx context.Context, job sent) (cordon.Result, error) {
	subject, slow := c.queue.results.prefix+job.key, time.Tick(reminder)
	for c.early[subject] == nil {
		select {
		case message := <-c.arrived:
			c.early[message.Subject()] = message
		case <-slow:
			c.queue.log.Warn("waiting for a result; is a cordon worker running?", "queue", c.queue.name, "job", job.key)
		case <-ctx.Done():
			return cordon.Result{}, context.Cause(ctx)
		}
	}
	message := c.early[subject]
	delete(c.early, subject)
	result, err := c.open(ctx, message)
	result.ID = job.request.ID // a path need not be UTF-8, as JSON must
	if result.Error != "" && job.line > 0 {
		result.Error = fmt.Sprintf("line %d: %s", job.line, result.Error)
	}
	return result, err
}

func (c *collector) open(ctx context.Context, message jetstream.Msg) (result cordon.Result, err error) {
	err = c.queue.retry(ctx, func() error {
		err := c.queue.read(ctx, message, func(body io.Reader) error {
			data, err := io.ReadAll(body)
			if err == nil && (json.Unmarshal(data, &result) != nil || result.Verdict == "") {
				return formError{errors.New("the worker's answer is not a result")}
			}
			return err
		})
		if _, ok := errors.AsType[formError](err); ok {
			result, err = cordon.Failed(err), nil
		}
		return err
	})
	if err == nil {
		c.queue.discard(ctx, message.Headers().Get(objectHeader))
	}
	return result, err
}
