// Package mcpjudge decides what an MCP client gets in place of each message from a server.
package mcpjudge

import (
	"context"
	"log/slog"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/mcpwire"
	"github.com/cordon/cordon/internal/recent"
)

// These bound the tools, and the tasks, that a server can make a Judge keep.
const (
	remembered      = 10_000
	rememberedBytes = 64 << 20
)

// A Judge judges the messages of one server. It is safe for concurrent use.
type Judge struct {
	scanner *cordon.Scanner
	log     *slog.Logger
	tools   *recent.Cache[tool]
	tasks   *recent.Cache[string] // the tool that started each task
}

// New returns a Judge that logs what it withholds, without the text.
func New(scanner *cordon.Scanner, log *slog.Logger) *Judge {
	return &Judge{
		scanner: scanner, log: log,
		tools: recent.New(remembered, rememberedBytes, func(t tool) int { return len(t.inputSchema) + len(t.outputSchema) }),
		tasks: recent.New(remembered, rememberedBytes, func(tool string) int { return len(tool) }),
	}
}

// instructing holds the methods whose text is meant to instruct. All other text is data.
var instructing = map[string]bool{
	"initialize": true, "server/discover": true,
	"tools/list": true, "prompts/list": true, "prompts/get": true, "resources/templates/list": true,
	"sampling/createMessage": true, "elicitation/create": true,
}

func scanRequest(method, tool string) cordon.Request {
	if instructing[method] {
		return cordon.Request{Tool: tool, As: cordon.Instructions}
	}
	return cordon.Request{Tool: tool}
}

// A Call is what a Judge must know of a client's request. The zero Call stands for none.
type Call struct {
	// ID is JSON, as the client spelled it.
	ID string
	// Revision is set for the revisions that name themselves in every request.
	Revision string

	method, tool, task string
	toolResult         bool // whether the client expects a tool's result
}

// Call notes a client's request. If it must not reach the server, refusal is the response to it.
func (j *Judge) Call(request mcpwire.Message) (call Call, refusal string) {
	// Clones, so that a waiting call does not keep its arguments in memory.
	call = Call{ID: strings.Clone(request.ID.Raw), Revision: strings.Clone(request.Revision()), method: strings.Clone(request.Method)}
	switch {
	case call.method == "tools/call":
		call.tool = strings.Clone(mcpwire.Member(request.Params, "name").Str)
		call.toolResult = !mcpwire.Member(request.Params, "task").IsObject()
		if known := j.listed(call.tool); known.notice != "" {
			return call, call.refusal(known.notice)
		}
	case strings.HasPrefix(call.method, "tasks/"):
		call.task = mcpwire.Member(request.Params, "taskId").Str
		call.tool = j.taskTool(request)
		call.toolResult = call.method == "tasks/result"
	}
	return call, ""
}

// taskTool returns the tool that started the task which a request names, or "".
func (j *Judge) taskTool(request mcpwire.Message) string {
	tool, _ := j.tasks.Get(recent.KeyOf(mcpwire.Member(request.Params, "taskId").Str))
	return tool
}

// refusal has no structuredContent, which some clients validate even in an error.
func (c Call) refusal(notice string) string {
	if !c.toolResult {
		return mcpwire.Failure(c.ID, mcpwire.CodeWithheld, notice)
	}
	return mcpwire.Response(c.ID, "result", c.textResult(notice, true))
}

func (c Call) textResult(text string, isError bool) string {
	result := "{"
	if c.Revision != "" {
		result += `"resultType":"complete",`
	}
	if c.task != "" {
		result += `"_meta":{"io.modelcontextprotocol/related-task":{"taskId":` + mcpwire.Quote(c.task) + `}},`
	}
	if isError {
		result += `"isError":true,`
	}
	return result + `"content":[` + textBlock(text) + `]}`
}

func textBlock(text string) string { return `{"type":"text","text":` + mcpwire.Quote(text) + `}` }

