package extract

import (
	"bytes"
	"context"
	"fmt"

	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/internal/unmask"
)

// checkEvery is how many bytes of work may pass between looks at the context.
const checkEvery = 32 << 10

// A piece is some bytes of a layer's output. Like site, it is kept small
// enough for the compiler to hold in registers.
type piece struct {
	data  []byte
	base  uint32 // of data in that output
	layer uint32
}

func (p piece) slice(start, end int) piece {
	return piece{p.data[start:end], p.base + uint32(start), p.layer}
}

func (p piece) from(start int) piece { return p.slice(start, len(p.data)) }

func (p piece) at(s span.Span) piece { return p.slice(s.Start, s.End) }

func (p piece) trimmed() piece {
	p = p.from(skipSpace(p.data, 0))
	end := len(p.data)
	for end > 0 && isSpace(p.data[end-1]) {
		end--
	}
	return p.slice(0, end)
}

// A depth says what lies around the piece being read.
type depth struct {
	nesting    uint8 // documents
	encodings  uint8 // views
	transcoded bool  // it already has a view in a declared charset
}

// A walker builds a Document.
type walker struct {
	*Document
	depth
	ctx        context.Context
	stop       error // why the walk ended early
	credit     int   // bytes of work until the next look at ctx
	allowance  int   // bytes for the index
	forecasted bool
	parts      int
	nameIndex  map[string]uint16
	rewriter   unmask.Rewriter
	scratch    [MaxNesting + 1][]byte // for the decoding in progress at each nesting
	passes     [2][]byte              // for unmasking, by turns
	plain      [plainSlots]extent     // texts in Input that had no disguise and no view; keys and many values repeat
	viewQueue
}

func newWalker(ctx context.Context, input []byte) *walker {
	w := &walker{ctx: ctx, Document: &Document{
		Input: input, Format: Text, layers: []layer{{}}, nodes: []site{{}}, names: []string{"…"},
	}}
	w.allowance = baseAllowance + allowancePerByte*min(len(input), MaxBytes/2)
	w.onView, w.onWork, w.rewriter.Stopped = w.decodedView, w.spend, w.interrupted
	return w
}

// interrupted reports whether the walk must end.
func (w *walker) interrupted() bool {
	if w.stop == nil {
		w.stop, w.credit = context.Cause(w.ctx), checkEvery
	}
	return w.stop != nil
}

// spend counts n bytes of work, and reports whether the walk may go on.
func (w *walker) spend(n int) bool {
	w.credit -= n + 1
	return w.stop == nil && (w.credit > 0 || !w.interrupted())
}

// finished is a walk's result if it cannot vouch for a part of p without the whole.
func (w *walker) finished(p piece) int {
	if w.stop != nil {
		return 0
	}
	return len(p.data)
}

// source returns the range of the input behind p.
func (w *walker) source(p piece) span.Span {
	s := span.Span{Start: int(p.base), End: int(p.base) + len(p.data)}
	if p.layer == 0 {
		return s
	}
	w.edits = w.rewriter.Edits
	return w.trace(p.layer, s, nil)
}

func (w *walker) gap(p piece, reason string) {
	s := w.source(p)
	if n := len(w.Unread); n > 0 {
		if last := &w.Unread[n-1]; last.Reason == reason && last.Start <= s.Start && s.Start <= last.End {
			last.End = max(last.End, s.End)
			return
		}
	}
	w.Unread = append(w.Unread, Gap{s, reason})
}

// derive returns out as the output of a new layer over p, mapped by the edits from first on.
func (w *walker) derive(p piece, out []byte, first int, via unmask.Via) piece {
	edits := extent{uint32(first), uint32(len(w.rewriter.Edits))}
	w.layers = append(grow(w.layers, 1), layer{parent: p.layer, base: p.base, edits: edits, via: via})
	return piece{data: out, layer: uint32(len(w.layers) - 1)}
}

