package hook

import (
	"encoding/json/jsontext"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// claudeOutput returns the replacement for a tool's output, and whether it is known to fit.
// Claude Code holds a built-in tool's against that tool's schema, and on a mismatch uses the original.
// The schemas are those of sdk-tools.d.ts in @anthropic-ai/claude-agent-sdk.
func claudeOutput(e *event, o outcome) (output any, fits bool) {
	mcp := strings.HasPrefix(e.tool, "mcp__")
	switch {
	case o.rewritten != "" && mcp:
		return jsontext.Value(o.rewritten), true
	case o.rewritten != "":
		return jsontext.Value(withoutSavedCopy(o.rewritten)), true
	case e.result().Type == gjson.String:
		return o.text, true
	case mcp:
		return textBlocks(o.text), true
	}
	if shape := knownShape(e.tool, o); shape != nil {
		return shape, true
	}
	original := o.scanned
	if o.failure != nil {
		original = e.result().Raw
	}
	if !validJSON(original) {
		return knownShape("Bash", o), false
	}
	return hollow(original, o), true
}

// withoutSavedCopy drops Bash's pointers to a file that holds the output as it was.
func withoutSavedCopy(output string) string {
	for _, key := range []string{"persistedOutputPath", "persistedOutputSize", "rawOutputPath"} {
		if shorter, err := sjson.Delete(output, key); err == nil {
			output = shorter
		}
	}
	return output
}

// knownShape needs nothing of the original, so it serves when that was cut or malformed too.
func knownShape(tool string, o outcome) any {
	// This is only for fields that echo the agent's own arguments.
	unflagged := func(path string) string {
		if value := gjson.Get(o.scanned, path); !o.flagged.touch(place(value)) {
			return value.Str
		}
		return ""
	}
	text, lines, none := o.text, strings.Count(o.text, "\n")+1, []any{}
	switch tool {
	case "Bash", "PowerShell":
		return object{"stdout": text, "stderr": "", "interrupted": gjson.Get(o.scanned, "interrupted").Bool(), "isImage": false}
	case "Read":
		file := object{"filePath": unflagged("file.filePath"), "content": text, "numLines": lines, "startLine": 1, "totalLines": lines}
		return object{"type": "text", "file": file}
	case "Grep":
		return object{"mode": "content", "numFiles": 0, "filenames": none, "content": text, "numLines": lines}
	case "Glob":
		return object{"durationMs": 0, "numFiles": 1, "filenames": []string{text}, "truncated": false}
	case "WebFetch":
		code := gjson.Get(o.scanned, "code").Int()
		return object{"bytes": len(text), "code": code, "codeText": http.StatusText(int(code)), "result": text, "durationMs": 0, "url": unflagged("url")}
	case "WebSearch":
		return object{"query": unflagged("query"), "results": []string{text}, "durationSeconds": 0}
	case "ReadMcpResourceTool":
		return object{"contents": []object{{"uri": "", "text": text}}}
	case "ListMcpResourcesTool":
		return []object{{"uri": "", "name": text, "server": ""}}
	case "Edit":
		return object{
			"filePath": unflagged("filePath"), "oldString": "", "newString": "", "originalFile": "",
			"structuredPatch": none, "userModified": false, "replaceAll": false,
		}
	case "Write":
		kind := "update"
		if gjson.Get(o.scanned, "type").Str == "create" {
			kind = "create"
		}
		return object{"type": kind, "filePath": unflagged("filePath"), "content": "", "originalFile": nil, "structuredPatch": none}
	}
	return nil
}

// hollow keeps what a schema may insist on: keys, types and choices from a fixed set.
// Lists and other strings are emptied, and the longest string becomes o.text.
func hollow(original string, o outcome) any {
	const deepest = 6
	var (
		longest = -1
		putText func()
		empty   func(key string, value gjson.Result, depth int) any
	)
	keeps := func(word gjson.Result) bool {
		return slices.Contains(schemaWords, word.Str) || isName(word.Str) && !o.flagged.touch(place(word))
	}
	empty = func(key string, value gjson.Result, depth int) any {
		switch {
		case value.IsArray() && key == "content" && value.Get("0.type").Str == "text": // a subagent's report
			longest, putText = len(original), nil
			return textBlocks(o.text)
		case value.IsArray():
			return []any{}
		case value.Type == gjson.String && slices.Contains(choiceKeys, key) && keeps(value):
			return value.Str
		case value.Type == gjson.String:
			return ""
		case value.Type == gjson.Number && o.flagged.touch(place(value)):
			return 0
		case !value.IsObject():
			return jsontext.Value(value.Raw)
		}
		members := object{}
		if depth == deepest {
			return members
		}
		value.ForEach(func(key, member gjson.Result) bool {
			if keeps(key) {
				members[key.Str] = empty(key.Str, member, depth+1)
			}
			if members[key.Str] == "" && len(member.Str) > longest {
				longest, putText = len(member.Str), func() { members[key.Str] = o.text }
			}
			return true
		})
		return members
	}
	output := empty("", gjson.Parse(original), 0)
	if putText != nil {
		putText()
	}
	return output
}

// isName reports whether word is an identifier too short to hold a sentence.
func isName(word string) bool {
	const mostBytes, mostWords = 32, 4
	words := 1
	for _, c := range word {
		if c > unicode.MaxASCII || c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) {
			return false
		}
		if c == '_' || unicode.IsUpper(c) {
			words++
		}
	}
	return len(word) <= mostBytes && words <= mostWords
}

// choiceKeys hold a value from a fixed set.
var choiceKeys = strings.Fields(`type status mode kind method action outcome level severity verdict
	cell_type old_cell_type edit_mode taskType task_type retrieval_status disabledReason notText mediaType`)

// schemaWords are the keys and choices that built-in tools require. They are the
// host's words, so they stay even when a finding spills over them.
var schemaWords = slices.Concat(choiceKeys, strings.Fields(`
	agentId agentType content totalToolUseCount totalDurationMs totalTokens usage input_tokens output_tokens
	cache_creation_input_tokens cache_read_input_tokens server_tool_use web_search_requests web_fetch_requests
	service_tier cache_creation ephemeral_1h_input_tokens ephemeral_5m_input_tokens prompt description outputFile
	taskId sessionUrl plan isAgent message task_id new_source language notebook_path original_file updated_file
	resources count findings oldTodos newTodos questions answers worktreePath originalCwd task id subject blocks
	blockedBy success updatedFields tasks json notifications remaining jobs name path docs url result read output
	text image notebook pdf parts create update completed async_launched remote_launched pending in_progress
	files_with_matches code markdown raw keep remove modified added committed amended replace insert delete`))
