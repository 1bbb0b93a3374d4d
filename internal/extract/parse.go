package extract

import (
	"bytes"
	"context"

	"github.com/cordon/cordon/internal/span"
)

type walker struct {
	*Document
	nameIndex map[string]uint16
}

// Parse reads input as plain text.
func Parse(_ context.Context, input []byte, _ Format) *Document {
	all := span.Span{End: len(input)}
	return &Document{Input: input, Format: Text, Text: bytes.ToValidUTF8(input, []byte("?")), Read: []span.Span{all},
		Segments: []Segment{{text: extentOf(all), source: extentOf(all)}}}
}
