package window

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/cordon/cordon/internal/seeded"
	"github.com/cordon/cordon/internal/span"
)

func TestWindowsCoverEverythingAndHoldAnySpanUpToTheOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := rapid.IntRange(0, 500).Draw(t, "length")
		size := rapid.IntRange(1, 80).Draw(t, "size")
		overlap := rapid.IntRange(0, size-1).Draw(t, "overlap")
		windows := slices.Collect(Split(length, size, overlap))
		if missed := span.Complement(windows, length); len(missed) > 0 {
			t.Fatalf("%v is in no window", missed)
		}
		if slices.ContainsFunc(windows, func(w span.Span) bool { return w.Len() > size || w.End > length }) {
			t.Fatalf("a window is too long: %v", windows)
		}
		for start := range length {
			end := min(start+overlap, length)
			if !slices.ContainsFunc(windows, func(w span.Span) bool { return w.Start <= start && end <= w.End }) {
				t.Fatalf("%d-%d lies whole in none of %v", start, end, windows)
			}
		}
	})
}
