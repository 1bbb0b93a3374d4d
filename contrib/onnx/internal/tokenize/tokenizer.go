// Package tokenize gives the token ids that Hugging Face's tokenizers library gives for a
// WordPiece or Unigram (SentencePiece) tokenizer.json. It refuses any step that it does not know.
//
// It never truncates or pads, and special tokens written in the text are read as text.
package tokenize

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	normalize     normalizer
	split         splitter
	model         model
	before, after []int64
}

// Parse reads a tokenizer.json.
func Parse(data []byte) (*Tokenizer, error) {
	var file struct {
		Normalizer    *normalizerSpec
		PreTokenizer  *splitterSpec `json:"pre_tokenizer"`
		PostProcessor *frameSpec    `json:"post_processor"`
		Model         modelSpec
		AddedTokens   []struct{ Special bool } `json:"added_tokens"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	for _, token := range file.AddedTokens {
		if !token.Special {
			return nil, errors.New("added tokens that are not special are not supported")
		}
	}
	t := &Tokenizer{}
	var errs [4]error
	t.normalize, errs[0] = file.Normalizer.build()
	t.split, errs[1] = file.PreTokenizer.build()
	t.model, errs[2] = file.Model.build()
	t.before, t.after, errs[3] = file.PostProcessor.build()
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return t, nil
}

// Encode returns the ids of all of text, between the model's special tokens.
func (t *Tokenizer) Encode(text string) []int64 {
	ids := slices.Clone(t.before)
	if text = t.normalize(strings.ToValidUTF8(text, "\ufffd")); text != "" {
		for _, word := range t.split([]string{text}) {
			ids = t.model.appendIDs(ids, word)
		}
	}
	return append(ids, t.after...)
}

// Fit returns the ids of text[:read], a prefix that has at most limit of them and would
// have more with one more character. Normalising loses offsets, so it bisects.
func (t *Tokenizer) Fit(text string, limit int) (ids []int64, read int) {
	if ids = t.Encode(text); len(ids) <= limit {
		return ids, len(text)
	}
	for fits, overflows := 0, len(text); overflows-fits > 1; {
		middle := (fits + overflows) / 2
		if end := characterStart(text, middle); len(t.Encode(text[:end])) <= limit {
			fits, read = middle, end
		} else {
			overflows = middle
		}
	}
	return t.Encode(text[:read]), read
}

func characterStart(text string, offset int) int {
	for start := offset; start > offset-utf8.UTFMax && start >= 0; start-- {
		if utf8.RuneStart(text[start]) {
			return start
		}
	}
	return offset
}

// A frameSpec is a post-processor: the special tokens around a text.
type frameSpec struct {
	Type          string
	Single        []struct{ SpecialToken *struct{ ID string } }
	SpecialTokens map[string]struct{ IDs []int64 } `json:"special_tokens"`
	Cls, Sep      piece[int64]
}

func (s *frameSpec) build() (before, after []int64, err error) {
	switch {
	case s == nil:
		return nil, nil, nil
	case s.Type == "BertProcessing", s.Type == "RobertaProcessing":
		return []int64{s.Cls.value}, []int64{s.Sep.value}, nil
	case s.Type != "TemplateProcessing":
		return nil, nil, unsupported("post-processor", s.Type)
	}
	side := &before
	for _, item := range s.Single {
		if item.SpecialToken == nil {
			side = &after
		} else {
			*side = append(*side, s.SpecialTokens[item.SpecialToken.ID].IDs...)
		}
	}
	return before, after, nil
}

// A piece is a JSON array of a token and its id or score.
type piece[T any] struct {
	text  string
	value T
}

func (p *piece[T]) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[2]any{&p.text, &p.value})
}

func unsupported(step, kind string) error {
	return fmt.Errorf("the %s %q is not supported", step, kind)
}

// chain builds a Sequence of normalizers or of pre-tokenizers.
func chain[Spec any, Step ~func(T) T, T any](specs []Spec, build func(Spec) (Step, error)) (Step, error) {
	steps := make([]Step, len(specs))
	for i, spec := range specs {
		var err error
		if steps[i], err = build(spec); err != nil {
			return nil, err
		}
	}
	return func(value T) T {
		for _, step := range steps {
			value = step(value)
		}
		return value
	}, nil
}
