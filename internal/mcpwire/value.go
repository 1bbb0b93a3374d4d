package mcpwire

import (
	"iter"
	"strings"

	"github.com/tidwall/gjson"
)

// Members returns the members of an object, and none for any other value.
func Members(object gjson.Result) iter.Seq2[string, gjson.Result] {
	return func(yield func(string, gjson.Result) bool) {
		if object.IsObject() {
			object.ForEach(func(key, value gjson.Result) bool { return yield(key.Str, value) })
		}
	}
}

// Member follows literal keys through nested objects.
func Member(value gjson.Result, keys ...string) gjson.Result {
	for _, key := range keys {
		if !value.IsObject() {
			return gjson.Result{}
		}
		value = value.Get(gjson.Escape(key))
	}
	return value
}

// An Edit puts the JSON New in the place of a value.
type Edit struct {
	Old gjson.Result
	New string
}

// Apply makes edits, given in order, to the text in which their values were found.
func Apply(text string, edits ...Edit) string {
	if len(edits) == 0 {
		return text
	}
	var edited strings.Builder
	done := 0
	for _, edit := range edits {
		edited.WriteString(text[done:edit.Old.Index])
		edited.WriteString(edit.New)
		done = edit.Old.Index + len(edit.Old.Raw)
	}
	edited.WriteString(text[done:])
	return edited.String()
}
