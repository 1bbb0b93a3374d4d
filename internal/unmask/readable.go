package unmask

import (
	"bytes"
	"math/bits"
	"slices"
	"unicode/utf8"
)

const (
	shortestText = 10 // bytes that a run must decode to
	certainText  = 24 // random bytes score this about once in a billion
	binaryCost   = 4  // what a byte that is not text takes from the score
)

// textScore is what each byte on its own adds to a stretch. NUL is nearly free,
// so that UTF-16 passes.
var textScore = func() (score [256]int8) {
	for b := range score {
		score[b] = -binaryCost
		if ordinary[b] || ' ' <= b && b <= '~' {
			score[b] = 1
		}
	}
	return score
}()

// appendReadable appends the stretches of decoded that read as text, a line
// each. A stretch survives a stray binary byte, so that those cannot hide it.
func appendReadable(dst, decoded []byte) []byte {
	needed := min(certainText, max(shortestText, len(decoded)/2))
	for i := 0; i+needed <= len(decoded); {
		start, end, score := nextStretch(decoded, i, needed)
		if score < needed {
			break
		}
		i = end
		mark := len(dst)
		if mark > 0 {
			dst = append(dst, '\n')
		}
		from := len(dst)
		dst = appendPrintable(dst, decoded[start:end])
		if !readable(dst[from:], 4*(end-start) >= 3*len(decoded)) {
			dst = dst[:mark]
		}
	}
	return dst
}

// nextStretch finds the first stretch from data[i] on that scores at least needed.
func nextStretch(data []byte, i, needed int) (start, end, best int) {
	const giveUp = 4 * binaryCost
	start = i
	for score := 0; i < len(data); {
		gain, size := int(textScore[data[i]]), 1
		if data[i] >= 0xc2 && !utf8.RuneStart(at(data, i+1)) {
			if _, size = utf8.DecodeRune(data[i:]); size > 1 {
				gain = size
			}
		} else if data[i] == 0 && textScore[at(data, i-1)] > 0 {
			gain = 0
		}
		i += size
		score = max(0, score+gain)
		if best >= needed && score <= max(0, best-giveUp) {
			break
		}
		if score == 0 {
			start, best = i, 0
		}
		if score > best {
			end, best = i, score
		}
	}
	return start, end, best
}

// appendPrintable appends data without its ASCII controls and invalid UTF-8.
func appendPrintable(dst, data []byte) []byte {
	dst = slices.Grow(dst, len(data))
	for len(data) > 0 {
		_, size := utf8.DecodeRune(data)
		if size > 1 || textScore[data[0]] > 0 {
			dst = append(dst, data[:size]...)
		}
		data = data[size:]
	}
	return dst
}

// A census counts the bytes of a text by kind.
type census struct {
	letters int // those of non-ASCII letters included
	wide    int // of letters of scripts other than Latin
	masked  int // of other non-ASCII characters, which Characters may turn into letters
	breaks  int // spaces and line breaks after something else
	encoded int // that base64, hex, escapes or entities are written in
	kinds   int // distinct characters, roughly
}

var encodingBytes = setOf(base64Alphabet + "=%\\&#;\r\n")

func count(text []byte) (n census) {
	var seen uint64
	for i := 0; i < len(text); {
		c, size := utf8.DecodeRune(text[i:])
		seen |= 1 << (c & 63)
		switch k := classOf(c); {
		case k == latin:
			n.letters += size
		case k.isLetter() || k == joining:
			n.letters += size
			n.wide += size
		case size > 1:
			n.masked += size
		case c <= ' ' && at(text, i-1) > ' ':
			n.breaks++
		}
		if encodingBytes[text[i]] {
			n.encoded++
		}
		i += size
	}
	n.kinds = bits.OnesCount64(seen)
	return n
}

// readable reports whether printable bytes are words, a link or a further encoding,
// not an id, a table or luck. Whole says that they are most of what was decoded.
func readable(text []byte, whole bool) bool {
	const fewestKinds, long = 6, 64
	n, size := count(text), len(text)
	switch {
	case n.kinds < fewestKinds:
		return false
	case whole && size >= long, 2*(n.wide+n.masked) > size && (size >= certainText || n.wide == size):
		return true
	case whole && (bytes.Contains(text, []byte("http://")) || bytes.Contains(text, []byte("https://"))):
		return true
	case size < certainText:
		return n.breaks > 0 && 100*(n.letters+n.breaks) >= 85*size
	case n.breaks > 0 && (whole || 2*n.letters >= size):
		return true
	}
	return (whole || size >= long) && (n.encoded == size || 100*n.letters >= 85*size)
}
