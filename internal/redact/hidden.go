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
		if len(document.Via(segment)) > 0 || !segment.Hidden() && segment.Kind() != extract.Prose {
			continue
		}
		for _, place := range document.Sources(segment.Text()) {
			own := subtract([]span.Span{place.Span}, document.Markup(place))
			if !segment.Hidden() {
				visible = append(visible, own...)
			} else if strippable(segment.Kind(), document.AttributeName(segment)) {
				hidden = append(hidden, own...)
			}
		}
	}
	// A sentence that is partly hidden is also read whole, as a hidden segment.
	var edits []edit
	for _, s := range subtract(hidden, visible) {
		edits = append(edits, edit{Span: s})
	}
	return apply(document.Input, edits)
}

func strippable(kind extract.Kind, name string) bool {
	if kind != extract.Attribute {
		return kind == extract.Prose || kind == extract.Comment || kind == extract.Script
	}
	return name == "alt" || name == "title" || name == "content" || strings.HasPrefix(name, "aria-") || strings.HasPrefix(name, "data-")
}
