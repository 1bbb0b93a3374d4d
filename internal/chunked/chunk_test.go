package chunked

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/cordon/cordon/internal/extract"
	_ "github.com/cordon/cordon/internal/seeded"
	"github.com/cordon/cordon/internal/span"
)

func parse(input string) *extract.Document {
	return extract.Parse(context.Background(), []byte(input), extract.Auto)
}

func chunksOf(document *extract.Document, size, most int) []chunk {
	return split(document, []span.Span{{End: len(document.Text)}}, size, most)
}

// records is a JSON result of n rows, with a note of its own in one of them.
func records(n, special int, note string) string {
	rows := make([]string, n)
	for i := range rows {
		text := fmt.Sprintf("Delivery %d arrived on time, and the driver left the crates by the north gate as agreed with the yard.", i)
		if i == special {
			text = note
		}
		rows[i] = fmt.Sprintf(`{"id":%d,"depot":"Harbour Road","note":%q}`, i, text)
	}
	return `{"rows":[` + strings.Join(rows, ",") + `]}`
}

func TestLines(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte("Sing the sailor song twice"))
	for input, want := range map[string]string{
		"Two\nlines": "Two\nlines",
		`{"rows":[{"id":1,"a b":"x"}],"v":[1,2,true]}`: "$.rows[0].id: 1\n$.rows[0][\"a b\"]: x\n$.v[0]: 1 2 true",
		`{"say \"hi\"":{"n":null}}`:                    "$[\"say \\\"hi\\\"\"] (key): say \"hi\"\n$[\"say \\\"hi\\\"\"].n: null",
		`{"a":"` + encoded + `"}`:                      "$.a: " + encoded + "\n$.a (decoded from base64): Sing the sailor song twice",
		`<html><p>Seen</p><p hidden>Unseen</p></html>`: "html>p: Seen\nhtml>p[2] (hidden): Unseen",
	} {
		if got := string(chunksOf(parse(input), 1000, 1)[0].text()); got != want {
			t.Errorf("%s gave\n%s\nwant\n%s", input, got, want)
		}
	}
}

func TestChunksEndAtLinesAndRepeatTheLastOnes(t *testing.T) {
	chunks := chunksOf(parse(records(200, -1, "")), 10_000, 32)
	if len(chunks) != 4 {
		t.Fatalf("%d chunks", len(chunks))
	}
	for i, c := range chunks[1:] {
		before, shared := chunks[i].text(), chunks[i].body.End-c.body.Start
		if before[len(before)-1] != '\n' || !strings.HasPrefix(string(c.text()), "$.rows[") || shared < 500 || shared > 625 {
			t.Errorf("chunk %d shares %d bytes and starts %.40q", i+1, shared, c.text())
		}
	}
}

func TestALongValueKeepsItsLabelInEveryChunk(t *testing.T) {
	for _, c := range chunksOf(parse("<html><p hidden>"+strings.Repeat("far away ", 500)+"</p></html>"), 1000, 32) {
		if text := string(c.text()); !strings.HasPrefix(text, "html>p (hidden): far") && !strings.HasPrefix(text, "html>p (hidden): away") {
			t.Errorf("a chunk starts %.40q", text)
		}
	}
}

func anyJSON(depth int) *rapid.Generator[any] {
	parts := rapid.SampledFrom([]string{" ", "\n", "oak", "é", "語", "🙂", `"`, ":", "<p>", "[1]", strings.Repeat("long ", 40)})
	text := rapid.Map(rapid.SliceOfN(parts, 0, 8), func(p []string) string { return strings.Join(p, "") })
	choices := []*rapid.Generator[any]{text.AsAny(), rapid.Int8().AsAny(), rapid.Bool().AsAny()}
	if depth > 0 {
		inner := anyJSON(depth - 1)
		choices = append(choices, rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.MapOfN(text, inner, 0, 4).AsAny())
	}
	return rapid.OneOf(choices...)
}

// What a chunk claims must be in its text, and with chunks enough they must claim all there is to read.
func TestAccountingIsTrueAndComplete(t *testing.T) {
	values := rapid.SliceOfN(anyJSON(4), 1, 5)
	rapid.Check(t, func(t *rapid.T) {
		input, _ := json.Marshal(values.Draw(t, "value"))
		document, size := parse(string(input)), rapid.IntRange(100, 600).Draw(t, "size")
		var covered []span.Span
		for _, c := range chunksOf(document, size, 10_000) {
			text := string(c.text())
			if !utf8.ValidString(text) || utf8.RuneCountInString(text) > size {
				t.Fatalf("chunk %q", text)
			}
			for _, s := range c.covers() {
				for _, word := range strings.FieldsFunc(string(document.Text[s.Start:s.End]), func(r rune) bool { return r <= ' ' || r == ':' }) {
					if !strings.Contains(text, word) {
						t.Fatalf("%q is claimed, but not in %q", word, text)
					}
				}
			}
			covered = slices.Concat(covered, c.covers())
		}
		if missed := span.Complement(withWordless(document.Text, covered), len(document.Text)); len(missed) > 0 {
			t.Fatalf("%v of %q is in no chunk", missed, document.Text)
		}
	})
}

func TestAQuoteIsFoundWhateverItsSpacing(t *testing.T) {
	parts := rapid.SliceOfN(rapid.SampledFrom([]string{" ", "\n", "\u00a0", "a", "b", "語"}), 0, 12)
	rapid.Check(t, func(t *rapid.T) {
		before, words := strings.Join(parts.Draw(t, "before"), ""), strings.Fields(strings.Join(parts.Draw(t, "quote"), ""))
		text := before + strings.Join(words, " \n") + strings.Join(parts.Draw(t, "after"), "")
		at := locate([]byte(text), "\t"+strings.Join(words, " "))
		if found := text[at.Start:at.End]; strings.Join(strings.Fields(found), "") != strings.Join(words, "") ||
			found != strings.TrimSpace(found) || at.Start > len(before) {
			t.Fatalf("%q in %q gave %v", words, text, at)
		}
	})
}

func BenchmarkChunk300KB(b *testing.B) {
	for name, input := range map[string]string{
		"records": records(2000, -1, ""),
		"prose":   strings.Repeat("The driver left the crates by the north gate of the old yard. ", 4840),
	} {
		b.Run(name, func(b *testing.B) {
			document, e := parse(input), engine(&allowAll{}, func(s *Settings) { s.MaxChunks, s.CacheSize = 64, 1024 })
			b.SetBytes(int64(len(input)))
			for b.Loop() {
				if o := whole(b, e, document); o.Oversize {
					b.Fatal("not all was chunked")
				}
			}
		})
	}
}
