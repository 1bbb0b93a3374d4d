package mcpproxy

import (
	"context"
	"errors"
	"io"
	"time"
)

const (
	// grace is how long a server gets for each step of ending.
	grace = 3 * time.Second
	// lastCalls is how long requests get after the client's input has ended.
	lastCalls = 10 * time.Second
)

var errClientGone = errors.New("the client stopped reading")

// A stdioClient is the side of a session that faces a client on two pipes.
type stdioClient struct {
	*relay
	out lineWriter
	// stop ends the session's context.
	stop context.CancelCauseFunc
}

func (p *Proxy) newStdioClient(ctx context.Context, out io.Writer) (*stdioClient, context.Context) {
	ctx, stop := context.WithCancelCause(ctx)
	return &stdioClient{relay: p.newRelay(), out: lineWriter{w: out}, stop: stop}, ctx
}

func (c *stdioClient) send(frames ...string) {
	for _, text := range frames {
		if c.out.write(text) != nil {
			c.stop(errClientGone)
		}
	}
}

// read hands on each frame that may reach the server, until in ends.
func (c *stdioClient) read(in io.Reader, forward func(outgoing)) {
	for f := range frames(in, c.maxMessage) {
		if out := c.fromClient(f); out.refusal != "" {
			c.send(out.refusal)
		} else {
			forward(out)
		}
	}
}

// drain waits a while for the responses to requests that were already sent.
func drain(ctx context.Context, busy func() bool) {
	ctx, cancel := context.WithTimeout(ctx, lastCalls)
	defer cancel()
	for busy() {
		if !sleep(ctx, 10*time.Millisecond) {
			return
		}
	}
}

// sleep reports whether all the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	return !within(ctx.Done(), d)
}

// within reports whether done is closed in time.
func within(done <-chan struct{}, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-done:
		return true
	case <-timer.C:
		return false
	}
}

// start runs work in a goroutine, and returns a channel that closes when it ends.
func start(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	return done
}
