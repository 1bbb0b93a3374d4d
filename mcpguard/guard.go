// Package mcpguard scans what MCP servers say to a client of the official Go
// SDK, and acts on it as the cordon mcp proxy does.
package mcpguard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/mcpjudge"
	"github.com/cordon/cordon/internal/mcpwire"
)

// CodeWithheld is the code of the [jsonrpc.Error] that takes the place of
// anything withheld but a tool's result, which becomes one with IsError set.
const CodeWithheld = mcpwire.CodeWithheld

// Protect adds middleware that scans results, errors, and the server's own
// requests and notifications. Call it before the client connects.
func Protect(client *mcp.Client, scanner *cordon.Scanner) {
	g := &guard{scanner: scanner}
	client.AddSendingMiddleware(g.sending)
	client.AddReceivingMiddleware(g.receiving)
}

type guard struct {
	scanner *cordon.Scanner
	judges  sync.Map // by open session, since servers may use the same tool names
}

func (g *guard) judge(request mcp.Request) *mcpjudge.Judge {
	session := request.GetSession().(*mcp.ClientSession)
	judge, known := g.judges.Load(session)
	if !known {
		judge, known = g.judges.LoadOrStore(session, mcpjudge.New(g.scanner, slog.New(slog.DiscardHandler)))
	}
	if !known {
		go func() {
			_ = session.Wait()
			g.judges.Delete(session)
		}()
	}
	return judge.(*mcpjudge.Judge)
}

func (g *guard) sending(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		sent, err := message(map[string]any{"id": 0, "method": method, "params": request.GetParams()})
		if err != nil {
			return nil, err
		}
		judge := g.judge(request)
		call, refusal := judge.Call(sent)
		if refusal != "" {
			return decodeResponse(refusal, new(mcp.CallToolResult))
		}
		result, err := next(ctx, method, request)
		switch {
		case err != nil:
			return nil, judgeError(ctx, judge, call, err)
		case result == nil: // a notification
			return nil, nil
		}
		response, err := message(map[string]any{"id": 0, "result": result})
		if err != nil {
			return nil, err
		}
		if judged := judge.Response(ctx, call, response); judged != response.Raw {
			return decodeResponse(judged, reflect.New(reflect.TypeOf(result).Elem()).Interface().(mcp.Result))
		}
		return result, nil
	}
}

// judgeError scans a transport's errors too, because they can quote the server.
func judgeError(ctx context.Context, judge *mcpjudge.Judge, call mcpjudge.Call, failure error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	wire := jsonrpc.Error{Code: mcpwire.CodeInternal, Message: failure.Error()}
	if original, ok := errors.AsType[*jsonrpc.Error](failure); ok {
		wire.Code, wire.Data = original.Code, original.Data
	}
	response, err := message(map[string]any{"id": 0, "error": wire})
	if err != nil {
		return err
	}
	if judged := judge.Response(ctx, call, response); judged != response.Raw {
		_, failure = decodeResponse(judged, nil)
	}
	return failure
}

func (g *guard) receiving(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		params := request.GetParams()
		received, err := message(map[string]any{"method": method, "params": params})
		if err != nil {
			return nil, err
		}
		judged, err := g.judge(request).Request(ctx, received)
		if err != nil {
			return nil, &jsonrpc.Error{Code: CodeWithheld, Message: err.Error()}
		}
		if judged != received.Raw && received.Params.IsObject() {
			reflect.ValueOf(params).Elem().SetZero()
			if json.Unmarshal([]byte(judged), &struct{ Params any }{params}) != nil {
				return nil, errUndecodable
			}
		}
		return next(ctx, method, request)
	}
}

var errUndecodable = &jsonrpc.Error{Code: CodeWithheld, Message: "Cordon withheld this message because it was not valid once changed."}

// message returns the SDK's values as they were on the wire, less what the SDK dropped.
func message(members map[string]any) (mcpwire.Message, error) {
	members["jsonrpc"] = "2.0"
	encoded, err := json.Marshal(members)
	if err != nil {
		return mcpwire.Message{}, fmt.Errorf("mcpguard: %w", err)
	}
	messages, err := mcpwire.Parse(string(encoded))
	if err != nil {
		return mcpwire.Message{}, fmt.Errorf("mcpguard: refused a message: %w", err)
	}
	return messages[0], nil
}

func decodeResponse(response string, into mcp.Result) (mcp.Result, error) {
	decoded := struct {
		Result any
		Error  *jsonrpc.Error
	}{Result: into}
	switch {
	case json.Unmarshal([]byte(response), &decoded) != nil:
		return nil, errUndecodable
	case decoded.Error != nil:
		return nil, decoded.Error
	}
	return into, nil
}
