package redact

import (
	"strings"

	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/span"
)

// StripHidden returns the input with what a person would not see of its HTML
// emptied: hidden elements, comments, scripts, styles and attributes that hold prose.
func StripHidden(document *extract.Document) []byte {
	var hidden, visible []span.Span
	for _, segment := range document.Segments {
		if segment.Hidden() && strippable(segment.Kind(), document.AttributeName(segment)) {
			hidden = append(hidden, ownBytes(document, segment)...)
		}
	}
	if hidden = span.Merge(hidden); len(hidden) == 0 {
		return document.Input
	}
	// A sentence that is partly hidden is also read whole, as a hidden segment.
	for _, segment := range document.Segments {
		if !segment.Hidden() && segment.Kind() == extract.Prose && span.Overlaps(hidden, segment.Source()) {
			visible = append(visible, ownBytes(document, segment)...)
		}
	}
	var edits []edit
	for _, s := range subtract(hidden, visible) {
		edits = append(edits, edit{Span: s})
	}
	return apply(document.Input, edits)
}

// ownBytes returns a segment's text in the input, without markup. Encoded text has none.
func ownBytes(document *extract.Document, segment extract.Segment) []span.Span {
	places := document.Sources(segment.Text())
	if len(places) == 0 || len(document.Via(segment)) > 0 {
		return nil
	}
	return subtract([]span.Span{places[0].Span}, document.Markup(places[0]))
}

func strippable(kind extract.Kind, name string) bool {
	if kind != extract.Attribute {
		return kind == extract.Prose || kind == extract.Comment || kind == extract.Script
	}
	return name == "alt" || name == "title" || name == "content" || strings.HasPrefix(name, "aria-") || strings.HasPrefix(name, "data-")
}
