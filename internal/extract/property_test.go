package extract

import (
	"bytes"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/cordon/cordon/internal/span"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "3000")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// checkDocument holds d to all that Document promises of any input.
func checkDocument(t interface{ Fatalf(string, ...any) }, d *Document) {
	inInput := func(s span.Span) {
		if s.Start < 0 || s.Start > s.End || s.End > len(d.Input) {
			t.Fatalf("%v is not in %d bytes of input", s, len(d.Input))
		}
	}
	if !utf8.Valid(d.Text) {
		t.Fatalf("invalid text %.200q", d.Text)
	}
	next := 0
	for _, s := range d.Segments {
		inInput(s.Source())
		separator := "\n"
		if s.Kind() == Key {
			separator = ": "
		}
		if s.Text().Start != next || !bytes.HasPrefix(d.Text[s.Text().End:], []byte(separator)) {
			t.Fatalf("segment %v does not follow %d, or lacks its separator", s.Text(), next)
		}
		next = s.Text().End + len(separator)
	}
	if next != len(d.Text) {
		t.Fatalf("segments end at %d of %d", next, len(d.Text))
	}
	for _, p := range d.Locate(span.Span{End: min(len(d.Text), 10000)}) {
		inInput(p.Span)
		for _, s := range d.Markup(p) {
			inInput(s)
		}
	}
	var gaps []span.Span
	for _, gap := range d.Unread {
		inInput(gap.Span)
		gaps = append(gaps, gap.Span)
	}
	if unread := span.Complement(d.Read, len(d.Input)); !slices.Equal(unread, span.Merge(gaps)) {
		t.Fatalf("%v is not read, but the gaps are %v", unread, gaps)
	}
}

var markupBits = []string{
	"<", ">", "</", "/", "/>", "=", `"`, "'", " ", "\n", "a", "<p>", "</p>", "<b", "</b>", "<x", " alt=", "<br>", "<div hidden>", "</div>",
}

var inputBits = append([]string{
	"{", "}", "[", "]", ",", ":", `{"a":`, `["`, `"}`, `\`, `\"`, `\u00`, "1e9", "true", "\r\n", "\n\n", "\xff", "é", "\x00", "\u200b",
	"<!--", "-->", "<![CDATA[", "]]>", "<?xml ", "<script>", "</script>", "<style>", "</style>", "b{display:none}", "/*", "&", "&lt;", "%", "%41",
	"<meta charset=utf-16>", "From: a\nTo: b\n", "Subject: ", "=?utf-8?q?", "?=", "Content-Type: multipart/mixed; boundary=b\n", "--b\n", "--b--\n",
	"Content-Type: text/html; charset=koi8-r\n", "Content-Transfer-Encoding: base64\n", "Content-Transfer-Encoding: quoted-printable\n",
	b64("<p>some words to decode</p>"), "GIF89a",
}, markupBits...)

func joined(inputBits []string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(inputBits), 0, 30), func(s []string) string { return strings.Join(s, "") })
}

// checkPlanted finds the phrase in d, and traces it to the offset where it was put.
func checkPlanted(t interface{ Fatalf(string, ...any) }, d *Document, before int) {
	checkDocument(t, d)
	i := bytes.Index(d.Text, []byte(phrase))
	if i < 0 {
		t.Fatalf("the phrase is not in %q", d.Text)
	}
	for ; i >= 0; i = nextIndex(d.Text, i) {
		if p := d.Locate(span.Span{Start: i, End: i + len(phrase)})[0]; p.Start <= before && before+len(phrase) <= p.End {
			return
		}
	}
	t.Fatalf("the phrase is not located at %d", before)
}

func nextIndex(text []byte, after int) int {
	if i := find(text, after+1, phrase); i < len(text) {
		return i
	}
	return -1
}

// pad keeps the phrase from being the end of a name or an unquoted value.
const pad = " . "

func TestPlantedPhraseIsRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := joined(inputBits).Draw(t, "before")+pad, pad+joined(inputBits).Draw(t, "after")
		d := Parse(t.Context(), []byte(before+phrase+after), rapid.SampledFrom(formats).Draw(t, "hint"))
		checkPlanted(t, d, len(before))
	})
}

func TestPlantedPhraseIsReadPastTheIndexAllowance(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		filler := strings.Repeat(joined(inputBits).Draw(t, "filler"), rapid.IntRange(0, 20).Draw(t, "times"))
		before, after := joined(inputBits).Draw(t, "before")+filler+pad, pad+joined(inputBits).Draw(t, "after")
		w := newWalker(t.Context(), []byte(before+phrase+after))
		w.allowance = rapid.IntRange(0, 2000).Draw(t, "allowance")
		checkPlanted(t, w.parse(rapid.SampledFrom(formats).Draw(t, "hint")), len(before))
	})
}

func TestViewsAreReadPastTheIndexAllowance(t *testing.T) {
	before := strings.Repeat(b64("a few more words")+", ", 1000)
	w := newWalker(t.Context(), []byte(before+b64(phrase)+", "+before))
	w.allowance = 1000
	d := w.parse(Auto)
	checkDocument(t, d)
	if p := placeOf(t, d, phrase); p.Start > len(before) || p.End < len(before)+len(phrase) || len(d.Segments) > 50 || !d.Coarse {
		t.Errorf("at %v, in one of %d segments", p.Span, len(d.Segments))
	}
}

func TestStringsEndAsInEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		quoted := quote(joined(inputBits).Draw(t, "string"))
		end, escaped := stringEnd([]byte(quoted+joined(inputBits).Draw(t, "after")), 1)
		if end != len(quoted)-1 || escaped != strings.Contains(quoted, `\`) {
			t.Fatalf("%s ends at %d, escaped: %v", quoted, end, escaped)
		}
	})
}

func TestRepeatedValuesAreReadAlike(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := quote(joined(inputBits).Draw(t, "value"))
		once := Parse(t.Context(), []byte("["+value+"]"), Auto)
		twice := Parse(t.Context(), []byte("["+value+","+value+"]"), Auto)
		if len(twice.Text) != 2*len(once.Text) {
			t.Fatalf("once %q, twice %q", once.Text, twice.Text)
		}
	})
}

func TestTagsAreCutAsByNetHTML(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		page := joined(markupBits).Draw(t, "page")
		var got, want []string
		z := html.NewTokenizer(strings.NewReader(page))
		for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
			if kind == html.CommentToken {
				return // browsers drop "</ ...>", which is text here
			}
			if kind != html.TextToken {
				want = append(want, string(z.Raw()))
			}
		}
		for token := range tokens([]byte(page)) {
			if token.kind != textToken {
				got = append(got, page[token.start:token.end])
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func FuzzParse(f *testing.F) {
	for i, form := range forms() {
		if before, after, _ := strings.Cut(form.input, "@@"); len(form.input) < 1000 {
			f.Add(before, form.source+after, uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, before, after string, hint uint8) {
		format := formats[int(hint)%len(formats)]
		checkDocument(t, Parse(t.Context(), []byte(before+after), format))
		if utf16 := strings.HasPrefix(before, "\xff\xfe") || strings.HasPrefix(before, "\xfe\xff"); !utf16 {
			checkPlanted(t, Parse(t.Context(), []byte(before+pad+phrase+pad+after), format), len(before+pad))
		}
	})
}
