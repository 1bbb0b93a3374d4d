package tokenize_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/cordon/cordon/contrib/onnx/internal/fixture"
	"github.com/cordon/cordon/contrib/onnx/internal/tokenize"
	_ "github.com/cordon/cordon/internal/seeded"
)

const (
	wordPiece = `"model": {"unk_token": "?", "continuing_subword_prefix": "##", "max_input_chars_per_word": 9,
		"vocab": {"?": 0, "a": 1, "ab": 2, "##a": 3, "##b": 4, "é": 5}}`
	unigram = `"model": {"unk_id": 0, "vocab": [["?", 0], ["▁", -2], ["a", -3], ["▁ab", -4], ["é", -5]]}`
	bert    = `{"pre_tokenizer": {"type": "BertPreTokenizer"},
		"post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 8], "sep": ["[SEP]", 9]}, ` + wordPiece + `}`
	sentencePiece = `{"pre_tokenizer": {"type": "Metaspace", "replacement": "▁"}, ` + unigram + `}`
)

func parse(t *testing.T, file []byte) *tokenize.Tokenizer {
	t.Helper()
	tokenizer, err := tokenize.Parse(file)
	if err != nil {
		t.Fatal(err)
	}
	return tokenizer
}

func TestIDsEqualPythons(t *testing.T) {
	for _, name := range []string{"wordpiece", "cased", "multilingual", "sentencepiece", "uncompiled"} {
		t.Run(name, func(t *testing.T) {
			tokenizer := parse(t, fixture.Read(t, name, "tokenizer.json"))
			for _, c := range fixture.Reference(t, name) {
				if got := tokenizer.Encode(c.Text); !slices.Equal(got, c.IDs) {
					t.Errorf("%+q:\n got %v\nwant %v", c.Text, got, c.IDs)
				}
			}
		})
	}
}

func TestSmallVocabularies(t *testing.T) {
	for file, want := range map[string][]int64{bert: {8, 2, 3, 0, 5, 9}, sentencePiece: {3, 2, 1, 2, 0, 1, 4}} {
		if got := parse(t, []byte(file)).Encode("aba axy é"); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestFitReadsExactlyWhatItSays(t *testing.T) {
	for _, file := range []string{bert, sentencePiece} {
		tokenizer := parse(t, []byte(file))
		rapid.Check(t, func(t *rapid.T) {
			text := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", " ", "é", ".", "😀"}), 1, 80).Draw(t, "text"), "")
			limit := rapid.IntRange(4, 30).Draw(t, "limit")
			ids, read := tokenizer.Fit(text, limit)
			if read < 1 || len(ids) > limit || !utf8.ValidString(text[:read]) || !slices.Equal(ids, tokenizer.Encode(text[:read])) {
				t.Fatalf("%d bytes gave %v", read, ids)
			}
			if _, size := utf8.DecodeRuneInString(text[read:]); size > 0 && len(tokenizer.Encode(text[:read+size])) <= limit {
				t.Fatalf("more than %d bytes fit", read)
			}
		})
	}
}

func TestUnknownStepsAreRefused(t *testing.T) {
	for file, want := range map[string]string{
		`{"model": {"type": "BPE"}}`:                                                  "BPE",
		`{"model": {"unk_id": 0, "byte_fallback": true}}`:                             "byte_fallback",
		`{"normalizer": {"type": "Nmt"}, ` + unigram + `}`:                            "Nmt",
		`{"pre_tokenizer": {"type": "Digits"}, ` + unigram + `}`:                      "Digits",
		`{"post_processor": {"type": "ByteLevel"}, ` + unigram + `}`:                  "ByteLevel",
		`{"added_tokens": [{"content": "x"}], ` + unigram + `}`:                       "added tokens",
		`{"normalizer": {"type": "Precompiled", "precompiled_charsmap": "/wAAAA=="}}`: "cut short",
	} {
		if _, err := tokenize.Parse([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", file, err)
		}
	}
}
