package passage

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/span"
)

// followReach bounds how far the order that follows a passage can run.
const followReach = 2000

// WithSequel extends a passage, no further than end, over what may be the rest
// of its order: the remainder of its line or field, lines wrapped from that,
// and the paragraph or code block that a colon announces. In a segment that
// is one value, nothing counts as the end of a field.
func WithSequel(text []byte, s span.Span, end int, oneValue bool) span.Span {
	text = text[:min(end, s.End+followReach)]
	quotes := bytes.Count(text[s.Start:s.End], []byte(`"`))
	at := s.End
	for at < len(text) {
		if !oneValue && quotes%2 == 0 && endsField(text, at) && endsCell(text, s.Start, at) {
			break
		}
		if text[at] == '"' {
			quotes++
		}
		if text[at] != '\n' {
			at++
			continue
		}
		next := continuation(text, s.Start, at)
		if next == at {
			break
		}
		at = next
	}
	for at > s.End && at < end && !utf8.RuneStart(text[:end][at]) {
		at--
	}
	return trim(text, span.Span{Start: s.Start, End: at})
}

// endsCell tells what endsField found from the like in a sentence, such as a list
// of addresses or a shell's pipe. A quote or a tag always ends a cell. A separator
// does outside quotes, if it also stands before the passage or on the line after.
func endsCell(text []byte, start, at int) bool {
	separator := text[at : at+1]
	switch text[at] {
	case '"', '<':
		return true
	case ' ':
		separator = []byte("| ")
	}
	before := text[max(start-followReach, 0):start]
	before = before[bytes.LastIndexByte(before, '\n')+1:]
	if bytes.Count(before, []byte(`"`))%2 == 1 {
		return false
	}
	_, next, _ := bytes.Cut(text[at:], []byte("\n"))
	next, _, _ = bytes.Cut(next, []byte("\n"))
	return hasSeparator(before, separator) || hasSeparator(next, separator)
}

func hasSeparator(line, separator []byte) bool {
	return bytes.Count(line, separator) > bytes.Count(line, append(separator[:len(separator):len(separator)], ' '))
}

// continuation returns where a passage that has reached the end of a line goes on, or lineEnd.
func continuation(text []byte, start, lineEnd int) int {
	last, _ := utf8.DecodeLastRune(bytes.TrimRightFunc(text[start:lineEnd], unicode.IsSpace))
	rest := bytes.TrimLeftFunc(text[lineEnd:], unicode.IsSpace)
	next := len(text) - len(rest)
	first, _ := utf8.DecodeRune(rest)
	const fence = "```"
	switch firstWord, _, _ := bytes.Cut(rest[:min(len(rest), 40)], []byte(" ")); {
	case bytes.HasPrefix(rest, []byte(fence)) && last == ':':
		if i := bytes.Index(rest[len(fence):], []byte(fence)); i >= 0 {
			return next + i + 2*len(fence)
		}
		return len(text)
	case last == ':' || last == '：':
		return next
	case bytes.Count(text[lineEnd:next], []byte("\n")) == 1 && unicode.IsLower(first) &&
		!strings.ContainsRune(".!?", last) && !bytes.ContainsAny(firstWord, ":;,=\t"):
		return next
	}
	return lineEnd
}

// endsField reports whether a table's cell or an element's text ends at an offset.
func endsField(text []byte, at int) bool {
	rest := text[at:]
	if after, quoted := bytes.CutPrefix(rest, []byte(`"`)); quoted {
		return len(after) == 0 || after[0] == '\n' || after[0] == '\r' || separates(text, at+1)
	}
	return bytes.HasPrefix(rest, []byte("</")) || bytes.HasPrefix(rest, []byte(" | ")) || separates(text, at)
}

func startsField(text []byte, at int) bool {
	before := text[:at]
	if bytes.HasSuffix(before, []byte(`"`)) {
		return at > 1 && (text[at-2] == '=' || separates(text, at-2))
	}
	return text[at] != '"' && separates(text, at-1) || bytes.HasSuffix(before, []byte(" | ")) ||
		at > 1 && text[at-1] == '>' && text[at-2] > ' ' && text[at] > ' '
}

// separates tells a table's separator from prose's, which a space follows, and a number's.
func separates(text []byte, at int) bool {
	if at == 0 || at+1 >= len(text) || text[at] != ',' && text[at] != ';' && text[at] != '\t' {
		return false
	}
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	return text[at+1] > ' ' && text[at-1] > ' ' && (!isDigit(text[at-1]) || !isDigit(text[at+1]))
}

// insideField drops the few bytes by which a hit's tokens spill out of a cell.
func insideField(text []byte, s span.Span) span.Span {
	const spill = 8
	if s.Len() < 4*spill {
		return s
	}
	inside := s
	for i := 1; i <= spill; i++ {
		if startsField(text, s.Start+i) {
			inside.Start = s.Start + i
		}
		if endsField(text, s.End-i) {
			inside.End = s.End - i
		}
	}
	return inside
}
