package hook

import (
	"encoding/json/jsontext"
	"slices"
	"strings"
	"unicode"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/span"
)

// reshape returns the sanitised text as JSON of the response's own shape, if it can be that.
func (r *response) reshape(result cordon.Result) (string, bool) {
	if !r.isJSON || result.Sanitized == "" {
		return r.text, r.isJSON
	}
	body, opening, closing := result.Sanitized, "", ""
	if first, last := strings.IndexByte(body, '\n'), strings.LastIndexByte(body, '\n'); body[0] == '<' && first < last {
		// An annotation: its boundary goes around each passage of text instead.
		opening, body, closing = body[:first+1], body[first+1:last], body[last:]
	}
	before := jsonStrings(r.text)
	if !validJSON(body) || len(jsonStrings(body)) != len(before) {
		return "", false
	}
	flagged, wrapped, ok := flaggedRanges(result), false, true
	shaped := replaceStrings(body, func(i int, s jsonString) (string, bool) {
		was := before[i]
		switch {
		case was.isSchema():
			return was.value, true
		case was.isChoice() && flagged.touch(was.Span): // no other value would fit
			ok = false
			return "", false
		case opening == "" || !flagged.touch(was.Span) && !strings.ContainsFunc(was.value, unicode.IsSpace):
			return "", false
		case s.isKey: // a key cannot be wrapped, so the whole must be
			ok = ok && !flagged.touch(was.Span)
			return "", false
		}
		wrapped = true
		return opening + s.value + closing, true
	})
	return shaped, ok && (wrapped || opening == "")
}

// A jsonString is a key or a string value. Its span includes the quotes.
type jsonString struct {
	span.Span
	value string
	isKey bool
	// key is the last one before it.
	key string
}

// isSchema reports whether s is a word of the host's, such as a block's type. A finding may spill
// over it, but to change it would spoil the shape.
func (s jsonString) isSchema() bool {
	return (s.isKey || s.isChoice()) && slices.Contains(schemaWords, s.value)
}

func (s jsonString) isChoice() bool {
	return !s.isKey && slices.Contains(choiceKeys, s.key) && !strings.ContainsFunc(s.value, unicode.IsSpace)
}

// jsonStrings lists the strings of valid JSON, in order.
func jsonStrings(text string) []jsonString {
	var (
		all []jsonString
		key string
	)
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowInvalidUTF8(true))
	for {
		from := int(decoder.InputOffset())
		token, err := decoder.ReadToken()
		if err != nil {
			return all
		}
		if token.Kind() != '"' {
			continue
		}
		parent, count := decoder.StackIndex(decoder.StackDepth())
		s := jsonString{value: token.String(), isKey: parent == '{' && count%2 == 1, key: key,
			Span: span.Span{Start: from + strings.IndexByte(text[from:], '"'), End: int(decoder.InputOffset())}}
		if all = append(all, s); s.isKey {
			key = s.value
		}
	}
}

// replaceStrings changes the strings for which replace says so, and no other byte.
func replaceStrings(text string, replace func(index int, s jsonString) (string, bool)) string {
	var out []byte
	done := 0
	for i, s := range jsonStrings(text) {
		if value, ok := replace(i, s); ok {
			out, _ = jsontext.AppendQuote(append(out, text[done:s.Start]...), value) // invalid UTF-8 becomes U+FFFD
			done = s.End
		}
	}
	return string(out) + text[done:]
}
