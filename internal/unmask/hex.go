package unmask

import (
	"bytes"
	"encoding/hex"
	"slices"
)

const hexSeparators = " \t\r\n:,-"

var hexRun = setOf(hexDigits + hexSeparators + "x")

func (f *finder) hex(yield func(View)) {
	for from := 0; ; {
		start, end, ok := hexRun.nextRun(f.text, from, 2*shortestText)
		if !ok || !f.spend(end-from) {
			return
		}
		from = end
		if start, end = trimHex(f.text, start, end); end-start < 2*shortestText {
			continue
		}
		s := f.scratch()
		s.decodeHex(f.text[start:end])
		via := Hex
		if len(s.text) == 0 {
			s.decodeBits(s.encoded)
			via = Binary
		}
		if len(s.text) > 0 {
			yield(view(start, end, via, s.text))
		}
	}
}

// trimHex takes off a run its separators, and the ends of the words beside it.
func trimHex(text []byte, start, end int) (int, int) {
	const wordPart = 6
	if i := bytes.IndexAny(text[start:start+wordPart], hexSeparators); i > 0 && letters[at(text, start-1)] && !decimal[text[start]] {
		start += i
	}
	if i := bytes.LastIndexAny(text[end-wordPart:end], hexSeparators); i >= 0 && letters[at(text, end)] && !decimal[at(text, end-wordPart+i+1)] {
		end -= wordPart - i
	}
	for start < end && !hexadecimal[text[start]] {
		start++
	}
	for start < end && !hexadecimal[text[end-1]] {
		end--
	}
	return start, end
}

// decodeHex reads run at both alignments. Rows of decimal numbers are not hex.
func (s *scratch) decodeHex(run []byte) {
	encoded, lettered := slices.Grow(s.encoded, len(run)), false
	for i, b := range run {
		if hexadecimal[b] && (b != '0' || at(run, i+1) != 'x') {
			encoded = append(encoded, b)
			lettered = lettered || b > '9'
		}
	}
	s.encoded = encoded
	if !lettered {
		return
	}
	for skip := range 2 {
		part := encoded[skip:]
		s.decoded, _ = hex.AppendDecode(s.decoded[:0], part[:len(part)&^1]) // valid by construction
		s.text = appendReadable(s.text, s.decoded)
	}
}
