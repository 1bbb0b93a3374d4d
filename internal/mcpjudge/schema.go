package mcpjudge

import (
	"encoding/json"
	"encoding/json/jsontext"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// conforms reports whether a JSON value is known to fit a schema. It loads no outside references.
func conforms(value, schema string) bool {
	var (
		instance, tree any
		parsed         jsonschema.Schema
	)
	if json.Unmarshal([]byte(value), &instance) != nil || json.Unmarshal([]byte(schema), &tree) != nil {
		return false
	}
	if e := (expansion{root: tree, budget: 100_000}); !e.finite(tree, 0) || json.Unmarshal([]byte(schema), &parsed) != nil {
		return false
	}
	resolved, err := parsed.Resolve(nil)
	return err == nil && resolved.Validate(instance) == nil
}

const maxSchemaDepth = 100

// An expansion follows a schema's references ahead of the validator, whose
// stack a cycle would overflow. The schema comes from the server.
type expansion struct {
	root   any
	budget int
}

func (e *expansion) finite(node any, depth int) bool {
	if e.budget--; e.budget < 0 || depth > maxSchemaDepth {
		return false
	}
	switch node := node.(type) {
	case []any:
		for _, element := range node {
			if !e.finite(element, depth+1) {
				return false
			}
		}
	case map[string]any:
		for key, member := range node {
			if !e.finiteMember(key, member, depth) {
				return false
			}
		}
	}
	return true
}

func (e *expansion) finiteMember(key string, member any, depth int) bool {
	text, isText := member.(string)
	switch {
	case !isText:
		return e.finite(member, depth+1)
	case strings.EqualFold(key, "$ref"):
		target := e.target(text)
		return target != nil && e.finite(target, depth+1)
	}
	// These would change what a reference points at.
	return !strings.EqualFold(key, "$dynamicRef") && (depth == 0 || !strings.EqualFold(key, "$id"))
}

// target returns what a plain pointer into the schema's objects names, or nil.
func (e *expansion) target(ref string) any {
	if !strings.HasPrefix(ref, "#/") || strings.Contains(ref, "%") {
		return nil
	}
	node := e.root
	for token := range jsontext.Pointer(ref[1:]).Tokens() {
		object, _ := node.(map[string]any)
		node = object[token]
	}
	return node
}
