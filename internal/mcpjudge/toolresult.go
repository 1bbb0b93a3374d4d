package mcpjudge

import (
	"cmp"
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/mcpwire"
	"github.com/cordon/cordon/internal/recent"
)

// toolResult judges what a tool returned, or the task that stands for it.
func (j *Judge) toolResult(ctx context.Context, call Call, result string) (string, error) {
	before := gjson.Parse(result)
	in := j.inspection(cordon.Request{Tool: call.tool})
	judged, err := in.json(ctx, result)
	if in.unfitted != "" && call.toolResult && mcpwire.Member(before, "content").IsArray() && len(findParts(before, "", 0)) == 0 {
		judged, err = call.textResult(in.unfitted, mcpwire.Member(before, "isError").Bool()), nil
	}
	if err != nil {
		return "", err
	}
	after := gjson.Parse(judged)
	if err := cmp.Or(j.checkOutput(call.tool, before, after), j.checkTaskOutput(call.tool, before, after)); err != nil {
		return "", err
	}
	task := cmp.Or(mcpwire.Member(after, "task", "taskId").Str, mcpwire.Member(after, "taskId").Str)
	if task != "" && call.method == "tools/call" {
		j.tasks.Add(recent.KeyOf(task), call.tool)
	}
	return withNotices(after, in.notices), nil
}

// withNotices tells the agent of media that was let through unread.
func withNotices(result gjson.Result, notices []string) string {
	if len(notices) == 0 {
		return result.Raw
	}
	content := mcpwire.Member(result, "content")
	if !content.IsArray() {
		content = mcpwire.Member(result, "result", "content")
	}
	if !content.IsArray() || !content.Get("0").Exists() {
		return result.Raw
	}
	longer := strings.TrimSuffix(content.Raw, "]") + "," + textBlock(strings.Join(notices, " ")) + "]"
	return mcpwire.Apply(result.Raw, mcpwire.Edit{Old: content, New: longer})
}

// checkOutput refuses a result that the policy changed against the tool's output schema.
func (j *Judge) checkOutput(tool string, before, after gjson.Result) error {
	if before.Raw == after.Raw {
		return nil
	}
	known := j.listed(tool)
	structured := mcpwire.Member(after, "structuredContent").Raw
	if known.outputSchema == "" || structured == mcpwire.Member(before, "structuredContent").Raw || conforms(structured, known.outputSchema) {
		return nil
	}
	return errSchema
}

func (j *Judge) checkTaskOutput(tool string, before, after gjson.Result) error {
	return j.checkOutput(tool, mcpwire.Member(before, "result"), mcpwire.Member(after, "result"))
}
