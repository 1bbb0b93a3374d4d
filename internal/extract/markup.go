package extract

import (
	"bytes"
	"iter"

	"github.com/cordon/cordon/internal/span"
)

// This lexer cuts tags as x/net/html's tokenizer does, and a test holds it to
// that. The library cannot serve here: it gives no offsets for attributes, and
// drops repeated ones and those of end tags, all of which an agent reads.

type tokenKind uint8

const (
	textToken tokenKind = iota
	startTag
	endTag
	commentToken
	declaration // a doctype, a processing instruction
	cdata
)

const (
	commentOpen = "<!--"
	cdataOpen   = "<![CDATA["
)

type token struct {
	kind       tokenKind
	start, end int
	inner      span.Span // a tag's name; otherwise what lies between the delimiters
}

func tokens(data []byte) iter.Seq[token] {
	return func(yield func(token) bool) {
		for i := 0; i < len(data); {
			t := lexMarkup(data, i)
			if i = t.end; !yield(t) {
				return
			}
		}
	}
}

// lexMarkup returns the token at start. A tag that never ends is text.
func lexMarkup(data []byte, start int) token {
	rest := data[start:]
	delimited := func(kind tokenKind, open int, closer string) token {
		end := find(data, start+open, closer)
		return token{kind, start, min(end+len(closer), len(data)), span.Span{Start: start + open, End: end}}
	}
	switch {
	case !opensMarkup(rest):
		end := find(data, start+1, "<")
		for end < len(data) && !opensMarkup(data[end:]) {
			end = find(data, end+1, "<")
		}
		return token{kind: textToken, start: start, end: end}
	case isLetter(rest[1]):
		return lexTag(data, startTag, start, start+1)
	case rest[1] == '/':
		return lexTag(data, endTag, start, start+2)
	case bytes.HasPrefix(rest, []byte(commentOpen)):
		return delimited(commentToken, len(commentOpen), "-->")
	case bytes.HasPrefix(rest, []byte(cdataOpen)):
		return delimited(cdata, len(cdataOpen), "]]>")
	}
	return delimited(declaration, 2, ">")
}

func opensMarkup(data []byte) bool {
	return len(data) > 2 && data[0] == '<' &&
		(isLetter(data[1]) || data[1] == '!' || data[1] == '?' || data[1] == '/' && isLetter(data[2]))
}

func lexTag(data []byte, kind tokenKind, start, name int) token {
	i := name
	for i < len(data) && !endsName(data[i]) {
		i++
	}
	t := token{kind: kind, start: start, inner: span.Span{Start: name, End: i}}
	for more := true; more; {
		_, i, more = nextAttribute(data, i)
	}
	if t.end = i + 1; i == len(data) {
		return token{kind: textToken, start: start, end: i}
	}
	return t
}

func endsName(c byte) bool { return c == '>' || c == '/' || isSpace(c) }

type attribute struct{ name, value span.Span }

// nextAttribute returns the attribute at or after i, and its end. If the tag
// has no more, it returns the index of the closing bracket, or len(data).
func nextAttribute(data []byte, i int) (a attribute, end int, ok bool) {
	for i < len(data) && (data[i] == '/' || isSpace(data[i])) {
		i++
	}
	if i == len(data) || data[i] == '>' {
		return a, i, false
	}
	a.name.Start = i
	for i++; i < len(data) && data[i] != '=' && !endsName(data[i]); {
		i++
	}
	a.name.End = i
	if i = skipSpace(data, i); i == len(data) || data[i] != '=' {
		return a, i, true
	}
	if i = skipSpace(data, i+1); i < len(data) && (data[i] == '"' || data[i] == '\'') {
		length := bytes.IndexByte(data[i+1:], data[i])
		if length < 0 {
			return a, len(data), false
		}
		a.value = span.Span{Start: i + 1, End: i + 1 + length}
		return a, a.value.End + 1, true
	}
	a.value.Start = i
	for i < len(data) && data[i] != '>' && !isSpace(data[i]) {
		i++
	}
	a.value.End = i
	return a, i, true
}

// rawTextEnd returns where the content of a script or style element ends.
func rawTextEnd(data []byte, i int, name []byte) int {
	for i = find(data, i, "</"); i < len(data); i = find(data, i+2, "</") {
		if end := i + 2 + len(name); end < len(data) && endsName(data[end]) && bytes.EqualFold(data[i+2:end], name) {
			break
		}
	}
	return i
}
