// Package redact rewrites an input: it removes passages or hidden text, or
// wraps the whole in a boundary. Every other byte stays as it was.
package redact

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"regexp"
	"slices"
	"sort"
	"sync"

	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/passage"
	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/internal/unmask"
)

// Marker stands for a removed passage. It needs no quoting in JSON, YAML, CSV, HTML or mail.
const Marker = "(redacted)"

const (
	// bridge is the most text between two passages that goes with them.
	bridge = 200
	// longestName is the longest key or number that a passage may merely touch.
	longestName = 32
)

type edit struct {
	span.Span
	with string
}

// Remove returns the input without some passages of its text, and without the
// orders that follow them. It reports false if that would change a key or
// break JSON, or if their places are not known exactly.
func Remove(ctx context.Context, document *extract.Document, passages []span.Span) ([]byte, bool) {
	if document.Coarse {
		return nil, false
	}
	var edits, wholePages []edit
	places := extents(document, passages)
	cells, runs := tableSyntax(document, places), map[span.Span][]extract.Place{}
	for _, place := range places {
		segment := document.Segments[place.Segment]
		switch kind, via := segment.Kind(), document.Via(segment); {
		case kind == extract.Key || kind == extract.Literal || kind == extract.Boundary:
			if place.Text.Len() > longestName || bytes.ContainsRune(document.Text[place.Text.Start:place.Text.End], ' ') {
				return nil, false
			}
		case slices.Contains(via, unmask.Charset.String()):
			wholePages = append(wholePages, replace(document, place, nil)...)
		case len(via) > 0 && via[0] == unmask.Base64.String():
			runs[place.Span] = append(runs[place.Span], place)
		default:
			edits = append(edits, replace(document, place, cells)...)
		}
	}
	for run, places := range runs {
		if encoded, ok := removeInBase64(ctx, document, run, places); ok {
			edits = append(edits, edit{run, encoded})
		} else {
			edits = append(edits, replace(document, places[0], nil)...)
		}
	}
	// Text in another charset can only go as a whole page or part. It is usually a
	// second reading of the other passages, so it waits for the next scan.
	if len(edits) == 0 {
		edits = wholePages
	}
	output := apply(document.Input, edits)
	return output, len(edits) > 0 && (validJSON(output) || !validJSON(document.Input))
}

// extents returns what goes with each passage, joining those that are close in one segment.
func extents(document *extract.Document, passages []span.Span) []extract.Place {
	var (
		joined      []span.Span
		lastSegment = -1
	)
	for _, p := range span.Merge(passages) {
		for _, place := range document.Sources(p) {
			segment := document.Segments[place.Segment]
			kind := segment.Kind()
			oneValue := kind == extract.Attribute || kind == extract.Header || kind == extract.Value
			text := passage.WithSequel(document.Text, place.Text, segment.Text().End, oneValue)
			if kind == extract.Prose && document.Format != extract.HTML && document.Format != extract.Mail {
				text = insideYAML(document.Text, text)
			}
			if last := len(joined) - 1; place.Segment == lastSegment && text.Start-joined[last].End <= bridge {
				joined[last].End = max(joined[last].End, text.End)
			} else {
				joined, lastSegment = append(joined, text), place.Segment
			}
		}
	}
	var places []extract.Place
	for _, text := range joined {
		places = append(places, document.Sources(text)...)
	}
	return places
}

// replace puts the marker in a place's first stretch of text, and empties the others.
// It keeps markup, and those of the sorted spans of syntax that lie in the place.
func replace(document *extract.Document, place extract.Place, syntax []span.Span) []edit {
	marker := Marker
	if via := document.Via(document.Segments[place.Segment]); document.Format == extract.Mail && len(via) > 0 && via[0] == unmask.Base64.String() {
		marker = base64.StdEncoding.EncodeToString([]byte(Marker))
	}
	from := sort.Search(len(syntax), func(i int) bool { return syntax[i].Start >= place.Start })
	to := sort.Search(len(syntax), func(i int) bool { return syntax[i].Start >= place.End })
	keep := append(document.Markup(place), syntax[from:to]...)
	if document.Format == extract.HTML {
		keep = append(keep, plainTags(document.Input, place.Span)...)
	}
	var edits []edit
	for _, s := range subtract([]span.Span{place.Span}, keep) {
		edits, marker = append(edits, edit{s, marker}), ""
	}
	return edits
}

var plainTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`</?[\w:.-]{1,32}(?:\s+[\w:.-]{1,32}="[^"\s]{0,64}")*\s*/?>`)
})

// plainTags returns the tags at s that hold no sentence. XML's are read as words, but must stay.
func plainTags(input []byte, s span.Span) []span.Span {
	const margin = 256
	from := max(s.Start-margin, 0)
	var tags []span.Span
	for _, match := range plainTag().FindAllIndex(input[from:min(s.End+margin, len(input))], -1) {
		tags = append(tags, span.Span{Start: from + match[0], End: from + match[1]})
	}
	return tags
}

func subtract(spans, less []span.Span) []span.Span {
	end := 0
	for _, s := range spans {
		end = max(end, s.End)
	}
	return span.Complement(append(span.Complement(spans, end), less...), end)
}

// apply makes the edits, of which those that overlap become one.
func apply(input []byte, edits []edit) []byte {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End)) })
	output, done := make([]byte, 0, len(input)), 0
	for _, e := range edits {
		if e.Start >= done {
			output = append(append(output, input[done:e.Start]...), e.with...)
		}
		done = max(done, e.End)
	}
	return append(output, input[done:]...)
}
