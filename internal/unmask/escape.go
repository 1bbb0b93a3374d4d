package unmask

import (
	"bytes"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Escapes undoes the escapes of a JSON string in src, on which r has begun.
// Malformed ones stay as they are, and a lone surrogate becomes U+FFFD.
func Escapes(r *Rewriter, src []byte) {
	each(src, '\\', func(i int) int {
		if k := strings.IndexByte(`"\/bfnrt`, at(src, i+1)); k >= 0 {
			r.replaceRune(i, i+2, rune("\"\\/\b\f\n\r\t"[k]), Escape)
			return i + 2
		}
		if c, end := utf16Escape(src, i+1); end > 0 {
			r.replaceRune(i, end, c, Escape)
			return end
		}
		return i + 1
	})
}

var backslashes = setOf(`\`)

// escape undoes the escape at start as programming languages commonly read it.
// Text that was quoted many times has many backslashes, and they count as one.
func (r *Rewriter) escape(start int) int {
	src := r.src
	i := backslashes.skip(src, start)
	if n := lineBreak(src, i); n > 0 {
		return r.continuation(start, i+n)
	}
	var c rune
	end := 0
	switch kind := at(src, i); kind {
	case 'n', 'r', 't', '"', '\'', '/':
		c, end = rune("\n\r\t\"'/"[strings.IndexByte(`nrt"'/`, kind)]), i+1
	case 'u':
		if at(src, i+1) != '{' {
			c, end = utf16Escape(src, i)
		} else if last := hexadecimal.skip(src, i+2); at(src, last) == '}' && last > i+2 {
			c, end = number(src[i+2:last], 16), last+1
		}
	case 'U':
		c, end = fixedHex(src, i+1, 8)
	case 'x':
		if c, end = escapedUTF8(src, i-1, `\x`); end == 0 {
			c, end = fixedHex(src, i+1, 2)
		}
	}
	if end == 0 {
		return i
	}
	r.replaceRune(start, end, c, Escape)
	return end
}

// continuation joins the line at next to the one before, without its indent.
// YAML protects a space that starts the line with another backslash.
func (r *Rewriter) continuation(start, next int) int {
	end := blanks.skip(r.src, next)
	if at(r.src, end) == '\\' && at(r.src, end+1) == ' ' {
		end++
	}
	r.Replace(start, end, nil, Escape)
	return end
}

// utf16Escape reads uXXXX at src[i], with the second half if it starts a
// surrogate pair. Like the readers below, it returns end 0 if there is none.
func utf16Escape(src []byte, i int) (c rune, end int) {
	if at(src, i) != 'u' {
		return 0, 0
	}
	c, end = fixedHex(src, i+1, 4)
	if utf16.IsSurrogate(c) && at(src, end) == '\\' && at(src, end+1) == 'u' {
		low, pairEnd := fixedHex(src, end+2, 4)
		if pair := utf16.DecodeRune(c, low); pair != utf8.RuneError {
			return pair, pairEnd
		}
	}
	return c, end
}

// escapedUTF8 reads one character whose bytes are each written as prefix and two hex digits.
func escapedUTF8(src []byte, i int, prefix string) (c rune, end int) {
	var buf [utf8.UTFMax]byte
	n := 0
	for !utf8.FullRune(buf[:n]) {
		if !bytes.HasPrefix(src[i:], []byte(prefix)) {
			return 0, 0
		}
		if c, i = fixedHex(src, i+len(prefix), 2); i == 0 {
			return 0, 0
		}
		buf[n] = byte(c)
		n++
	}
	c, size := utf8.DecodeRune(buf[:n])
	if size != n || c == utf8.RuneError && size == 1 {
		return 0, 0
	}
	return c, i
}

// fixedHex reads exactly n hex digits at src[i].
func fixedHex(src []byte, i, n int) (c rune, end int) {
	if end = i + n; end > len(src) || hexadecimal.skip(src[:end], i) < end {
		return 0, 0
	}
	return number(src[i:end], 16), end
}

// number returns the value of valid digits, or a value past the last character.
func number(text []byte, base rune) (c rune) {
	for _, d := range text {
		c = min(c*base+rune(d&0xf+d>>6*9), utf8.MaxRune+1)
	}
	return c
}
