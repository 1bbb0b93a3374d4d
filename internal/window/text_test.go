package window

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestTextWindowsKeepCharactersTokensAndLinesWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SampledFrom([]string{" ", " ", "\n", "word", "é", "語語語", "🙂", strings.Repeat("x", 25)})
		text := []byte(strings.Join(rapid.SliceOfN(parts, 20, 200).Draw(t, "parts"), ""))
		overlap := rapid.IntRange(1, 20).Draw(t, "overlap")
		size := rapid.IntRange(3*overlap, 100).Draw(t, "size")
		for start := 0; ; {
			end := End(text, start, size, overlap)
			if got := text[start:end]; !utf8.Valid(got) || utf8.RuneCount(got) > size {
				t.Fatalf("window %q", got)
			}
			if end == len(text) {
				return
			}
			for _, separators := range breaks {
				if strings.ContainsRune(separators, rune(text[end-1])) {
					break
				}
				from := strings.LastIndexAny(string(text[:end]), separators) + 1
				length := strings.IndexAny(string(text[from:])+"\n", separators)
				if cut := text[from : from+length]; utf8.RuneCount(cut) < size-2*overlap-1 {
					t.Fatalf("%q is cut, though it fits a window", cut)
				}
			}
			next := Next(text, end, overlap)
			if shared := utf8.RuneCount(text[next:end]); next <= start || shared < overlap || shared > overlap+overlap/4 {
				t.Fatalf("after %d-%d comes %d", start, end, next)
			}
			start = next
		}
	})
}