// Response returns what the client gets for the response to a call: response.Raw if it is clean.
func (j *Judge) Response(ctx context.Context, call Call, response mcpwire.Message) string {
	payload, judge := response.Result, j.result
	if response.Error.IsObject() {
		payload, judge, call.toolResult = response.Error, j.failure, false
	}
	judged, err := judge(ctx, call, payload.Raw)
	if err == nil && response.Extended {
		envelope := mcpwire.Apply(response.Raw, mcpwire.Edit{Old: payload, New: "null"})
		err = j.unchanged(ctx, envelope, cordon.Request{Tool: call.tool})
	}
	switch {
	case err != nil:
		j.log.Warn("withheld a response", "method", call.method, "notice", err)
		return call.refusal(err.Error())
	case judged == payload.Raw:
		return response.Raw
	}
	return mcpwire.Apply(response.Raw, mcpwire.Edit{Old: payload, New: judged})
}

func (j *Judge) failure(ctx context.Context, call Call, failure string) (string, error) {
	return j.inspection(cordon.Request{Tool: call.tool}).json(ctx, failure)
}

func (j *Judge) result(ctx context.Context, call Call, result string) (string, error) {
	switch call.method {
	case "initialize", "server/discover":
		return j.greeting(ctx, result)
	case "tools/list":
		return j.toolList(ctx, result)
	case "prompts/list":
		return j.list(ctx, call, result, "prompts")
	case "resources/list":
		return j.list(ctx, call, result, "resources")
	case "resources/templates/list":
		return j.list(ctx, call, result, "resourceTemplates")
	case "tools/call", "tasks/result", "tasks/get":
		return j.toolResult(ctx, call, result)
	}
	return j.inspection(scanRequest(call.method, call.tool)).json(ctx, result)
}

// greeting keeps a server usable when only its instructions are withheld.
func (j *Judge) greeting(ctx context.Context, result string) (string, error) {
	in := j.inspection(cordon.Request{As: cordon.Instructions})
	judged, refusal := in.json(ctx, result)
	instructions := mcpwire.Member(gjson.Parse(result), "instructions")
	if refusal == nil || !instructions.Exists() {
		return judged, refusal
	}
	if err := j.unchanged(ctx, mcpwire.Apply(result, mcpwire.Edit{Old: instructions, New: `""`}), in.request); err != nil {
		return "", err
	}
	j.log.Warn("withheld the server's instructions", "notice", refusal)
	return mcpwire.Apply(result, mcpwire.Edit{Old: instructions, New: mcpwire.Quote(refusal.Error())}), nil
}

// Request returns what the client gets for a server's request or notification.
// An error means nothing, and its text is the notice.
func (j *Judge) Request(ctx context.Context, request mcpwire.Message) (string, error) {
	tool := j.taskTool(request)
	judged, err := j.inspection(scanRequest(request.Method, tool)).json(ctx, request.Raw)
	if err == nil && judged != request.Raw {
		after, parseErr := mcpwire.Parse(judged)
		if parseErr != nil || after[0].Method != request.Method || after[0].ID.Raw != request.ID.Raw {
			err = errUnfit
		}
	}
	if err == nil {
		err = j.checkTaskOutput(tool, request.Params, mcpwire.Member(gjson.Parse(judged), "params"))
	}
	if err != nil {
		j.log.Warn("withheld a request or notification", "notice", err)
		return "", err
	}
	return judged, nil
}

// Text returns what the client gets for text that is not a message, such as an HTTP error's body.
func (j *Judge) Text(ctx context.Context, text string) (string, error) {
	judged, err := j.inspection(cordon.Request{}).text(ctx, text)
	if err != nil {
		j.log.Warn("withheld text from the server", "notice", err)
	}
	return judged, err
}

// unchanged judges JSON that is of no use once changed.
func (j *Judge) unchanged(ctx context.Context, value string, request cordon.Request) error {
	judged, err := j.inspection(request).json(ctx, value)
	if err == nil && judged != value {
		return errUnfit
	}
	return err
}

// A notice is an error that is written for the agent. It repeats nothing of the message.
type notice string

func (n notice) Error() string { return string(n) }

const (
	errUnfit  notice = "Cordon withheld this result because it may contain a prompt injection, in a place that cannot be changed."
	errSchema notice = "Cordon withheld this result because it may contain a prompt injection, and changing it would break the tool's output schema."
	errBase64 notice = "Cordon withheld this result because its media is not valid base64."
)
