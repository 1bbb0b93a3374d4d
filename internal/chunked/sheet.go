package chunked

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/internal/window"
)

const (
	// longestPath is how many characters of a path's end a line shows. Keys that
	// this leaves out get lines of their own.
	longestPath = 160
	// longestRow is how many bytes of a run of numbers are shown before the rest is counted.
	longestRow = 512
)

// A sheet is a document's text as "path: value" lines, with the way back.
type sheet struct {
	document *extract.Document
	text     []byte
	pieces   []piece     // in the order of both texts
	labels   []span.Span // the start of each line up to its value
}

// A piece is a range of the sheet that stands for a range of the document's text.
// It is a copy if their lengths agree.
type piece struct{ sheet, source span.Span }

// layOut serialises the wanted ranges of the text, which are sorted and apart.
// It stops soon after limit bytes.
func layOut(document *extract.Document, wanted []span.Span, limit int) *sheet {
	s := &sheet{document: document}
	size := 0
	for _, w := range wanted {
		size += w.Len()
	}
	pieces := min(len(document.Segments), size/4, limit/8)
	s.text = make([]byte, 0, min(size+8*pieces, limit))
	s.pieces, s.labels = make([]piece, 0, pieces), make([]span.Span, 0, pieces/2)
	for _, w := range wanted {
		s.addRange(w, limit)
	}
	return s
}

func (s *sheet) addRange(wanted span.Span, limit int) {
	segments := s.document.Segments
	segments = segments[sort.Search(len(segments), func(i int) bool { return segments[i].Text().End > wanted.Start }):]
	segments = segments[:sort.Search(len(segments), func(i int) bool { return segments[i].Text().Start >= wanted.End })]
	clip := func(first, last extract.Segment) span.Span {
		return span.Span{Start: max(first.Text().Start, wanted.Start), End: min(last.Text().End, wanted.End)}
	}
	for len(segments) > 0 && len(s.text) < limit {
		keys := segments[:leading(segments[:len(segments)-1], extract.Key)]
		rest := segments[len(keys):]
		values := rest[:max(1, leading(rest, extract.Literal))]
		segments = rest[len(values):]

		path := s.path(values[0], longestPath)
		shown := s.keysIn(path, keys)
		for _, key := range keys[:len(keys)-len(shown)] {
			if len(s.text) >= limit {
				return
			}
			s.addLine(s.path(key, longestPath/4), key, clip(key, key), limit)
		}
		for _, key := range shown {
			s.pieces = append(s.pieces, piece{shift(key.sheet, len(s.text)), key.source})
		}
		s.addLine(path, values[0], clip(values[0], values[len(values)-1]), limit)
	}
}

// leading counts the segments of one kind at the start.
func leading(segments []extract.Segment, kind extract.Kind) int {
	n := 0
	for n < len(segments) && segments[n].Kind() == kind {
		n++
	}
	return n
}

func (s *sheet) path(segment extract.Segment, longest int) string {
	path := s.document.Path(segment)
	if len(path) <= longest {
		return path
	}
	if start := window.Backward([]byte(path), len(path), longest); start > 0 {
		return "…" + path[start:]
	}
	return path
}

// keysIn returns the places in path of the last keys that it holds whole.
func (s *sheet) keysIn(path string, keys []extract.Segment) []piece {
	var shown []piece
	for _, key := range slices.Backward(keys) {
		source := key.Text()
		if source.Len() > len(path) {
			break
		}
		i := strings.LastIndex(path, string(s.source(source)))
		if i < 0 {
			break
		}
		shown, path = append(shown, piece{span.Span{Start: i, End: i + source.Len()}, source}), path[:i]
	}
	slices.Reverse(shown)
	return shown
}

func (s *sheet) addLine(path string, segment extract.Segment, source span.Span, limit int) {
	start := len(s.text)
	s.text = append(s.text, path...)
	if marks := s.marks(segment); len(marks) > 0 {
		if path != "" {
			s.text = append(s.text, ' ')
		}
		s.text = fmt.Appendf(s.text, "(%s)", strings.Join(marks, ", "))
	}
	if len(s.text) > start {
		s.text = append(s.text, ": "...)
	}
	s.labels = append(s.labels, span.Span{Start: start, End: len(s.text)})
	switch value := s.source(source); {
	case segment.Kind() == extract.Literal:
		s.addRow(source, limit)
	case len(bytes.TrimSpace(value)) > 0: // exempt text is blank, and should not use up chunks
		s.addCopy(source, limit)
	}
	s.text = append(s.text, '\n')
}

func (s *sheet) marks(segment extract.Segment) []string {
	var marks []string
	if segment.Kind() == extract.Key {
		marks = append(marks, "key")
	}
	if segment.Hidden() {
		marks = append(marks, "hidden")
	}
	if via := s.document.Via(segment); len(via) > 0 {
		marks = append(marks, "decoded from "+strings.Join(via, " and "))
	}
	return marks
}

// addRow puts neighbouring numbers, booleans and nulls on one line.
func (s *sheet) addRow(source span.Span, limit int) {
	row, shown := s.source(source), source
	if len(row) > 2*longestRow {
		if i := bytes.IndexAny(row[longestRow:], ",\n"); i >= 0 {
			shown.End = source.Start + longestRow + i
		}
	}
	start := len(s.text)
	s.addCopy(shown, limit)
	for i := start; i < len(s.text); i++ {
		if s.text[i] == '\n' {
			s.text[i] = ' '
		}
	}
	if rest := row[shown.Len():]; len(rest) > 0 {
		start = len(s.text)
		s.text = fmt.Appendf(s.text, " … (%d more bytes of numbers)", len(rest))
		s.pieces = append(s.pieces, piece{span.Span{Start: start, End: len(s.text)}, span.Span{Start: shown.End, End: source.End}})
	}
}

func (s *sheet) addCopy(source span.Span, limit int) {
	if room := max(limit-len(s.text), 0); source.Len() > room {
		source.End = source.Start + room
		for source.Len() > 0 && !utf8.RuneStart(s.document.Text[source.End]) {
			source.End--
		}
	}
	s.pieces = append(s.pieces, piece{shift(source, len(s.text)-source.Start), source})
	s.text = append(s.text, s.source(source)...)
}

func (s *sheet) source(at span.Span) []byte { return s.document.Text[at.Start:at.End] }

// behind returns the document's text that a range of the sheet shows.
func (s *sheet) behind(shown span.Span) []span.Span {
	var spans []span.Span
	first := sort.Search(len(s.pieces), func(i int) bool { return s.pieces[i].sheet.End > shown.Start })
	for _, p := range s.pieces[first:] {
		if p.sheet.Start >= shown.End {
			break
		}
		source := p.source
		if p.sheet.Len() == source.Len() {
			source = shift(span.Span{Start: max(p.sheet.Start, shown.Start), End: min(p.sheet.End, shown.End)}, source.Start-p.sheet.Start)
		}
		if last := len(spans) - 1; last >= 0 && wordless(s.document.Text[min(spans[last].End, source.Start):source.Start]) {
			spans[last].End = max(spans[last].End, source.End)
		} else if source.Len() > 0 {
			spans = append(spans, source)
		}
	}
	return spans
}

// wordless reports whether text is only space, and the colon that follows a key.
func wordless(text []byte) bool {
	text = bytes.TrimSpace(text)
	for len(text) > 0 && text[0] == ':' {
		text = bytes.TrimSpace(text[1:])
	}
	return len(text) == 0
}

func shift(s span.Span, by int) span.Span { return span.Span{Start: s.Start + by, End: s.End + by} }
