package tokenizer

import (
	"encoding/binary"
	"math/bits"
)

// memo remembers the tokens of short words, which most text repeats.
type memo [1 << memoBits]memoEntry

const (
	memoBits   = 12
	memoTokens = 5
)

// A memoKey is a word of under 16 bytes, padded with zeros.
type memoKey struct{ low, high uint64 }

type memoEntry struct {
	key   memoKey
	ids   [memoTokens]uint16
	ends  [memoTokens]uint8
	count uint8
}

// shortWord returns the key and length of the word that starts text, or
// length 0 if the word or what is left of the text does not suit the memo.
func shortWord(text []byte) (key memoKey, length int) {
	if len(text) < 16 {
		return key, 0
	}
	key.low = binary.LittleEndian.Uint64(text)
	if n := bytesBeforeSpace(key.low); n < 8 {
		return memoKey{low: key.low & (1<<(8*n) - 1)}, n
	}
	key.high = binary.LittleEndian.Uint64(text[8:])
	n := bytesBeforeSpace(key.high)
	if n == 8 {
		return key, 0
	}
	key.high &= 1<<(8*n) - 1
	return key, 8 + n
}

// bytesBeforeSpace counts the low bytes of x that are above ' '.
func bytesBeforeSpace(x uint64) int {
	const ones = 0x0101010101010101
	return bits.TrailingZeros64((x-ones*(' '+1))&^x&(ones*0x80)) / 8
}

func (m *memo) slot(key memoKey) *memoEntry {
	return &m[(key.low^bits.RotateLeft64(key.high, 29))*0x9e3779b97f4a7c15>>(64-memoBits)]
}

func (e *memoEntry) remember(key memoKey, ids []uint16, ends []uint32, start uint32) {
	if len(ids) > memoTokens {
		return
	}
	e.key, e.count = key, uint8(copy(e.ids[:], ids))
	for i, end := range ends {
		e.ends[i] = uint8(end - start)
	}
}

func (e *memoEntry) appendTo(t *Tokens, start uint32) {
	for i := range e.count {
		t.IDs, t.ends = append(t.IDs, e.ids[i]), append(t.ends, start+uint32(e.ends[i]))
	}
}
