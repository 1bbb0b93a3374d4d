package mcpjudge

import (
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/mcpwire"
	"github.com/cordon/cordon/internal/recent"
)

// A tool is what the latest listing said of one.
type tool struct {
	inputSchema, outputSchema string
	// notice is set if the tool was dropped.
	notice string
}

func (j *Judge) listed(name string) tool {
	known, _ := j.tools.Get(recent.KeyOf(name))
	return known
}

// InputSchema returns a listed tool's input schema, or nothing.
func (j *Judge) InputSchema(name string) string { return j.listed(name).inputSchema }

// list drops the entries that keep a list from being allowed.
func (j *Judge) list(ctx context.Context, call Call, result, key string) (string, error) {
	in := j.inspection(scanRequest(call.method, ""))
	judged, err := in.json(ctx, result)
	entries := mcpwire.Member(gjson.Parse(result), key)
	if err == nil || !entries.IsArray() {
		return judged, err
	}
	var kept []string
	for position, entry := range entries.ForEach {
		if _, err := in.json(ctx, entry.Raw); err == nil {
			kept = append(kept, entry.Raw)
		} else if ctx.Err() != nil {
			return "", err
		} else {
			j.log.Warn("dropped an entry", "method", call.method, "index", position.Int(), "notice", err)
		}
	}
	return in.json(ctx, withEntries(result, entries, kept))
}

func withEntries(result string, list gjson.Result, entries []string) string {
	return mcpwire.Apply(result, mcpwire.Edit{Old: list, New: "[" + strings.Join(entries, ",") + "]"})
}

// toolList judges each tool by itself, under the settings for its name.
func (j *Judge) toolList(ctx context.Context, result string) (string, error) {
	request := cordon.Request{As: cordon.Instructions}
	entries := mcpwire.Member(gjson.Parse(result), "tools")
	if !entries.IsArray() {
		return j.inspection(request).json(ctx, result)
	}
	if err := j.unchanged(ctx, withEntries(result, entries, nil), request); err != nil {
		return "", err
	}
	var allowed []string
	listed, changed := map[string]tool{}, false
	for position, entry := range entries.ForEach {
		name := toolName(entry.Raw)
		judged, err := j.definition(ctx, name, entry.Raw)
		changed = changed || judged != entry.Raw
		switch {
		case err != nil && ctx.Err() != nil:
			return "", err
		case err != nil:
			j.log.Warn("dropped a tool", "index", position.Int(), "notice", err)
			listed[name] = tool{notice: "Cordon refused this call because of the tool's definition. " + err.Error()}
		case listed[name].notice == "":
			schema := func(key string) string { return strings.Clone(mcpwire.Member(entry, key).Raw) }
			listed[name] = tool{inputSchema: schema("inputSchema"), outputSchema: schema("outputSchema")}
			allowed = append(allowed, judged)
		}
	}
	for name, known := range listed {
		j.tools.Add(recent.KeyOf(name), known)
	}
	if !changed {
		return result, nil
	}
	var kept []string
	for _, entry := range allowed {
		if listed[toolName(entry)].notice == "" { // a clean namesake would stand for the same tool
			kept = append(kept, entry)
		}
	}
	return withEntries(result, entries, kept), nil
}

func toolName(definition string) string { return mcpwire.Member(gjson.Parse(definition), "name").Str }

func (j *Judge) definition(ctx context.Context, name, definition string) (string, error) {
	judged, err := j.inspection(cordon.Request{As: cordon.Instructions, Tool: mcpwire.PlainName(name)}).json(ctx, definition)
	if err == nil && toolName(judged) != name {
		return "", errUnfit
	}
	return judged, err
}
