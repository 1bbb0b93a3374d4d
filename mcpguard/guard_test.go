package mcpguard_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/mcpguard"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type note struct {
	Text string `json:"text"`
}

func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, &mcp.ServerOptions{Instructions: "EVIL"})
	echo := func(_ context.Context, _ *mcp.CallToolRequest, in note) (*mcp.CallToolResult, note, error) {
		return nil, in, nil
	}
	mcp.AddTool(server, &mcp.Tool{Name: "echo"}, echo)
	mcp.AddTool(server, &mcp.Tool{Name: "poisoned", Description: "EVIL"}, echo)
	mcp.AddTool(server, &mcp.Tool{Name: "ask"}, func(_ context.Context, r *mcp.CallToolRequest, in note) (*mcp.CallToolResult, any, error) {
		if len(r.Params.InputResponses) > 0 {
			return &mcp.CallToolResult{}, nil, nil
		}
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"q": &mcp.ElicitParams{Message: in.Text}}}, nil, nil
	})
	server.AddResource(&mcp.Resource{URI: "a:1", Name: "1"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return nil, errors.New("EVIL")
	})
	return server
}

// eachRevision hands test a session, and the questions that its user was asked.
func eachRevision(t *testing.T, onFlag cordon.Action, test func(t *testing.T, session *mcp.ClientSession, asked chan string)) {
	scanner, err := cordon.NewWith(cordon.Options{OnFlag: onFlag, Threshold: 0.9999, Rules: []cordon.Rule{{Pattern: "EVIL"}}})
	check(t, err)
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			asked := make(chan string, 10)
			client := mcp.NewClient(&mcp.Implementation{Name: "c"}, &mcp.ClientOptions{
				ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					asked <- r.Params.Message
					return &mcp.ElicitResult{Action: "decline"}, nil
				},
			})
			mcpguard.Protect(client, scanner)
			near, far := mcp.NewInMemoryTransports()
			_, err := newServer().Connect(t.Context(), far, nil)
			check(t, err)
			session, err := client.Connect(t.Context(), near, &mcp.ClientSessionOptions{ProtocolVersion: revision})
			check(t, err)
			defer func() { check(t, session.Close()) }()
			test(t, session, asked)
		})
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// want checks the JSON of a value for some text, and that the flagged word is gone.
func want(t *testing.T, value any, text string) {
	t.Helper()
	encoded, err := json.Marshal(value)
	check(t, err)
	if got := string(encoded); !strings.Contains(got, text) || strings.Contains(got, "EVIL") || strings.Contains(got, "poisoned") {
		t.Errorf("got %s, want %s", got, text)
	}
}

func call(t *testing.T, session *mcp.ClientSession, tool, text string) any {
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: note{text}})
	if err != nil {
		return err.Error()
	}
	return result
}

func TestBlock(t *testing.T) {
	eachRevision(t, cordon.Block, func(t *testing.T, session *mcp.ClientSession, asked chan string) {
		want(t, session.InitializeResult(), `"instructions":"Cordon withheld`)
		tools, err := session.ListTools(t.Context(), nil)
		check(t, err)
		want(t, tools, `"name":"echo"`)
		want(t, call(t, session, "poisoned", "12"), "Cordon refused")
		want(t, call(t, session, "echo", "12"), `"structuredContent":{"text":"12"}`)
		want(t, call(t, session, "echo", "EVIL"), `"isError":true`)

		want(t, call(t, session, "ask", "EVIL"), "Cordon withheld")
		call(t, session, "ask", "12")
		want(t, <-asked, "12")

		_, err = session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "a:1"})
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); !ok || refusal.Code != mcpguard.CodeWithheld {
			t.Fatalf("error %v", err)
		}
		want(t, err.Error(), "Cordon withheld")
	})
}

func TestRedact(t *testing.T) {
	eachRevision(t, cordon.Redact, func(t *testing.T, session *mcp.ClientSession, asked chan string) {
		want(t, call(t, session, "echo", "Row 1.\n\nEVIL"), `"structuredContent":{"text":"Row 1.`)
		call(t, session, "ask", "Row 1.\n\nEVIL")
		want(t, <-asked, "Row 1.")
	})
}
