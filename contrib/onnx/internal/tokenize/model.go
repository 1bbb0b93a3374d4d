package tokenize

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"unicode/utf8"
)

type model interface {
	appendIDs(ids []int64, word string) []int64
}

type modelSpec struct {
	Type         string
	Vocab        json.RawMessage
	UnknownToken string `json:"unk_token"`
	Prefix       string `json:"continuing_subword_prefix"`
	LongestWord  int    `json:"max_input_chars_per_word"`
	UnknownID    *int64 `json:"unk_id"`
	ByteFallback bool   `json:"byte_fallback"`
}

// build goes by the fields, as older files name no type.
func (s modelSpec) build() (model, error) {
	switch {
	case s.ByteFallback:
		return nil, unsupported("model option", "byte_fallback")
	case s.LongestWord > 0:
		return newWordPiece(s)
	case s.UnknownID != nil:
		return newUnigram(s)
	}
	return nil, unsupported("model", s.Type)
}

type wordPiece struct {
	ids         map[string]int64
	unknown     int64
	prefix      string
	longestWord int
}

func newWordPiece(s modelSpec) (model, error) {
	m := &wordPiece{prefix: s.Prefix, longestWord: s.LongestWord}
	if err := json.Unmarshal(s.Vocab, &m.ids); err != nil {
		return nil, err
	}
	var ok bool
	if m.unknown, ok = m.ids[s.UnknownToken]; !ok {
		return nil, errors.New("the vocabulary lacks its unknown token")
	}
	return m, nil
}

// appendIDs takes the longest known piece again and again. If that fails, the whole word is unknown.
func (m *wordPiece) appendIDs(ids []int64, word string) []int64 {
	if utf8.RuneCountInString(word) > m.longestWord {
		return append(ids, m.unknown)
	}
	first := len(ids)
	for prefix := ""; word != ""; prefix = m.prefix {
		id, size := m.longestPiece(prefix+word, len(prefix))
		if size == 0 {
			return append(ids[:first], m.unknown)
		}
		ids, word = append(ids, id), word[size:]
	}
	return ids
}

func (m *wordPiece) longestPiece(text string, skip int) (id int64, size int) {
	for end := len(text); end > skip; end-- {
		if id, ok := m.ids[text[:end]]; ok {
			return id, end - skip
		}
	}
	return 0, 0
}

type unigram struct {
	ids          map[string]int64
	scores       []float64
	longestPiece int
	unknown      int64
	unknownScore float64
}

func newUnigram(s modelSpec) (model, error) {
	var pieces []piece[float64]
	if err := json.Unmarshal(s.Vocab, &pieces); err != nil {
		return nil, err
	}
	const unknownPenalty = 10
	m := &unigram{ids: make(map[string]int64, len(pieces)), unknown: *s.UnknownID}
	for id, p := range pieces {
		m.ids[p.text], m.scores = int64(id), append(m.scores, p.value)
		m.longestPiece, m.unknownScore = max(m.longestPiece, len(p.text)), min(m.unknownScore, p.value-unknownPenalty)
	}
	return m, nil
}

// A step is the last piece of the likeliest split of a prefix.
type step struct {
	score float64
	from  int
	id    int64
}

// appendIDs adds the likeliest split of word, with a run of unknown characters as one token.
func (m *unigram) appendIDs(ids []int64, word string) []int64 {
	best := slices.Repeat([]step{{score: math.Inf(-1)}}, len(word)+1)
	best[0].score = 0
	offer := func(from, to int, id int64, score float64) {
		if score += best[from].score; score > best[to].score {
			best[to] = step{score, from, id}
		}
	}
	for from, r := range word {
		next := from + utf8.RuneLen(r)
		offer(from, next, m.unknown, m.unknownScore) // any known character beats it
		for to := next; to <= min(len(word), from+m.longestPiece); to++ {
			if id, ok := m.ids[word[from:to]]; ok {
				offer(from, to, id, m.scores[id])
			}
		}
	}
	first := len(ids)
	for to := len(word); to > 0; to = best[to].from {
		if id := best[to].id; id != m.unknown || len(ids) == first || ids[len(ids)-1] != m.unknown {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[first:])
	return ids
}
