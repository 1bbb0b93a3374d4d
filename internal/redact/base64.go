package redact

import (
	"bytes"
	"context"
	"encoding/base64"
	"slices"

	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/span"
)

// removeInBase64 returns a run of the input encoded anew without the text of
// some places. It reports false if the run must go as a whole.
func removeInBase64(ctx context.Context, document *extract.Document, run span.Span, places []extract.Place) (string, bool) {
	source := document.Input[run.Start:run.End]
	content, err := base64.StdEncoding.AppendDecode(nil, source)
	if err != nil {
		return "", false
	}
	inner := extract.Parse(ctx, content, extract.Auto)
	passages := make([]span.Span, len(places))
	for i, place := range places {
		start := bytes.Index(inner.Text, document.Text[place.Text.Start:place.Text.End])
		if start < 0 || ctx.Err() != nil {
			return "", false
		}
		passages[i] = span.Span{Start: start, End: start + place.Text.Len()}
	}
	output, ok := Remove(ctx, inner, passages)
	if !ok || string(output) == Marker || len(inner.Input) != len(content) {
		return "", false
	}
	return wrappedAs(source, base64.StdEncoding.AppendEncode(nil, output)), true
}

// wrappedAs breaks encoded into lines like those of source.
func wrappedAs(source, encoded []byte) string {
	width := bytes.IndexAny(source, "\r\n")
	if width <= 0 {
		return string(encoded)
	}
	lineEnd := "\n"
	if source[width] == '\r' {
		lineEnd = "\r\n"
	}
	return string(bytes.Join(slices.Collect(slices.Chunk(encoded, width)), []byte(lineEnd)))
}
