package worker

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Messages outlive the release that wrote them: every later one must open each earlier version.
const (
	versionHeader = "Cordon-Version"
	version       = "1"
	// objectHeader names the object that holds the body, if the message does not.
	objectHeader = "Cordon-Object"
)

const (
	maxInline    = 128 << 10
	headerRoom   = 1 << 10
	transferTime = 2 * time.Minute
)

// send stores body under key, which is SUBMISSION.NUMBER, unless a message is there already.
func (q *Queue) send(ctx context.Context, to mailbox, key string, body []byte) error {
	message := &nats.Msg{Subject: to.prefix + key, Header: nats.Header{versionHeader: {version}}, Data: body}
	if room := min(maxInline, q.js.Conn().MaxPayload()-headerRoom); int64(len(body)) > room {
		// The name is new each time, so that a second sender cannot replace the first one's body.
		object := jetstream.ObjectMeta{Name: key + "." + rand.Text(), Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(max(room, 1))}}
		message.Data = nil
		message.Header.Set(objectHeader, object.Name)
		if err := q.retry(ctx, func() error {
			ctx, cancel := context.WithTimeout(ctx, transferTime)
			defer cancel()
			_, err := q.objects.Put(ctx, object, bytes.NewReader(body))
			return err
		}); err != nil {
			return err
		}
	}
	return q.retry(ctx, func() error {
		// The server holds this against the stream itself. A message id would be forgotten after the duplicate window.
		_, err := q.js.PublishMsg(ctx, message, jetstream.WithExpectLastSequencePerSubject(0))
		if !errors.Is(err, jetstream.ErrKeyExists) {
			return err
		}
		// The message that is there may be this one, if only the server's answer was lost.
		stored, err := to.GetLastMsgForSubject(ctx, message.Subject)
		if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && stored.Header.Get(objectHeader) != message.Header.Get(objectHeader) {
			q.discard(ctx, message.Header.Get(objectHeader))
			return nil
		}
		return err
	})
}

// A formError is a fault in a message itself, which reading it again does not mend.
type formError struct{ error }

// read passes a message's body to use. An object's digest is checked at its end.
func (q *Queue) read(ctx context.Context, message jetstream.Msg, use func(body io.Reader) error) error {
	if got := message.Headers().Get(versionHeader); got != version {
		return formError{fmt.Errorf("the message has %s %.16q, and this release reads %s", versionHeader, got, version)}
	}
	name := message.Headers().Get(objectHeader)
	if name == "" {
		return use(bytes.NewReader(message.Data()))
	}
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	object, err := q.objects.Get(ctx, name)
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return formError{errors.New("the message's object is gone")}
	} else if err != nil {
		return err
	}
	defer func() { _ = object.Close() }()
	return use(object)
}

// discard removes an object, if one is named. What it cannot remove expires.
func (q *Queue) discard(ctx context.Context, name string) {
	if name == "" {
		return
	}
	if err := q.retry(ctx, func() error {
		if err := q.objects.Delete(ctx, name); !errors.Is(err, jetstream.ErrObjectNotFound) {
			return err
		}
		return nil
	}); err != nil {
		q.log.Warn("an object is left to expire", "object", name, "error", err)
	}
}
