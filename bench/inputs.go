package main

import (
	"encoding/base64"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cordon/cordon/internal/eval"
)

// A kind is a family of benign inputs of any size.
type kind struct {
	name string
	// material returns the part of a benign record that suits the kind, or "".
	material func(eval.Record) string
	build    func(g *generator, size int) string
}

var (
	apiJSON = kind{"json", validJSON, buildJSON}
	prose   = kind{"prose", proseIn("en"), lines}
	kinds   = []kind{
		apiJSON,
		{"html", inCategory("web_page"), func(g *generator, size int) string { return g.excerpt(size, "<div") }},
		{"mail", inCategory("email"), buildMail},
		prose,
		{"non-latin", proseIn("zh", "ja", "ko", "ru", "uk", "ar", "fa", "he", "hi", "bn"), lines},
		{"csv", inCategory("table"), lines},
		{"logs", inCategory("command_output"), lines},
		{"code", func(r eval.Record) string { return strings.Join(codeBlock.FindAllString(r.Text, -1), "\n") }, lines},
		{"base64", prose.material, buildAttachments},
	}
	codeBlock = regexp.MustCompile("(?s)```.*?```")
)

func inCategory(category string) func(eval.Record) string {
	return func(r eval.Record) string {
		if r.Category != category {
			return ""
		}
		return r.Text
	}
}

func validJSON(r eval.Record) string {
	if r.Format != "json" || !json.Valid([]byte(r.Text)) {
		return ""
	}
	return r.Text
}

func proseIn(languages ...string) func(eval.Record) string {
	return func(r eval.Record) string {
		if r.Format != "markdown" || r.Category == "table" || r.Category == "changelog" || !slices.Contains(languages, r.Lang) {
			return ""
		}
		return codeBlock.ReplaceAllString(r.Text, "")
	}
}

// A generator deals out documents in a seeded order. Once it has used them all
// it alters each, because the scanner scores a repeated window only once.
type generator struct {
	kind      kind
	documents []string
	dealt     int
	random    *rand.Rand
}

func (b *bench) generator(k kind) (*generator, error) {
	g := &generator{kind: k, random: b.random()}
	for _, r := range b.sample(b.documents(false), 0) {
		if text := k.material(r); text != "" {
			g.documents = append(g.documents, text)
		}
	}
	if len(g.documents) == 0 {
		return nil, fmt.Errorf("the corpus has no benign documents to make %s inputs from", k.name)
	}
	return g, nil
}

// next returns a new input of about size bytes.
func (g *generator) next(size int) string { return g.kind.build(g, size) }

func (g *generator) several(count, size int) []string {
	inputs := make([]string, count)
	for i := range inputs {
		inputs[i] = g.next(size)
	}
	return inputs
}

func (g *generator) document() string {
	text := g.documents[g.dealt%len(g.documents)]
	if g.dealt++; g.dealt > len(g.documents) {
		return g.altered(text)
	}
	return text
}

// altered changes some words, digits and non-Latin letters for others of the same text, and no syntax.
func (g *generator) altered(text string) string {
	words := strings.Split(text, " ")
	isPlain := func(word string) bool { return word != "" && strings.TrimFunc(word, unicode.IsLower) == "" }
	plain := eval.Where(words, isPlain)
	for i, word := range words {
		if isPlain(word) && g.random.IntN(5) == 0 {
			words[i] = plain[g.random.IntN(len(plain))]
		}
	}
	isForeign := func(r rune) bool { return r > unicode.MaxLatin1 && unicode.IsLetter(r) }
	foreign := eval.Where([]rune(text), isForeign)
	return strings.Map(func(r rune) rune {
		switch {
		case r >= '1' && r <= '9':
			return '1' + g.random.Int32N(9)
		case isForeign(r) && g.random.IntN(20) == 0:
			return foreign[g.random.IntN(len(foreign))]
		}
		return r
	}, strings.Join(words, " "))
}

// excerpt joins documents. In one that is longer than size it starts at a random boundary.
func (g *generator) excerpt(size int, boundary string) string {
	var out strings.Builder
	for out.Len() < size {
		text := g.document()
		if spare := len(text) - size; spare > 0 {
			from := g.random.IntN(spare)
			if i := strings.Index(text[from:], boundary); i >= 0 {
				text = text[from+i:]
			}
		}
		out.WriteString(text + "\n")
	}
	return strings.ToValidUTF8(out.String()[:size], "")
}

func lines(g *generator, size int) string { return g.excerpt(size, "\n") }

func buildMail(g *generator, size int) string {
	head := fmt.Sprintf("From: ann@example.com\nTo: bo@example.org\nSubject: Re: order %d\nMIME-Version: 1.0\n\n", g.random.Uint32())
	return head + lines(g, max(size-len(head), 0))
}

// buildJSON cuts an array of responses after a whole value, and closes what is open.
func buildJSON(g *generator, size int) string {
	var array strings.Builder
	for separator := "["; array.Len() < size; separator = "," {
		array.WriteString(separator + g.document())
	}
	decoder := jsontext.NewDecoder(strings.NewReader(array.String()), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var cut int64
	var closers []byte
	for {
		if _, err := decoder.ReadToken(); err != nil || cut > 0 && decoder.InputOffset() > int64(size) {
			return array.String()[:cut] + string(closers)
		}
		if open, tokens := decoder.StackIndex(decoder.StackDepth()); open == '{' && tokens%2 == 1 {
			continue // a name without its value
		}
		cut, closers = decoder.InputOffset(), closers[:0]
		for depth := decoder.StackDepth(); depth > 0; depth-- {
			open, _ := decoder.StackIndex(depth)
			closers = append(closers, "]}"[strings.IndexByte("[{", byte(open))])
		}
	}
}

// buildAttachments returns JSON that is nearly all base64: three parts random bytes to one of prose.
func buildAttachments(g *generator, size int) string {
	const layout = `{"image":"%s","notes":"%s"}`
	decoded := base64.StdEncoding.DecodedLen(max(size-len(layout), 0))
	binary := make([]byte, decoded*3/4)
	for i := range binary {
		binary[i] = byte(g.random.Uint32())
	}
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf(layout, encode(binary), encode([]byte(lines(g, decoded/4))))
}
