package tokenize

import (
	"strings"
	"unicode"
)

// A splitter is a pre-tokenizer. It cuts pieces into smaller ones, none empty.
type splitter func([]string) []string

type splitterSpec struct {
	Type           string
	PreTokenizers  []*splitterSpec
	Replacement    string
	PrependScheme  string `json:"prepend_scheme"`
	AddPrefixSpace *bool  `json:"add_prefix_space"`
	Split          *bool
}

func (s *splitterSpec) build() (splitter, error) {
	if s == nil {
		s = &splitterSpec{Type: "Sequence"}
	}
	switch s.Type {
	case "Sequence":
		return chain(s.PreTokenizers, (*splitterSpec).build)
	case "WhitespaceSplit":
		return eachPiece(strings.Fields), nil
	case "BertPreTokenizer":
		return eachPiece(bertWords), nil
	case "Metaspace":
		return s.metaspace, nil
	}
	return nil, unsupported("pre-tokenizer", s.Type)
}

func eachPiece(split func(string) []string) splitter {
	return func(pieces []string) (words []string) {
		for _, piece := range pieces {
			words = append(words, split(piece)...)
		}
		return words
	}
}

// bertWords splits at spaces, and makes a word of each punctuation mark and ASCII symbol.
func bertWords(text string) []string {
	var spaced strings.Builder
	for _, r := range text {
		if unicode.IsPunct(r) || r < unicode.MaxASCII && unicode.IsSymbol(r) {
			spaced.WriteString(" " + string(r) + " ")
		} else {
			spaced.WriteRune(r)
		}
	}
	return strings.Fields(spaced.String())
}

// metaspace writes spaces as a mark that begins each word.
func (s *splitterSpec) metaspace(pieces []string) (words []string) {
	mark := s.Replacement
	never := s.PrependScheme == "never" || s.AddPrefixSpace != nil && !*s.AddPrefixSpace
	for i, piece := range pieces {
		piece = strings.ReplaceAll(piece, " ", mark)
		if !never && (i == 0 || s.PrependScheme != "first") && !strings.HasPrefix(piece, mark) {
			piece = mark + piece
		}
		if s.Split != nil && !*s.Split {
			words = append(words, piece)
			continue
		}
		parts := strings.Split(piece, mark)
		if parts[0] != "" {
			words = append(words, parts[0])
		}
		for _, part := range parts[1:] {
			words = append(words, mark+part)
		}
	}
	return words
}
