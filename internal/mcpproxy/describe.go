package mcpproxy

import (
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/cordon/cordon/internal/mcpjudge"
	"github.com/cordon/cordon/internal/mcpwire"
)

// namedBy is the parameter that Mcp-Name repeats, by method.
var namedBy = map[string]string{
	"tools/call": "name", "prompts/get": "name", "resources/read": "uri",
	"tasks/get": "taskId", "tasks/update": "taskId", "tasks/cancel": "taskId",
}

// describe sets the headers that repeat a request's body, from revision 2026-07-28 on.
func describe(header http.Header, request mcpwire.Message, judge *mcpjudge.Judge) {
	if request.Revision() == "" {
		return
	}
	header.Set(revisionHeader, request.Revision())
	header.Set("Mcp-Method", request.Method)
	key, named := namedBy[request.Method]
	if !named {
		return
	}
	name := mcpwire.Member(request.Params, key).Str
	header.Set("Mcp-Name", headerValue(name))
	if request.Method == "tools/call" {
		describeArguments(header, gjson.Parse(judge.InputSchema(name)), mcpwire.Member(request.Params, "arguments"))
	}
}

func describeArguments(header http.Header, schema, arguments gjson.Result) {
	for key, property := range mcpwire.Members(mcpwire.Member(schema, "properties")) {
		argument, name := mcpwire.Member(arguments, key), mcpwire.Member(property, "x-mcp-header").Str
		switch {
		case argument.IsObject():
			describeArguments(header, property, argument)
		case httpguts.ValidHeaderFieldName(name) && argument.Type != gjson.Null && !argument.IsArray():
			header.Set("Mcp-Param-"+name, headerValue(argument.String()))
		}
	}
}

// headerValue encodes a value that a header cannot hold as it is.
func headerValue(value string) string {
	const prefix, suffix = "=?base64?", "?="
	plain := value == strings.TrimSpace(value) && !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' })
	if plain && (!strings.HasPrefix(value, prefix) || !strings.HasSuffix(value, suffix)) {
		return value
	}
	return prefix + base64.StdEncoding.EncodeToString([]byte(value)) + suffix
}
