package mcpjudge

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/mcpwire"
)

// maxPartDepth is past the deepest content block that MCP defines. What lies
// deeper is scanned with the text around it.
const maxPartDepth = 12

// A part is a value that is not read like the message around it: a string of
// base64, or an object that plays another role.
type part struct {
	value gjson.Result
	as    cordon.As
	depth int
	media string // of the block that holds the base64
}

func (p part) encoded() bool { return p.value.Type == gjson.String }

// blank returns an empty value that findParts finds in the part's place.
func (p part) blank() string {
	if p.encoded() {
		return `""`
	}
	return "{}"
}

// findParts looks only where MCP puts content blocks. A block's likeness
// elsewhere, as in structuredContent, reaches the model as text.
func findParts(value gjson.Result, as cordon.As, depth int) []part {
	if depth++; depth > maxPartDepth {
		return nil
	}
	var parts []part
	if value.IsArray() {
		for _, element := range value.ForEach {
			parts = append(parts, findParts(element, as, depth)...)
		}
	}
	for key, member := range mcpwire.Members(value) {
		switch folded := fold(key); {
		case member.Type == gjson.String && isEncoded(value, folded):
			parts = append(parts, part{value: member, media: mediaKind(value)})
		case folded == "RESOURCE" && member.IsObject() && as == cordon.Instructions:
			parts = append(parts, part{value: member, depth: depth})
		case key == "inputRequests" && depth <= 2 && needsInput(value):
			for _, request := range mcpwire.Members(member) {
				if request.IsObject() {
					parts = append(parts, part{value: request, as: cordon.Instructions, depth: depth})
				}
			}
		case holdsBlocks[folded]:
			parts = append(parts, findParts(member, as, depth)...)
		}
	}
	return parts
}

var holdsBlocks = map[string]bool{
	"PARAMS": true, "RESULT": true, "MESSAGES": true, "CONTENT": true, "CONTENTS": true, "RESOURCE": true,
}

// fold spells alike the keys that a client which ignores case reads alike.
func fold(key string) string { return strings.ToUpper(key) }

func isEncoded(block gjson.Result, foldedKey string) bool {
	return foldedKey == "BLOB" && mcpwire.Member(block, "uri").Exists() || foldedKey == "DATA" && mediaKind(block) != ""
}

func mediaKind(block gjson.Result) string {
	for key, value := range mcpwire.Members(block) {
		if fold(key) == "TYPE" && (value.Str == "image" || value.Str == "audio") {
			return value.Str
		}
	}
	return ""
}

func needsInput(result gjson.Result) bool {
	return mcpwire.Member(result, "resultType").Str == "input_required" || mcpwire.Member(result, "status").Str == "input_required"
}
