package tokenize

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// A characterMap is SentencePiece's compiled normalisation rules: a Darts
// double-array trie whose values are offsets of strings that end in a zero byte.
type characterMap struct {
	trie         []byte
	replacements string
}

func newCharacterMap(data []byte) (normalizer, error) {
	if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, errors.New("the precompiled character map is cut short")
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return characterMap{data[4:end], string(data[end:])}.normalize, nil
}

// normalize tries a short grapheme whole and then by character, as tokenizers does.
func (m characterMap) normalize(text string) string {
	const longestWhole = 5
	var out strings.Builder
	for each := graphemes.FromString(text); each.Next(); {
		grapheme := each.Value()
		if replacement, ok := m.lookUp(grapheme); ok && len(grapheme) <= longestWhole {
			out.WriteString(replacement)
			continue
		}
		for _, r := range grapheme {
			replacement, _ := m.lookUp(string(r))
			out.WriteString(replacement)
		}
	}
	return out.String()
}

// lookUp returns the replacement of the shortest prefix of key that has one, or else key.
func (m characterMap) lookUp(key string) (replacement string, found bool) {
	const hasLeaf, isLeaf = 1 << 8, 1 << 31
	children := func(unit uint32) uint32 { return unit >> 10 << (unit & (1 << 9) >> 6) }
	at := children(m.unit(0))
	for _, label := range []byte(key) {
		at ^= uint32(label)
		unit := m.unit(at)
		if label == 0 || unit&(isLeaf|0xFF) != uint32(label) {
			break
		}
		if at ^= children(unit); unit&hasLeaf != 0 {
			start := min(int(m.unit(at)&^isLeaf), len(m.replacements))
			replacement, _, _ = strings.Cut(m.replacements[start:], "\x00")
			return replacement, true
		}
	}
	return key, false
}

func (m characterMap) unit(index uint32) uint32 {
	if index >= uint32(len(m.trie)/4) {
		return 0
	}
	return binary.LittleEndian.Uint32(m.trie[4*index:])
}
