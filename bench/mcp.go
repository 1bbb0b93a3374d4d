package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

const mcpRevision = "2025-11-25"

// fileServerCommand is an MCP server whose one tool answers with a result that
// lies ready in a file, so that it adds as little as it can to the proxy's time.
type fileServerCommand struct{}

func (fileServerCommand) Run() error {
	for requests := json.NewDecoder(os.Stdin); ; {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ Arguments struct{ Path string } }
		}
		err := requests.Decode(&request)
		result := []byte("{}")
		switch request.Method {
		case "initialize":
			result = jsonLine(object{"protocolVersion": mcpRevision, "capabilities": object{"tools": object{}}, "serverInfo": object{"name": "files", "version": "1"}})
		case "tools/list":
			result = jsonLine(object{"tools": []object{{"name": "read", "inputSchema": object{"type": "object"}}}})
		case "tools/call":
			result, err = os.ReadFile(request.Params.Arguments.Path)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if request.ID != nil {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", request.ID, bytes.TrimSpace(result))
		}
	}
}

func driveProxy(ctx context.Context, b *bench) (driver, error) {
	return driveFileServer(ctx, b, b.Cordon, "mcp", "--")
}

// driveFileServer calls the file server, behind a proxy if a command line for one is given.
func driveFileServer(ctx context.Context, b *bench, proxy ...string) (driver, error) {
	self, err := os.Executable()
	if err != nil {
		return driver{}, err
	}
	command := append(proxy, self, "file-server")
	running, err := startProcess(ctx, command[0], command[1:]...)
	if err != nil {
		return driver{}, err
	}
	id := 0
	request := func(method string, params object) []byte {
		id++
		return jsonLine(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
	}
	call := func(line []byte) ([]byte, error) {
		reply, err := running.ask(line)
		if start := reply[:min(len(reply), 100)]; err == nil && !bytes.Contains(start, []byte(`"result"`)) {
			err = fmt.Errorf("MCP: no result in %q", start)
		}
		return reply, err
	}
	_, err = call(request("initialize", object{"protocolVersion": mcpRevision, "capabilities": object{}, "clientInfo": object{"name": "bench", "version": "1"}}))
	if err == nil {
		_, err = call(append(jsonLine(object{"jsonrpc": "2.0", "method": "notifications/initialized"}), request("tools/list", object{})...))
	}
	if err != nil {
		running.stop()
		return driver{}, err
	}
	return driver{pid: running.command.Process.Pid, close: running.stop, scan: func(input string) (time.Duration, error) {
		path, err := b.inputFile(string(jsonLine(object{"content": []object{{"type": "text", "text": input}}})))
		if err != nil {
			return 0, err
		}
		return timeReply(call, request("tools/call", object{"name": "read", "arguments": object{"path": path}}))
	}}, nil
}
