package redact

import (
	"crypto/rand"
	"strings"
)

// Datamark takes the place of spaces in datamarked text.
const Datamark = "ˆ"

// Annotate wraps input in a boundary. It is random, and drawn after the input
// was written, so the input cannot hold it.
func Annotate(input []byte, datamark bool) string {
	text, tag := string(input), "untrusted-"+strings.ToLower(rand.Text())
	if datamark {
		text = strings.ReplaceAll(text, " ", Datamark)
	}
	return "<" + tag + ">\n" + text + "\n</" + tag + ">"
}