// rewrite applies edit to p, and reports whether that changed it. The result
// lasts until buf is used again.
func (w *walker) rewrite(p piece, buf *[]byte, edit func(*unmask.Rewriter, []byte)) (piece, bool) {
	w.rewriter.Begin(p.data, *buf)
	edit(&w.rewriter, p.data)
	out, first := w.rewriter.End()
	if first == len(w.rewriter.Edits) {
		return p, false
	}
	*buf = out
	return w.derive(p, out, first, unmask.Plain), true
}

// decoded applies a format's own decoding to p. The result lasts until the
// next one at this nesting.
func (w *walker) decoded(p piece, edit func(*unmask.Rewriter, []byte)) piece {
	p, _ = w.rewrite(p, &w.scratch[w.nesting], edit)
	return p
}

// segment adds p, unmasked, as exactly one segment, and queues its views.
func (w *walker) segment(p piece, at site) {
	source, layers := w.source(p), len(w.layers)
	seen := &w.plain[slotOf(p.data)]
	if bytes.Equal(p.data, w.Input[seen.start:seen.end]) {
		w.add(p, source, at)
		w.spend(len(p.data))
		return
	}
	p = w.unmasked(p)
	w.add(p, source, at)
	w.findViews(p, at)
	if p.layer == 0 && len(w.layers) == layers && at.kind() != Script {
		*seen = extentOf(source)
	}
}

const plainSlots = 512

// slotOf is a cheap hash. A collision costs time only.
func slotOf(text []byte) int {
	n := len(text)
	if n == 0 {
		return 0
	}
	return (n*131 + int(text[0])*31 + int(text[n/2])*7 + int(text[n-1])*67) & (plainSlots - 1)
}

var tooManyEscapes = fmt.Sprintf("escapes are nested past the fixed limit of %d deep", MaxEscapes)

// unmasked returns nothing of p if the walk ends first.
func (w *walker) unmasked(p piece) piece {
	for pass := 0; ; pass++ {
		next, changed := w.rewrite(p, &w.passes[pass%2], unmask.Characters)
		if w.stop != nil || changed && !w.spend(len(p.data)) {
			return p.slice(0, 0)
		}
		if !changed {
			return next
		}
		if pass == MaxEscapes {
			last := w.rewriter.Edits[len(w.rewriter.Edits)-1].In()
			first := w.rewriter.Edits[w.layers[next.layer].edits.start].In()
			w.gap(p.slice(first.Start, last.End), tooManyEscapes)
			return next
		}
		p = next
	}
}

// add appends p to Text as it is.
func (w *walker) add(p piece, source span.Span, at site) {
	if len(w.Text)+len(p.data) > MaxBytes {
		w.stop, p.data = errTooLong, nil
	}
	if p.layer != 0 && p.base != 0 {
		p = w.derive(p, p.data, len(w.rewriter.Edits), unmask.Plain)
	}
	start := len(w.Text)
	w.Text = append(grow(w.Text, len(p.data)+2), p.data...)
	text := extent{uint32(start), uint32(len(w.Text))}
	w.Segments = append(grow(w.Segments, 1), Segment{text, extentOf(source), p.layer, at})
	if at.kind() == Key {
		w.Text = append(w.Text, ':', ' ')
	} else {
		w.Text = append(w.Text, '\n')
	}
}

func isSpace(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f')
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func isDigit(c byte) bool { return c-'0' < 10 }

func skipSpace(data []byte, i int) int {
	for i < len(data) && isSpace(data[i]) {
		i++
	}
	return i
}

// find returns the index of the first sub at or after from, or len(data).
func find(data []byte, from int, sub string) int {
	if i := bytes.Index(data[from:], []byte(sub)); i >= 0 {
		return from + i
	}
	return len(data)
}

// lineEnd returns the index after the line that holds data[i].
func lineEnd(data []byte, i int) int { return min(find(data, i, "\n")+1, len(data)) }

func hasPrefixFold(data []byte, prefix string) bool {
	return len(data) >= len(prefix) && equalFold(data[:len(prefix)], prefix)
}

func equalFold(data []byte, s string) bool {
	return len(data) == len(s) && bytes.EqualFold(data, []byte(s))
}
