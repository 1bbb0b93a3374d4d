package page

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cordon/cordon/internal/extract"
	_ "github.com/cordon/cordon/internal/seeded"
	"github.com/cordon/cordon/internal/span"
)

func TestCutGivesEveryByteItsMark(t *testing.T) {
	const input = "abcdefghijklmnopqrstuvwxyz"
	spans := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) span.Span {
		start := rapid.IntRange(0, len(input)).Draw(t, "start")
		return span.Span{Start: start, End: rapid.IntRange(start, len(input)).Draw(t, "end")}
	}), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		marked := map[string][]span.Span{"flagged": spans.Draw(t, "flagged"), "concealed": spans.Draw(t, "concealed")}
		want := make([]string, len(input))
		for _, mark := range []string{"concealed", "flagged"} {
			for _, s := range marked[mark] {
				copy(want[s.Start:], slices.Repeat([]string{mark}, s.Len()))
			}
		}
		var got []string
		for _, p := range cut([]byte(input), marked["flagged"], marked["concealed"]) {
			if p.Start != len(got) || !strings.HasPrefix(input[p.Start:], p.Text) {
				t.Fatalf("%+v is out of place", p)
			}
			got = append(got, slices.Repeat([]string{p.Mark}, len(p.Text))...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestRevealListsOnlyWhatAPersonWouldMiss(t *testing.T) {
	const input = `<!doctype html><p class="lead">Open daily <span hidden>from the cellar</span> until six.</p>` +
		`<p>Code: dGhlIHNwYXJlIGtleSBpcyB1bmRlciB0aGUgbWF0</p>`
	var got []string
	for _, r := range reveal(extract.Parse(t.Context(), []byte(input), extract.Auto)) {
		got = append(got, r.Text)
	}
	if want := []string{"from the cellar", "the spare key is under the mat"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
