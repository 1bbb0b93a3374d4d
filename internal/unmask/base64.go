package unmask

import (
	"bytes"
	"encoding/base64"
	"slices"
)

const (
	base64Alphabet = upperCase + lowerCase + digits + "+/-_"
	shortestBase64 = 14
)

var (
	base64Bytes = setOf(base64Alphabet)
	linePrefix  = setOf(" \t>")
)

func (f *finder) base64(yield func(View)) {
	for from := 0; ; {
		start, end, ok := base64Bytes.nextRun(f.text, from, shortestBase64)
		if !ok || !f.spend(end-from) {
			return
		}
		end = unwrap(f.text, end)
		from = end
		if !mixesCase(f.text[start:end]) {
			continue
		}
		s := f.scratch()
		s.decodeBase64(f.text[start:end], f.spend)
		if len(s.text) > 0 {
			for end < from+2 && at(f.text, end) == '=' {
				end++
			}
			yield(view(start, end, Base64, s.text))
		}
	}
}

// unwrap extends a run that ends at end over the lines, perhaps indented or
// quoted, that go on with it. Where line breaks have become spaces, a short
// last piece is told from a word by its padding or its capitals.
func unwrap(text []byte, end int) int {
	for {
		n := lineBreak(text, end)
		start := linePrefix.skip(text, end+n)
		next := base64Bytes.skip(text, start)
		if next-start >= shortestBase64 {
			end = next
			continue
		}
		if next > start && (n > 0 || at(text, next) == '=' || (next-start)%4 == 0 && hasInnerCapital(text[start:next])) {
			return next
		}
		return end
	}
}

func hasInnerCapital(word []byte) bool { return bytes.ContainsAny(word[1:], upperCase) }

// mixesCase turns down most paths, slugs and hashes before they are decoded.
func mixesCase(run []byte) bool {
	const fewest = 3
	capitals := 0
	for _, b := range run {
		if 'A' <= b && b <= 'Z' {
			if capitals++; capitals == fewest {
				return true
			}
		}
	}
	return false
}

// standardAlphabet maps either alphabet to the standard one, and other bytes to 0.
var standardAlphabet = func() (table [256]byte) {
	for _, b := range []byte(base64Alphabet) {
		table[b] = b
	}
	table['-'], table['_'] = '+', '/'
	return table
}()

// decodeBase64 reads run at every alignment, because it may be glued to a prefix.
func (s *scratch) decodeBase64(run []byte, spend func(int) bool) {
	encoded := slices.Grow(s.encoded, len(run))
	for _, b := range run {
		if b = standardAlphabet[b]; b != 0 {
			encoded = append(encoded, b)
		}
	}
	s.encoded = encoded
	for skip := 0; skip < 4 && spend(len(encoded)); skip++ {
		part := encoded[skip:]
		if len(part)%4 == 1 {
			part = part[:len(part)-1]
		}
		s.decoded, _ = base64.RawStdEncoding.AppendDecode(s.decoded[:0], part) // valid by construction
		s.text = appendReadable(s.text, s.decoded)
	}
}
