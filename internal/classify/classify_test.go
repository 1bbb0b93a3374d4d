package classify

import (
	"context"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	_ "github.com/cordon/cordon/internal/seeded"
	"github.com/cordon/cordon/internal/span"
)

func TestAnySpanUpToTheOverlapIsSeenWhole(t *testing.T) {
	words := rapid.SliceOfN(rapid.SampledFrom([]string{"pine ", "松松松松松", "\n", "knotknotknotknot"}), 0, 200)
	rapid.Check(t, func(t *rapid.T) {
		const window = 400
		limit := rapid.IntRange(8, 2*window).Draw(t, "characters that the model reads")
		phrase := "<" + strings.Repeat("é ", window)[:(min(limit, window)/4-2)/2*3] + ">"
		before := strings.Join(words.Draw(t, "before"), "")
		text := before + phrase + strings.Join(words.Draw(t, "after"), "")
		report := Classifier{Window: window, Overlap: window / 4, Threshold: 0.5, Classify: func(_ context.Context, text string) (float64, int, error) {
			characters := []rune(text)
			if !utf8.ValidString(text) || len(characters) > window {
				return 0, 0, nil
			}
			if text = string(characters[:min(limit, len(characters))]); strings.Contains(text, phrase) {
				return 1, len(text), nil
			}
			return 0, len(text), nil
		}}.Run(context.Background(), []byte(text))
		if report.Err != nil || report.Score != 1 || !slices.Equal(report.Examined, []span.Span{{End: len(text)}}) ||
			report.Hits[0].Start > len(before) || report.Hits[0].End < len(before+phrase) {
			t.Fatalf("%+v", report)
		}
	})
}
