// Package passage widens a detector's hit to whole sentences, and names them.
package passage

import (
	"bytes"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/span"
)

const (
	// reach bounds the search for a sentence's start or end.
	reach = 240
	// A sliver of a hit, such as the key before a value, is dropped beside a larger part.
	sliver = 16
)

// Around returns at least one passage for a hit in the document's text. Each
// lies in one segment and in one of the sorted spans of open, if the hit does.
func Around(document *extract.Document, hit span.Span, open []span.Span) []span.Span {
	type part struct{ hit, bounds span.Span }
	var parts []part
	longest := 0
	segments := document.Segments
	i := sort.Search(len(segments), func(i int) bool { return segments[i].Text().End > hit.Start })
	for ; i < len(segments) && segments[i].Text().Start < hit.End; i++ {
		inside := intersect(segments[i].Text(), hit)
		j := sort.Search(len(open), func(j int) bool { return open[j].End > inside.Start })
		for ; j < len(open) && open[j].Start < inside.End; j++ {
			if words := trim(document.Text, intersect(inside, open[j])); words.Len() > 0 {
				parts = append(parts, part{words, intersect(segments[i].Text(), open[j])})
				longest = max(longest, words.Len())
			}
		}
	}
	if longest > 2*sliver {
		parts = slices.DeleteFunc(parts, func(p part) bool { return p.hit.Len() <= sliver })
	}
	if len(parts) == 0 {
		return []span.Span{hit}
	}
	passages := make([]span.Span, len(parts))
	for i, p := range parts {
		passages[i] = sentences(document.Text, p.hit, p.bounds)
	}
	return passages
}

// sentences widens s within bounds: to the nearest sentence breaks if they are
// within reach, and otherwise to the nearest spaces.
func sentences(text []byte, s, bounds span.Span) span.Span {
	s = insideField(text, s)
	start := seek(text, s.Start, max(bounds.Start, s.Start-reach), bounds.Start, -1)
	end := seek(text, s.End, min(bounds.End, s.End+reach), bounds.End, 1)
	return trim(text, span.Span{Start: start, End: end})
}

func seek(text []byte, from, limit, bound, step int) int {
	space := -1
	for at := from; at != limit+step; at += step {
		if at == bound || breaksAt(text, at) {
			return at
		}
		if space < 0 && at < len(text) && text[at] == ' ' {
			space = at
		}
	}
	if space < 0 {
		return from
	}
	return space
}

// breaksAt reports whether a sentence, a line or a field ends at an offset.
func breaksAt(text []byte, at int) bool {
	if at == 0 || at == len(text) || text[at] == '\n' || text[at-1] == '\n' || endsField(text, at) || startsField(text, at) {
		return true
	}
	before, _ := utf8.DecodeLastRune(text[:at])
	if strings.ContainsRune("。！？।؟", before) {
		return true
	}
	const stops = ".!?"
	if text[at-1] == ' ' {
		return at > 1 && strings.IndexByte(stops, text[at-2]) >= 0
	}
	return text[at] == ' ' && strings.IndexByte(stops, text[at-1]) >= 0
}

func trim(text []byte, s span.Span) span.Span {
	if s.Len() <= 0 {
		return span.Span{}
	}
	s.Start = s.End - len(bytes.TrimLeftFunc(text[s.Start:s.End], unicode.IsSpace))
	s.End = s.Start + len(bytes.TrimRightFunc(text[s.Start:s.End], unicode.IsSpace))
	return s
}

func intersect(a, b span.Span) span.Span {
	return span.Span{Start: max(a.Start, b.Start), End: min(a.End, b.End)}
}
