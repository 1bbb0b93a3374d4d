// Package tokenizer turns text into the ids of a lower-case unigram vocabulary.
// It never truncates: every character but spaces and controls is in some token.
package tokenizer

import (
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/internal/weights"
)

// Ids that stand for no piece of the vocabulary.
const (
	Pad     = 1
	unknown = 3
)

const (
	wordMark = "▁"
	// unknownScore is below every piece's score, which is in 1/1024 nats.
	unknownScore = -32 << 10
	// longestWord bounds the lattice; a longer run is tokenized in parts.
	longestWord = 1024
)

// A Vocabulary is a double-array trie of pieces, with their scores.
type Vocabulary struct {
	trie   []int32 // pairs: children<<8|byte, and the id of the piece that ends here or 0
	scores []int32
}

// Load uses the vocabulary in f in place.
func Load(f *weights.File) (*Vocabulary, error) {
	v := &Vocabulary{
		trie:   f.I32("trie", f.Shape("trie")...),
		scores: f.I32("score", f.Shape("score")...),
	}
	return v, f.Err()
}

// Tokens holds the tokens of one stretch of text. Reusing it avoids
// allocation and remembers common words. The zero value is ready to use.
type Tokens struct {
	IDs []uint16

	origin int
	ends   []uint32 // where each token ends, from origin
	word   []byte
	source []uint32 // for each prefix of word, where it ends in the text
	best   []step
	memo   memo
}

// step is the best way to reach a position in a word.
type step struct {
	score int32
	from  uint16
	id    uint16
}

// Reset empties t for text that starts at offset origin.
func (t *Tokens) Reset(origin int) {
	t.IDs, t.ends, t.origin = t.IDs[:0], t.ends[:0], origin
}

// Span returns the text of a range of tokens, with the spaces before it.
func (t *Tokens) Span(tokens span.Span) span.Span {
	s := span.Span{Start: t.origin, End: t.origin + int(t.ends[tokens.End-1])}
	if tokens.Start > 0 {
		s.Start += int(t.ends[tokens.Start-1])
	}
	return s
}

func isSpace(r rune) bool {
	return r <= ' ' || r >= 0x7f && (unicode.IsSpace(r) || unicode.IsControl(r))
}

// Append adds to t the tokens of whole words from text[at:], until it has
// passed offset end or holds enough tokens. It returns where it stopped.
func (v *Vocabulary) Append(t *Tokens, text []byte, at, end, enough int) int {
	for at < end && len(t.IDs) < enough {
		if text[at] <= ' ' {
			at++
			continue
		}
		key, length := shortWord(text[at:])
		if length == 0 {
			at = v.appendWord(t, text, at)
			continue
		}
		entry := t.memo.slot(key)
		if entry.key == key {
			entry.appendTo(t, uint32(at-t.origin))
		} else {
			first := len(t.IDs)
			for next := at; next < at+length; { // it may hold a non-ASCII space
				next = v.appendWord(t, text[:at+length], next)
			}
			entry.remember(key, t.IDs[first:], t.ends[first:], uint32(at-t.origin))
		}
		at += length
	}
	return at
}

// appendWord adds the word at text[at:] and returns the offset after it.
func (v *Vocabulary) appendWord(t *Tokens, text []byte, at int) int {
	word, source := append(t.word[:0], wordMark...), t.source[:0]
	for range len(word) + 1 {
		source = append(source, uint32(at-t.origin))
	}
	for at < len(text) && len(word) < longestWord {
		if c := text[at]; ' ' < c && c < 0x7f {
			if 'A' <= c && c <= 'Z' {
				c += 'a' - 'A'
			}
			at++
			word, source = append(word, c), append(source, uint32(at-t.origin))
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		at += size
		if isSpace(r) {
			break
		}
		word = utf8.AppendRune(word, unicode.ToLower(r))
		for len(source) <= len(word) {
			source = append(source, uint32(at-t.origin))
		}
	}
	t.word, t.source = word, source
	if len(word) > len(wordMark) {
		v.search(t)
		t.appendBestPath()
	}
	return at
}

// search fills t.best with the likeliest split of each prefix of t.word.
func (v *Vocabulary) search(t *Tokens) {
	if t.best == nil {
		t.best = make([]step, longestWord+utf8.UTFMax)
	}
	word, best, trie := t.word, t.best[:len(t.word)+1], v.trie
	for i := range best {
		best[i].score = math.MinInt32
	}
	best[0].score = 0
	for from := 0; from < len(word); {
		next := from + 1
		for next < len(word) && !utf8.RuneStart(word[next]) {
			next++
		}
		sofar := best[from].score
		if score := sofar + unknownScore; score > best[next].score {
			best[next] = step{score, uint16(from), unknown}
		}
		unit := trie[0]
		for to := from; to < len(word); {
			slot := 2 * (int(unit>>8) + int(word[to]))
			if unit = trie[slot]; byte(unit) != word[to] {
				break
			}
			to++
			if id := trie[slot+1]; id != 0 {
				if score := sofar + v.scores[id]; score > best[to].score {
					best[to] = step{score, uint16(from), uint16(id)}
				}
			}
		}
		from = next
	}
}

// appendBestPath adds the path that search found, a run of unknown characters as one token.
func (t *Tokens) appendBestPath() {
	first, following := len(t.IDs), uint16(0)
	for to := len(t.word); to > 0; to = int(t.best[to].from) {
		id := t.best[to].id
		if id != unknown || following != unknown {
			t.IDs, t.ends = append(t.IDs, id), append(t.ends, t.source[to])
		}
		following = id
	}
	slices.Reverse(t.IDs[first:])
	slices.Reverse(t.ends[first:])
}
