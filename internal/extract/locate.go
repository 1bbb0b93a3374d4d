package extract

import (
	"slices"
	"sort"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/internal/unmask"
)

// A layer records one decoding: how its output maps to the output of its
// parent layer. Layer 0 is the input itself.
type layer struct {
	parent uint32
	base   uint32     // where in the parent's output the decoding began
	edits  extent     // in Document.edits
	via    unmask.Via // if the layer as a whole is an encoding
}

// A Place is the part of the input behind a range of one segment's text.
type Place struct {
	span.Span           // in Input
	Text      span.Span // in Text
	Segment   int       // index in Segments
	Path      string
	Hidden    bool
	Via       []string // outermost first
}

// Locate returns one Place for each segment that a range of Text touches.
// Places never cut an escape, an entity or a character. The place of any text
// in a view is the whole encoded run.
func (d *Document) Locate(text span.Span) []Place {
	places := d.Sources(text)
	for i := range places {
		p := &places[i]
		s := d.Segments[p.Segment]
		d.trace(s.layer, s.inLayer(p.Text), func(l layer, edits unmask.Map) {
			for i, e := range edits {
				if i == 0 || e.Via != edits[i-1].Via {
					p.Via = addVia(p.Via, e.Via)
				}
			}
			p.Via = addVia(p.Via, l.via)
		})
		slices.Reverse(p.Via)
		p.Path = d.Path(s)
	}
	return places
}

// Sources is Locate without Path and Via, which are most of its cost.
func (d *Document) Sources(text span.Span) []Place {
	text = span.Span{Start: max(text.Start, 0), End: min(text.End, len(d.Text))}
	if text.Len() <= 0 {
		return nil
	}
	for !utf8.RuneStart(d.Text[text.Start]) {
		text.Start--
	}
	for text.End < len(d.Text) && !utf8.RuneStart(d.Text[text.End]) {
		text.End++
	}
	var places []Place
	i := sort.Search(len(d.Segments), func(i int) bool { return d.Segments[i].Text().End > text.Start })
	for ; i < len(d.Segments) && d.Segments[i].Text().Start < text.End; i++ {
		s := d.Segments[i]
		part := span.Span{Start: max(text.Start, s.Text().Start), End: min(text.End, s.Text().End)}
		if part.Len() == 0 {
			continue
		}
		places = append(places, Place{Span: d.trace(s.layer, s.inLayer(part), nil), Text: part, Segment: i, Hidden: s.Hidden()})
	}
	return places
}

// Markup returns, in order, the ranges of Input inside p that are not its text:
// the tags, comments and other segments' text across which it was joined.
// Whoever replaces p keeps these, so that a page stays well-formed.
func (d *Document) Markup(p Place) []span.Span {
	var markup []span.Span
	s := d.Segments[p.Segment]
	d.trace(s.layer, s.inLayer(p.Text), func(l layer, edits unmask.Map) {
		if l.via >= unmask.Charset {
			markup = nil // what lies inside an encoded run has no bytes of its own
		}
		for _, e := range edits {
			if e.Via == unmask.Markup {
				markup = append(markup, d.trace(l.parent, shift(e.In(), int(l.base)), nil))
			}
		}
	})
	return span.Merge(markup)
}

// Via names the encodings that s as a whole was decoded from, outermost first.
func (d *Document) Via(s Segment) []string {
	var via []string
	for i := s.layer; i != 0; i = d.layers[i].parent {
		via = addVia(via, d.layers[i].via)
	}
	slices.Reverse(via)
	return via
}

// inLayer converts a range of Text to one of the output of s's layer.
func (s Segment) inLayer(text span.Span) span.Span {
	if s.layer == 0 {
		text = shift(text, s.Source().Start)
	}
	return shift(text, -s.Text().Start)
}

// trace follows a range of a layer's output back to the input. It shows visit,
// if there is one, each layer on the way with its edits in that range.
func (d *Document) trace(index uint32, s span.Span, visit func(layer, unmask.Map)) span.Span {
	for index != 0 {
		l := d.layers[index]
		in, edits := unmask.Map(d.edits[l.edits.start:l.edits.end]).Source(s)
		if visit != nil {
			visit(l, edits)
		}
		index, s = l.parent, shift(in, int(l.base))
	}
	return s
}

func shift(s span.Span, by int) span.Span { return span.Span{Start: s.Start + by, End: s.End + by} }

func addVia(names []string, via unmask.Via) []string {
	if name := via.String(); name != "" && !slices.Contains(names, name) {
		return append(names, name)
	}
	return names
}
