package unmask

import (
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/span"
)

// rewrite runs one pass, and returns its text and map.
func rewrite(pass func(*Rewriter, []byte), src string) (string, Map) {
	var r Rewriter
	r.Begin([]byte(src), nil)
	pass(&r, []byte(src))
	if out, _ := r.End(); len(r.Edits) > 0 {
		return string(out), r.Edits
	}
	return src, nil
}

// settle repeats Characters while it edits.
func settle(src string) string {
	for range 8 {
		out, edits := rewrite(Characters, src)
		if edits == nil {
			break
		}
		src = out
	}
	return src
}

func TestCharactersUndoesEachForm(t *testing.T) {
	for _, c := range []struct {
		in, want string
		via      Via
	}{
		{"a &lt;b&gt; &eacute;&fjlig;&semi;", "a <b> éfj;", Entity},
		{"&#115;&#x61;&#X79 &#0000104;i", "say hi", Entity},
		{"&#147;&#xD800;&#99999999999;", "“\ufffd\ufffd", Entity},
		{"%73ay%20h%C3%AD", "say hí", Percent},
		{`\u0073\x61\u{79}\t\U00000068i\n`, "say\thi\n", Escape},
		{`\ud83d\ude00 \xc3\xa9 \xe9`, "😀 é é", Escape},
		{`say\\\\nhi \"x\"`, "say\nhi \"x\"", Escape},
		{"ba\\\n    nana\\\r\n  \\ split", "banana split", Escape},
		{"ｓａｙ\u00a0𝐡𝐢 ﬁⓝᴇ 🅗🅸", "say hi fine HI", Compatibility},
		{"cafe\u0301 Vie\u0323\u0302t", "café Việt", Compatibility},
		{"s\u200ba\u200dy\u00ad h\u2060i\ufeff\u200c", "say hi", ZeroWidth},
		{"\u200fs\u2066a\u2069y\u202c h\ufe0fi\u3164", "say hi", ZeroWidth},
		{"s\x00a\x00y\x00 \x00h\x7fi\fx", "say hi\nx", Control},
		{"\x1b[1;31msay\x1b[0m", "say", Control},
		{"s\xffa\xe2\x80y\xc0\xaf", "say", Control},
		{"s\u0300\u0316\u0352a\u0336y\u0332 q\u0301", "say q", Combining},
		{"s\u0430y b\u0430n\u03b1na \u0420lease", "say banana Please", LookAlike},
		{"please \u0441\u043e\u0440\u0443 \u0430 word", "please copy a word", LookAlike},
	} {
		got, edits := rewrite(Characters, c.in)
		if got != c.want || slices.ContainsFunc(edits, func(e Edit) bool { return e.Via != c.via }) {
			t.Errorf("%+q: got %+q by %v, want %+q by %v", c.in, got, edits, c.want, c.via)
		}
	}
}

func TestCharactersUndoesLayers(t *testing.T) {
	for _, in := range []string{"s%2561y", "s&amp;#97;y", `s%5Cu0430y`, "s\u200b\u0430\u200by", `s\u200bay`, "s％61y"} {
		if got := settle(in); got != "say" {
			t.Errorf("%+q: got %+q", in, got)
		}
	}
}

var (
	family   = "👨\u200d👩\u200d👧 ❤\ufe0f\u200d🔥 👩🏽\u200d💻 1\ufe0f\u20e3"
	flags    = "🇫🇷 🏴" + inTags("gbeng") + "\U000e007f🏴" + inTags("gbsct") + "\U000e007f"
	persian  = "من می\u200cخواهم کتاب\u200cها را بخوانم"
	russian  = "Работа с Python и Django: а у нас есть сервер, о котором все знают. "
	greek    = "Το καλοκαίρι και ο ήλιος είναι από τα καλύτερα. "
	japanese = "葛\U000e0100城市の天気は晴れです。明日は雨が降るでしょう。"
	english  = "The committee met on Tuesday to review the budget, and agreed that the library would stay open late.\n"
)

func TestCharactersLeavesOrdinaryText(t *testing.T) {
	for _, in := range []string{
		"", english, family, flags, persian, russian, greek, japanese, "क्\u200dष हिन्दी", "Tiếng Việt, Straße, ışık", "за\u0301мок",
		"сор", "the angle α is small", "Apache License και GPL", "APIключом", "AT&T; R&D &c &ampere; ?a=1&copy=2 &#; &", "100% %zz %02d %ff %", `C:\Users\x \u12 \`,
		"a" + inTags("hello"), "a" + inSelectors("hello"), "a \u202eolleh\u202c",
	} {
		if got, edits := rewrite(Characters, in); edits != nil {
			t.Errorf("%+q became %+q", in, got)
		}
	}
}

func TestSingleDecoders(t *testing.T) {
	for _, c := range []struct {
		pass     func(*Rewriter, []byte)
		in, want string
	}{
		{Escapes, `\"\\n\/\b\f\n\r\t\u00e9\ud83d\ude00`, "\"\\n/\b\f\n\r\té😀"},
		{Escapes, `\ud83d\u0041 \x41 \u12 &lt; \`, "\ufffdA \\x41 \\u12 &lt; \\"},
		{Entities, `&amp;lt; &#65 &nbsp x &notit; ?a&copy=1 %41 \n`, "&lt; A \u00a0 x ¬it; ?a&copy=1 %41 \\n"},
		{Printable, "sa=\ny h=\r\ni=20caf=C3=a9= \t\r\n!", "say hi café!"},
		{Printable, "a=b = =4 =3D41 =", "a=b = =4 =41 ="},
	} {
		if got, _ := rewrite(c.pass, c.in); got != c.want {
			t.Errorf("%+q: got %+q, want %+q", c.in, got, c.want)
		}
	}
}

func TestMapLeadsBackToTheDisguise(t *testing.T) {
	const word = "b&#97;n%61\u200bn\u0430"
	in := "ｓａｙ " + word + " now"
	out, edits := rewrite(Characters, in)
	start := strings.Index(out, "banana")
	if got, _ := edits.Source(span.Span{Start: start, End: start + len("banana")}); in[got.Start:got.End] != word {
		t.Errorf("got %+q", in[got.Start:got.End])
	}
}
