package unmask

import "bytes"

// A byteSet is a set of bytes with one-load membership.
type byteSet [256]bool

func setOf(members string) (s byteSet) {
	for i := range len(members) {
		s[members[i]] = true
	}
	return s
}

// skip returns the index of the first byte from text[i] on that is not in s.
func (s *byteSet) skip(text []byte, i int) int {
	for i < len(text) && s[text[i]] {
		i++
	}
	return i
}

// nextRun finds, from text[from] on, the first run of at least length members
// of s. It probes from the far end, so it reads few bytes of ordinary text.
func (s *byteSet) nextRun(text []byte, from, length int) (start, end int, ok bool) {
	for known := from; from+length <= len(text); {
		i := from + length
		for i > known && s[text[i-1]] {
			i--
		}
		if i == known {
			return from, s.skip(text, from+length), true
		}
		from, known = i, from+length
	}
	return 0, 0, false
}

const (
	lowerCase = "abcdefghijklmnopqrstuvwxyz"
	upperCase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits    = "0123456789"
	hexDigits = digits + "abcdefABCDEF"
)

var (
	letters      = setOf(lowerCase + upperCase)
	alphanumeric = setOf(lowerCase + upperCase + digits)
	decimal      = setOf(digits)
	hexadecimal  = setOf(hexDigits)
	blanks       = setOf(" \t")
)

// lineBreak returns the length of the LF or CRLF at text[i], or 0.
func lineBreak(text []byte, i int) int {
	switch {
	case at(text, i) == '\n':
		return 1
	case at(text, i) == '\r' && at(text, i+1) == '\n':
		return 2
	}
	return 0
}

// at returns text[i], or 0 outside the text.
func at(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// wordStart returns where the ASCII letters before text[i] start, but no less than floor.
func wordStart(text []byte, floor, i int) int {
	for i > floor && letters[text[i-1]] {
		i--
	}
	return i
}

// each calls decode at every lead byte in src. Decode returns where to go on.
func each(src []byte, lead byte, decode func(i int) int) {
	for i := 0; ; {
		n := bytes.IndexByte(src[i:], lead)
		if n < 0 {
			return
		}
		i = decode(i + n)
	}
}
