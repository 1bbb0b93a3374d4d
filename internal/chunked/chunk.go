package chunked

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/internal/window"
)

const (
	// usualOverlap is how many characters a chunk repeats, unless that is over a quarter of it.
	usualOverlap = 500
	// surroundings is how many characters go with a passage, on each side.
	surroundings = 400
	// focusBytes is about how much of the most suspect text the extra chunk holds.
	focusBytes = 1500
)

// A chunk is a range of a sheet, for one call.
type chunk struct {
	sheet *sheet
	// label repeats the path and marks of a value that began earlier.
	label []byte
	body  span.Span
}

func (c chunk) text() []byte { return slices.Concat(c.label, c.sheet.text[c.body.Start:c.body.End]) }

// covers returns the document's text that the chunk shows.
func (c chunk) covers() []span.Span { return c.sheet.behind(c.body) }

// split returns the first most chunks, of at most size characters, of the wanted text.
func split(document *extract.Document, wanted []span.Span, size, most int) []chunk {
	s := layOut(document, wanted, int(min(int64(size)*int64(most)*utf8.UTFMax, math.MaxInt32)))
	overlap := min(usualOverlap, size/4)
	end := max(len(s.text)-1, 0) // the last line needs no end
	text := s.text[:end]
	var chunks []chunk
	for start := 0; start < end && len(chunks) < most; {
		label := s.labelAt(start, size/4)
		body := span.Span{Start: start, End: window.End(text, start, size-utf8.RuneCount(label), overlap)}
		if chunks = append(chunks, chunk{s, label, body}); body.End == end {
			break
		}
		start = window.Next(text, body.End, overlap)
	}
	return chunks
}

// labelAt returns up to room characters of what an offset's line says of its value before that offset.
func (s *sheet) labelAt(at, room int) []byte {
	line := sort.Search(len(s.labels), func(i int) bool { return s.labels[i].Start > at }) - 1
	label := s.text[s.labels[line].Start:min(s.labels[line].End, at)]
	return label[window.Backward(label, len(label), room):]
}

// around returns the part of c that holds a range of its sheet and the surroundings.
func (c chunk) around(passage span.Span, size int) chunk {
	body := widen(c.sheet.text, passage, surroundings)
	body = span.Span{Start: max(body.Start, c.body.Start), End: min(body.End, c.body.End)}
	room := size - utf8.RuneCount(c.sheet.text[body.Start:body.End])
	return chunk{c.sheet, c.sheet.labelAt(body.Start, room), body}
}

// widen adds about n characters on each side, and ends at spaces if it can.
func widen(text []byte, s span.Span, n int) span.Span {
	const longestWord = 40
	end := window.Forward(text, s.End, n)
	for i := end; i < min(end+longestWord, len(text)); i++ {
		if text[i] == ' ' || text[i] == '\n' {
			end = i
			break
		}
	}
	return span.Span{Start: window.Next(text, s.Start, n), End: end}
}

// passages returns hits with n characters of their surroundings, sorted and apart.
func passages(document *extract.Document, hits []detect.Hit, n int) []span.Span {
	spans := make([]span.Span, len(hits))
	for i, hit := range hits {
		spans[i] = widen(document.Text, hit.Span, n)
	}
	return span.Merge(spans)
}

// focus returns a short chunk of the most suspect passages, or none.
func focus(document *extract.Document, suspects []detect.Hit, size int) []chunk {
	const margin = surroundings / 4
	suspects = slices.SortedStableFunc(slices.Values(suspects), func(a, b detect.Hit) int { return cmp.Compare(b.Score, a.Score) })
	n := 0
	for room := min(focusBytes, size/2); n < len(suspects) && room > 0; n++ {
		room -= suspects[n].Len() + 2*margin
	}
	return split(document, passages(document, suspects[:n], margin), size, 1)
}

// withWordless adds to ranges of text the stretches between them that have nothing to read.
func withWordless(text []byte, spans []span.Span) []span.Span {
	for _, rest := range span.Complement(spans, len(text)) {
		if wordless(text[rest.Start:rest.End]) {
			spans = append(spans, rest)
		}
	}
	return span.Merge(spans)
}
