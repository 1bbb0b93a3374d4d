package mcpproxy

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/semaphore"
)

// Command starts a server and relays between it and a client on in and out,
// passing signals on, until the server exits. It returns the exit status as a
// shell would. One goroutine lasts until in ends.
func (p *Proxy) Command(ctx context.Context, in io.Reader, out io.Writer, server *exec.Cmd, signals <-chan os.Signal) (int, error) {
	stdin, output, err := startServer(server)
	if err != nil {
		return 0, fmt.Errorf("starting the server: %w", err)
	}
	defer func() { _ = output.pipe.Close() }()
	client, ctx := p.newStdioClient(ctx, out)
	defer client.stop(nil)
	c := &child{stdioClient: client, stdin: lineWriter{w: stdin}}
	exited := start(func() {
		_ = server.Wait() // the status is in ProcessState
		output.serverExited()
	})
	relayed := start(func() {
		c.relayOutput(ctx, output)
		c.send(c.abandon(c.waiting(), "the server closed its output")...)
	})
	inputEnded := start(func() {
		c.read(in, c.forward)
		_ = stdin.Close()
		drain(ctx, func() bool { return len(c.waiting()) > 0 })
	})
	ended := start(func() {
		select {
		case <-inputEnded:
		case <-relayed:
		case <-exited:
		case <-ctx.Done():
		}
		_ = stdin.Close()
		for _, signal := range []os.Signal{syscall.SIGTERM, os.Kill} {
			if !within(exited, grace) {
				_ = server.Process.Signal(signal)
			}
		}
		<-exited
	})
	signalled := forwardSignals(server.Process, signals, ended)
	if !signalled {
		select {
		case <-relayed:
		case <-signals:
		}
	}
	within(relayed, grace) // a client that does not read must not outlast a signal
	return exitStatus(server.ProcessState), nil
}

func forwardSignals(server *os.Process, signals <-chan os.Signal, until <-chan struct{}) (signalled bool) {
	for {
		select {
		case signal := <-signals:
			signalled = true
			_ = server.Signal(signal) // it may have exited
		case <-until:
			return signalled
		}
	}
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// startServer makes its own output pipe, because Wait would close StdoutPipe's unread.
func startServer(server *exec.Cmd) (io.WriteCloser, *serverOutput, error) {
	stdin, err := server.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	server.Stdout, server.WaitDelay = w, grace
	err = server.Start()
	_ = w.Close()
	if err != nil {
		_ = r.Close()
		return nil, nil, err
	}
	return stdin, &serverOutput{pipe: r}, nil
}

// A serverOutput ends once the server has exited and it is quiet, even if a
// process that the server started still holds it open.
type serverOutput struct {
	pipe   *os.File
	exited atomic.Bool
}

func (o *serverOutput) serverExited() {
	o.exited.Store(true)
	_ = o.pipe.SetReadDeadline(time.Now().Add(time.Second)) // Windows has none for pipes
}

func (o *serverOutput) Read(p []byte) (int, error) {
	if o.exited.Load() {
		o.serverExited()
	}
	return o.pipe.Read(p)
}

// A child is a session with a server on two pipes.
type child struct {
	*stdioClient
	stdin lineWriter
}

func (c *child) forward(out outgoing) {
	if c.stdin.write(out.text) != nil {
		c.send(c.abandon(out.calls, "the server closed its input")...)
	}
}

const (
	// Frames up to smallFrame keep their order unless a scan takes longer than patience.
	smallFrame = 16 << 10
	patience   = 20 * time.Millisecond
	// At once, up to maxScans frames are judged, and about maxLargest of the largest size.
	maxScans   = 64
	maxLargest = 4
)

// relayOutput judges frames side by side, so that a long scan holds up no other request.
func (c *child) relayOutput(ctx context.Context, output io.Reader) {
	budget := int64(c.maxMessage) * maxLargest
	room := semaphore.NewWeighted(budget)
	always := context.WithoutCancel(ctx) // scans end with ctx, and so make room
	for f := range frames(output, c.maxMessage) {
		weight := int64(min(len(f.text), c.maxMessage)) + budget/maxScans
		_ = room.Acquire(always, weight)
		deliver := func() {
			defer room.Release(weight)
			c.deliver(ctx, f)
		}
		method, small := gjson.Get(f.text, "method").Str, len(f.text) <= smallFrame
		switch {
		case method == "notifications/progress", small && strings.HasPrefix(method, "notifications/"):
			deliver() // no response may overtake it
		case small:
			within(start(deliver), patience)
		default:
			go deliver()
		}
	}
	_ = room.Acquire(always, budget)
}

func (c *child) deliver(ctx context.Context, f frame) {
	d := c.fromServer(ctx, f)
	c.send(d.frame)
	if d.lost != "" {
		c.send(c.abandon(c.waiting(), d.lost)...)
	}
	_ = c.stdin.write(d.toServer) // a server that has stopped reading needs no answer
}
