package unmask

import (
	"bytes"
	"unicode/utf8"
)

const (
	rightToLeftOverride = '\u202e'
	popDirection        = '\u202c'
)

// overridden finds text that is stored backwards and shown forwards. Overrides
// close to each other make one view, with the text between them and the words that they split.
func (f *finder) overridden(yield func(View)) {
	text, mark := f.text, []byte(string(rightToLeftOverride))
	for end := 0; ; {
		n := bytes.Index(text[end:], mark)
		if n < 0 {
			return
		}
		start := wordStart(text, end, end+n)
		s := f.scratch()
		for end, n = start, end+n-start; n >= 0; n = bytes.Index(text[end:min(len(text), end+widestCover)], mark) {
			s.text = append(s.text, text[end:end+n]...)
			from := end + n + len(mark)
			end = overrideEnd(text, from)
			s.text = appendReversed(s.text, text[from:end])
		}
		rest := text[end:letters.skip(text, end)]
		s.text, end = append(s.text, rest...), end+len(rest)
		if hasLeftToRightWord(s.text) {
			yield(view(start, end, Reversed, s.text))
		}
	}
}

// overrideEnd returns the end of the override that covers text[i]: past its pop, or at the end of its line.
func overrideEnd(text []byte, i int) int {
	for i < len(text) && text[i] != '\n' {
		c, size := utf8.DecodeRune(text[i:])
		if i += size; c == popDirection {
			break
		}
	}
	return i
}

func appendReversed(dst, text []byte) []byte {
	for len(text) > 0 {
		c, size := utf8.DecodeLastRune(text)
		if c != rightToLeftOverride && c != popDirection {
			dst = utf8.AppendRune(dst, c)
		}
		text = text[:len(text)-size]
	}
	return dst
}

// hasLeftToRightWord is false for Hebrew and Arabic, which an override leaves as they were.
func hasLeftToRightWord(text []byte) bool {
	const fewestLetters = 4
	n := 0
	for _, c := range string(text) {
		if classOf(c).isLetter() && (c < 0x590 || c > 0x8ff) {
			n++
		}
	}
	return n >= fewestLetters
}
