package mcpwire

import (
	"strings"
	"unicode"
)

// Token returns text if it is at most limit bytes of printable ASCII that all pass allowed, and otherwise "".
func Token(text string, limit int, allowed func(rune) bool) string {
	if len(text) > limit || strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c > '~' || !allowed(c) }) {
		return ""
	}
	return text
}

// PlainName returns a tool's name if it has the form that MCP recommends, and otherwise "".
// Any other name has room for a sentence, so it is kept from the audit log and from a reviewer's context.
func PlainName(name string) string {
	return Token(name, 128, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("_./-", c) })
}
