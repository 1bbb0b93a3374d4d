// Package extract turns a tool result into the text that an agent could read
// in it, with a way back from any of that text to the input's bytes.
package extract

import (
	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/internal/unmask"
)

// Format names a way to read the input.
type Format string

// Markdown, YAML and CSV are read as Text is.
const (
	Auto     Format = "auto"
	JSON     Format = "json"
	HTML     Format = "html"
	Mail     Format = "eml"
	Markdown Format = "markdown"
	YAML     Format = "yaml"
	CSV      Format = "csv"
	Text     Format = "text"
)

// A Document is a parsed input. Its methods are safe for concurrent use.
type Document struct {
	// Input is the caller's own slice, unless that was UTF-16: then it is the UTF-8 form.
	Input []byte
	// Format is what the input was read as. It does not promise that the input is well-formed.
	Format Format
	// Text is the unmasked text of all segments, in valid UTF-8. A newline
	// follows each segment, except that ": " follows a key.
	Text []byte
	// Segments are ordered by their position in Text. Views come last.
	Segments []Segment
	// Read is the merged ranges of Input that became segments or were pure syntax.
	Read []span.Span
	// Unread says why the rest is not in Read.
	Unread []Gap
	// Media is "image", "audio", "video", "pdf" or "archive" if the whole input is one.
	Media string
	// Coarse is set if the structure was too much to index. All text is there, but some
	// of it lacks its path and Hidden flag, and its places may take in their neighbours.
	Coarse bool

	layers []layer
	edits  []unmask.Edit
	nodes  []site   // the sites that have children
	names  []string // of elements, attributes and headers
}

// A Gap is a range of the input that was not read, or not decoded to the end.
type Gap struct {
	span.Span
	Reason string
}

// Kind is the part that a segment plays in its format.
type Kind uint8

// The kinds of segment.
const (
	Prose     Kind = iota // plain text, a page's text, a decoded view
	Key                   // a JSON key or a header's name
	Value                 // a JSON string, without its quotes
	Literal               // a JSON number, boolean or null; far into an array, a row of them
	Attribute             // an attribute's value, without its quotes
	Comment               // without its delimiters
	Script                // the content of a script or style element
	Header                // a mail header's value
	Tag                   // markup that holds words: an unknown tag or attribute name, a doctype
	Boundary              // a MIME delimiter line
)

// A Segment is one stretch of Document.Text that comes from one place in the input.
type Segment struct {
	text, source extent
	layer        uint32 // whose output the text is; 0 if it is a copy of source
	site         site
}

type extent struct{ start, end uint32 }

func extentOf(s span.Span) extent { return extent{uint32(s.Start), uint32(s.End)} }

func (e extent) span() span.Span { return span.Span{Start: int(e.start), End: int(e.end)} }

// Text returns the segment's range in Document.Text. It may be empty.
func (s Segment) Text() span.Span { return s.text.span() }

// Source returns the segment's range in Document.Input.
func (s Segment) Source() span.Span { return s.source.span() }

// Kind returns the part that the segment plays in its format.
func (s Segment) Kind() Kind { return s.site.kind() }

// Hidden reports whether a person looking at the rendered input would miss the segment.
func (s Segment) Hidden() bool { return s.site.hidden() }
