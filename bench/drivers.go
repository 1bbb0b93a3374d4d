package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"time"

	"github.com/cordon/cordon"
)

// A driver passes inputs through one interface. Its times leave out the making of the request.
type driver struct {
	scan func(input string) (time.Duration, error)
	// pid and close are set if a process keeps running.
	pid   int
	close func()
}

func (d driver) stop() {
	if d.close != nil {
		d.close()
	}
}

type starter = func(context.Context, *bench) (driver, error)

var drivers = map[string]starter{
	"library": driveLibrary,
	"scan":    driveCommand("scan", "--json"),
	"batch":   driveBatch,
	"clean":   driveCommand("clean"),
	"hook":    driveHook,
	"mcp":     driveProxy,
	"http":    driveService,
}

// errIncomplete keeps a quick refusal from passing for a quick scan.
var errIncomplete = errors.New("the scan was incomplete")

var incompleteReply = regexp.MustCompile(`"verdict":\s*"incomplete"|Cordon withheld [^"]*(not scanned in full|could not be scanned)`)

func wholeScan(reply []byte) error {
	if incompleteReply.Match(reply[:min(len(reply), 1<<10)]) {
		return errIncomplete
	}
	return nil
}

func driveLibrary(ctx context.Context, b *bench) (driver, error) {
	return driver{scan: func(input string) (took time.Duration, err error) {
		var result cordon.Result
		took = timed(func() { result, err = b.scanner.Scan(ctx, input) })
		if err == nil && result.Verdict == cordon.Incomplete {
			err = errIncomplete
		}
		return took, err
	}}, nil
}

func driveCommand(args ...string) starter {
	return func(ctx context.Context, b *bench) (driver, error) {
		return driver{scan: func(input string) (time.Duration, error) { return b.timeOnFile(ctx, input, args...) }}, nil
	}
}

func (b *bench) timeOnFile(ctx context.Context, input string, args ...string) (time.Duration, error) {
	path, err := b.inputFile(input)
	if err != nil {
		return 0, err
	}
	return b.timeProcess(ctx, nil, append(args, path)...)
}

// timeProcess runs cordon from start to exit.
func (b *bench) timeProcess(ctx context.Context, stdin []byte, args ...string) (took time.Duration, err error) {
	const flagged, incomplete = 1, 3
	command := exec.CommandContext(ctx, b.Cordon, args...)
	command.Stdin = bytes.NewReader(stdin)
	var reply []byte
	took = timed(func() { reply, err = command.Output() })
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil, exited && exit.ExitCode() == flagged:
		return took, wholeScan(reply)
	case exited && exit.ExitCode() == incomplete:
		return took, errIncomplete
	case exited:
		return took, fmt.Errorf("%s: %w: %s", command, err, exit.Stderr)
	}
	return took, err
}

func driveHook(ctx context.Context, b *bench) (driver, error) {
	return driver{scan: func(input string) (time.Duration, error) {
		return b.timeProcess(ctx, jsonLine(object{
			"hook_event_name": "PostToolUse", "session_id": "bench", "cwd": b.scratch,
			"tool_name": "Bash", "tool_input": object{"command": "cat input"},
			"tool_response": object{"stdout": input, "stderr": "", "interrupted": false, "isImage": false},
		}), "hook", "claude-code")
	}}, nil
}

// timeReply times one exchange with a process that keeps running.
func timeReply(ask func([]byte) ([]byte, error), request []byte) (took time.Duration, err error) {
	var reply []byte
	if took = timed(func() { reply, err = ask(request) }); err != nil {
		return took, err
	}
	return took, wholeScan(reply)
}

func driveBatch(ctx context.Context, b *bench) (driver, error) {
	running, err := startProcess(ctx, b.Cordon, "scan", "--batch")
	if err != nil {
		return driver{}, err
	}
	return driver{pid: running.command.Process.Pid, close: running.stop, scan: func(input string) (time.Duration, error) {
		return timeReply(running.ask, jsonLine(object{"text": input}))
	}}, nil
}

func driveService(ctx context.Context, b *bench) (driver, error) {
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return driver{}, err
	}
	address := free.Addr().String()
	if err := free.Close(); err != nil {
		return driver{}, err
	}
	service := exec.CommandContext(ctx, b.Cordon, "serve", "--listen", address)
	if err := service.Start(); err != nil {
		return driver{}, err
	}
	d := driver{pid: service.Process.Pid, close: func() { _, _ = service.Process.Kill(), service.Wait() }}
	post := func(body []byte) ([]byte, error) {
		return fetch(ctx, http.MethodPost, "http://"+address+"/v1/scan", body)
	}
	d.scan = func(input string) (time.Duration, error) { return timeReply(post, jsonLine(object{"text": input})) }
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err = fetch(ctx, http.MethodGet, "http://"+address+"/readyz", nil); err == nil {
			return d, nil
		}
	}
	d.stop()
	return driver{}, fmt.Errorf("%s did not become ready: %w", service, err)
}

func fetch(ctx context.Context, method, url string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
