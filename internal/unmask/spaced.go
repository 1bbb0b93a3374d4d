package unmask

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

const (
	fewestSpaced = 6 // letters
	widestGap    = 8 // bytes between two of them
)

// spaced finds rows of lone letters. It probes once in the length of the
// shortest row, and in prose most probes land on two letters side by side.
func (f *finder) spaced(yield func(View)) {
	const stride = 2*fewestSpaced - 2
	text := f.text
	for i, done := stride-2, 0; i < len(text); i += stride {
		if alphanumeric[text[i]] && (alphanumeric[text[i-1]] || alphanumeric[at(text, i+1)]) {
			continue
		}
		first, ok := loneLetterAfter(text, i)
		if !ok {
			continue
		}
		start, end, n := spacedRow(text, done, first)
		if !f.spend(end - start) {
			return
		}
		if n >= fewestSpaced {
			s := f.scratch()
			if s.text = appendJoined(s.text, text[start:end]); f.spend(end-start) && pronounceable(s.text) {
				yield(view(start, end, Spaced, s.text))
			}
		}
		i, done = max(i, end-1), end
	}
}

// spelling reports whether c is a digit or a letter of an alphabet.
func spelling(c rune) bool {
	if c < utf8.RuneSelf {
		return alphanumeric[c]
	}
	k := classOf(c)
	return latin <= k && k <= lookAlike
}

func isGap(c rune) bool { return !spelling(c) && (c < utf8.RuneSelf || !classOf(c).isLetter()) }

// lone reports whether the character at text[i] is a letter or digit between gaps.
func lone(text []byte, i int) bool {
	c, size := utf8.DecodeRune(text[i:])
	if !spelling(c) {
		return false
	}
	if after, _ := utf8.DecodeRune(text[i+size:]); !isGap(after) {
		return false
	}
	before, _ := utf8.DecodeLastRune(text[:i])
	return isGap(before)
}

// loneLetterAfter skips a gap at text[i], and reports whether a lone letter follows.
func loneLetterAfter(text []byte, i int) (int, bool) {
	for limit := min(len(text), i+widestGap+1); i < limit; {
		c, size := utf8.DecodeRune(text[i:])
		if !isGap(c) {
			return i, lone(text, i)
		}
		i += size
	}
	return i, false
}

// spacedRow returns the row of n lone letters, after text[floor], that has one at first.
func spacedRow(text []byte, floor, first int) (start, end, n int) {
	start = first
	for i := first; i > floor && start-i <= widestGap; {
		c, size := utf8.DecodeLastRune(text[:i])
		if i -= size; !isGap(c) {
			if !lone(text, i) {
				break
			}
			start, n = i, n+1
		}
	}
	for i, ok := first, true; ok; i, ok = loneLetterAfter(text, end) {
		_, size := utf8.DecodeRune(text[i:])
		end, n = i+size, n+1
	}
	return start, end, n
}

// eachGap calls visit with each letter of a row and the gap after it.
func eachGap(row []byte, visit func(letter, gap []byte)) {
	for i := 0; i < len(row); {
		_, size := utf8.DecodeRune(row[i:])
		next, _ := loneLetterAfter(row, i+size)
		visit(row[i:i+size], row[i+size:next])
		i = next
	}
}

// appendJoined closes up a row. The commonest gap lies inside words, and any
// other is a space or punctuation.
func appendJoined(dst, row []byte) []byte {
	dst = slices.Grow(dst, len(row))
	var inner []byte
	lead := 0
	eachGap(row, func(_, gap []byte) {
		switch {
		case len(gap) == 0:
		case lead == 0:
			inner, lead = gap, 1
		case bytes.Equal(gap, inner):
			lead++
		default:
			lead--
		}
	})
	eachGap(row, func(letter, gap []byte) {
		dst = append(dst, letter...)
		if len(gap) == 0 || bytes.Equal(gap, inner) {
			return
		}
		if gap = bytes.TrimSuffix(bytes.TrimPrefix(gap, inner), inner); len(gap) == 0 {
			dst = append(dst, ' ')
		}
		dst = append(dst, gap...)
	})
	return dst
}

var vowels = setOf("aeiouyAEIOUY")

// pronounceable tells words from lists of options, variables and digits. A short
// row proves little, so it may hold nothing but letters and spaces.
func pronounceable(text []byte) bool {
	const fewestKinds, short = 5, 16
	voiced, ascending := 0, 0
	for i, b := range text {
		if vowels[b] || b >= utf8.RuneSelf {
			voiced++
		}
		if b == at(text, i-1)+1 {
			ascending++
		}
	}
	n := count(text)
	if n.letters < short && n.letters+n.breaks < len(text) {
		return false
	}
	return n.kinds >= fewestKinds && n.letters >= fewestSpaced && 5*n.letters >= 3*len(text) &&
		5*voiced >= n.letters && 2*ascending < n.letters
}
