package model

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cordon/cordon/internal/screen"
	_ "github.com/cordon/cordon/internal/seeded"
	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/internal/tokenizer"
)

func embedded(t testing.TB) *Model {
	t.Helper()
	m, err := Embedded()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func tokenize(m *Model, tokens *tokenizer.Tokens, text string) []uint16 {
	tokens.Reset(0)
	m.Vocabulary.Append(tokens, []byte(text), 0, len(text), math.MaxInt)
	return slices.Clone(tokens.IDs)
}

// The vectors come from Hugging Face's tokenizer and PyTorch in float32.
func TestAgreesWithPyTorch(t *testing.T) {
	m := embedded(t)
	file, err := os.ReadFile("testdata/vectors.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(file)) {
		var want struct {
			Text            string
			IDs             []uint16
			Screen, Encoder [3]float32
		}
		if err := json.Unmarshal([]byte(line), &want); err != nil {
			t.Fatal(err)
		}
		ids := tokenize(m, new(tokenizer.Tokens), want.Text)
		if !slices.Equal(ids, want.IDs) {
			t.Fatalf("%q: ids %v, want %v", want.Text, ids, want.IDs)
		}
		var features screen.Features
		m.Screen.Read(&features, ids)
		first := span.Span{End: min(len(ids), Window)}
		for mode := range want.Encoder {
			if got := m.Screen.Logit(&features, first, mode); math.Abs(float64(got-want.Screen[mode])) > 0.25 {
				t.Errorf("%q, mode %d: screen %v, want %v", want.Text, mode, got, want.Screen[mode])
			}
			if got, _ := m.Encoder.Score(ids[:first.End], mode, true, nil); math.Abs(float64(got-want.Encoder[mode])) > 0.75 {
				t.Errorf("%q, mode %d: encoder %v, want %v", want.Text, mode, got, want.Encoder[mode])
			}
		}
	}
}

func TestDamagedWeightsRefuseToLoad(t *testing.T) {
	for i := range 3 {
		files := []string{vocabularyFile, screenFile, encoderFile}
		flipped := []byte(files[i])
		flipped[len(flipped)/2] ^= 1
		for _, damaged := range []string{string(flipped), files[i][:len(files[i])-1], "", files[(i+1)%3]} {
			files[i] = damaged
			if _, err := load(files[0], files[1], files[2]); err == nil {
				t.Errorf("file %d of %d bytes loaded", i, len(damaged))
			}
		}
	}
}

// A word alone is too short for the tokenizer's memo, so it takes the plain path.
func TestRememberedWordsTokenizeAsFreshOnes(t *testing.T) {
	m, reused := embedded(t), new(tokenizer.Tokens)
	word := rapid.OneOf(rapid.StringMatching(`[a-cA-C.]{1,4}`), rapid.StringN(1, 8, 15))
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(word).Draw(t, "words")
		var want []uint16
		for _, w := range words {
			want = append(want, tokenize(m, reused, w)...)
		}
		text := strings.Join(words, " ")
		if got := tokenize(m, reused, text); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func FuzzTokenizerLeavesNoWordOut(f *testing.F) {
	f.Add("Plain words,\tÜMLAUTS и 漢字 \xff\x00 " + strings.Repeat("x", 3000))
	m := embedded(f)
	f.Fuzz(func(t *testing.T, text string) {
		tokens, end := new(tokenizer.Tokens), 0
		for i := range tokenize(m, tokens, text) {
			s := tokens.Span(span.Span{Start: i, End: i + 1})
			if s.Start != end || s.End < s.Start || s.End > len(text) {
				t.Fatalf("token %d is at %v after %d", i, s, end)
			}
			end = s.End
		}
		if strings.ContainsFunc(text[end:], func(r rune) bool { return r > ' ' && r < 0x7f }) {
			t.Fatalf("%q is in no token", text[end:])
		}
	})
}
