package redact

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"sync"

	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/span"
)

// validJSON reports whether data is JSON or JSON Lines.
func validJSON(data []byte) bool {
	if data = bytes.TrimPrefix(data, []byte("\ufeff")); json.Valid(data) {
		return true
	}
	for line := range bytes.Lines(data) {
		if len(bytes.TrimSpace(line)) > 0 && !json.Valid(line) {
			return false
		}
	}
	return true
}

// yamlLead is what comes before a value on its line: an item's dash, a key, a quote.
var yamlLead = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[ \t]*(?:- +)*(?:[a-z_][\w.-]{0,31}: +)?(['"]?)`)
})

// insideYAML narrows a passage of plain text, so that its line keeps its lead and its closing quote.
func insideYAML(text []byte, s span.Span) span.Span {
	const longestLine = 4096
	from := max(s.Start-longestLine, 0)
	line := from + bytes.LastIndexByte(text[from:s.Start], '\n') + 1
	lead := yamlLead().FindSubmatchIndex(text[line:s.End])
	inside, quote := span.Span{Start: max(s.Start, line+lead[1]), End: s.End}, text[line+lead[2]:line+lead[3]]
	if inside.Len() > 0 && bytes.HasSuffix(text[:s.End], quote) {
		inside.End -= len(quote)
	}
	// If the value is gone and the line is still flagged, the lead was part of the passage.
	if inside.Len() <= 0 || string(text[inside.Start:inside.End]) == Marker {
		return s
	}
	return inside
}

// tableSyntax returns, in order, the separators, line ends and quotes of cells
// that lie in places, if the input is CSV.
func tableSyntax(document *extract.Document, places []extract.Place) []span.Span {
	input := document.Input
	separator, ok := separatorOf(input)
	if !ok || document.Format == extract.JSON {
		return nil
	}
	wanted := make([]span.Span, len(places))
	for i, place := range places {
		wanted[i] = place.Span
	}
	wanted = span.Merge(wanted)
	var syntax []span.Span
	for i, quoted := 0, false; i < len(input) && len(wanted) > 0; i++ {
		switch c := input[i]; {
		case c == '"' && quoted && i+1 < len(input) && input[i+1] == '"':
			i++
		case c == '"' || !quoted && (c == separator || c == '\n' || c == '\r'):
			quoted = quoted != (c == '"')
			for len(wanted) > 0 && wanted[0].End <= i {
				wanted = wanted[1:]
			}
			if len(wanted) > 0 && wanted[0].Start <= i {
				syntax = append(syntax, span.Span{Start: i, End: i + 1})
			}
		}
	}
	return syntax
}

// separatorOf returns the separator by which input is two or more rows of equal length.
func separatorOf(input []byte) (byte, bool) {
	header, _, _ := bytes.Cut(input, []byte("\n"))
	separator := slices.MaxFunc([]byte(",;\t"), func(a, b byte) int {
		return bytes.Count(header, []byte{a}) - bytes.Count(header, []byte{b})
	})
	// Prose has a space after its commas. A very long header would cost the reader much memory.
	const longestHeader = 1 << 20
	if len(header) > longestHeader || bytes.Count(header, []byte{separator}) == bytes.Count(header, []byte{separator, ' '}) {
		return 0, false
	}
	reader := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(input, []byte("\ufeff"))))
	reader.Comma, reader.ReuseRecord = rune(separator), true
	for rows := 0; ; rows++ {
		if _, err := reader.Read(); err != nil {
			return separator, rows > 1 && errors.Is(err, io.EOF)
		}
	}
}
