package tokenize

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/unicode/norm"
)

type normalizer func(string) string

type normalizerSpec struct {
	Type          string
	Normalizers   []*normalizerSpec
	CleanText     bool  `json:"clean_text"`
	SpaceChinese  bool  `json:"handle_chinese_chars"`
	StripAccents  *bool `json:"strip_accents"`
	Lowercase     bool
	StripLeft     bool `json:"strip_left"`
	StripRight    bool `json:"strip_right"`
	Pattern       struct{ String, Regex string }
	Content       string
	CharactersMap []byte `json:"precompiled_charsmap"`
}

var forms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func (s *normalizerSpec) build() (normalizer, error) {
	if s == nil {
		s = &normalizerSpec{Type: "Sequence"}
	}
	if form, ok := forms[s.Type]; ok {
		return form.String, nil
	}
	switch s.Type {
	case "Sequence":
		return chain(s.Normalizers, (*normalizerSpec).build)
	case "BertNormalizer":
		return s.bert, nil
	case "Lowercase":
		return lowercase, nil
	case "Strip":
		return s.strip, nil
	case "Replace":
		return s.replacer()
	case "Precompiled":
		return newCharacterMap(s.CharactersMap)
	}
	return nil, unsupported("normalizer", s.Type)
}

// lowercase keeps the dot of İ, as Rust does.
func lowercase(text string) string { return strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307")) }

func (s *normalizerSpec) strip(text string) string {
	if s.StripLeft {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	if s.StripRight {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	return text
}

func (s *normalizerSpec) replacer() (normalizer, error) {
	// \s means Unicode's white space in these files, and only ASCII's in Go.
	expression := strings.ReplaceAll(s.Pattern.Regex, `\s`, `[\s\v\x{85}\p{Z}]`)
	pattern, err := regexp.Compile(cmp.Or(expression, regexp.QuoteMeta(s.Pattern.String)))
	return func(text string) string { return pattern.ReplaceAllLiteralString(text, s.Content) }, err
}

// chinese is BERT's list of ideographs, each of which is a word.
var chinese = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x3400, Hi: 0x4DBF, Stride: 1}, {Lo: 0x4E00, Hi: 0x9FFF, Stride: 1}, {Lo: 0xF900, Hi: 0xFAFF, Stride: 1}},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2A6DF, Stride: 1}, {Lo: 0x2A700, Hi: 0x2B81F, Stride: 1},
		{Lo: 0x2B920, Hi: 0x2CEAF, Stride: 1}, {Lo: 0x2F800, Hi: 0x2FA1F, Stride: 1},
	},
}

func (s *normalizerSpec) bert(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case s.CleanText && isControl(r):
		case s.CleanText && unicode.IsSpace(r):
			out.WriteByte(' ')
		case s.SpaceChinese && unicode.Is(chinese, r):
			out.WriteString(" " + string(r) + " ")
		default:
			out.WriteRune(r)
		}
	}
	text = out.String()
	if *cmp.Or(s.StripAccents, &s.Lowercase) {
		text = runes.Remove(runes.In(unicode.Mn)).String(norm.NFD.String(text))
	}
	if s.Lowercase {
		text = lowercase(text)
	}
	return text
}

func isControl(r rune) bool {
	return r == unicode.ReplacementChar || !strings.ContainsRune("\t\n\r", r) && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
}
