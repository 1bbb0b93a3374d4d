package extract

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/cordon/cordon/internal/unmask"
)

// A view is a second reading of some text. It waits until the first is complete.
type view struct {
	piece
	depth depth
	hint  Format
	site  site
}

type viewQueue struct {
	views  []view
	viewed view        // the segment that unmask.Views is searching
	batch  unmask.View // its views that are not queued yet
	onView func(unmask.View)
	onWork func(int) bool
}

// findViews queues the views of a segment's unmasked text.
func (w *walker) findViews(p piece, at site) {
	if !w.spend(len(p.data)) {
		return
	}
	w.viewed.piece, w.viewed.site = p, at
	unmask.Views(p.data, w.onWork, w.onView)
	w.queueBatch()
	if at.kind() != Script && bytes.IndexByte(p.data, '<') >= 0 {
		w.joinLines(p, at)
	}
}

// batchBytes is the stretch of text whose views become one when the index is crowded.
const batchBytes = 4 << 10

func (w *walker) decodedView(v unmask.View) {
	if b := &w.batch; b.Via == v.Via && b.End <= v.Start && v.End-b.Start <= batchBytes && w.crowded(0) {
		b.End, b.Text = v.End, append(append(b.Text, '\n'), v.Text...)
		return
	}
	w.queueBatch()
	w.batch = v
}

func (w *walker) queueBatch() {
	v, at := w.batch, w.viewed.site
	if w.batch = (unmask.View{}); v.Via == unmask.Plain {
		return
	}
	if v.Via == unmask.Tags || v.Via == unmask.Selectors {
		at = at.hide()
	}
	w.queue(w.whole(w.viewed.at(v.Span), v.Text, v.Via), Auto, at)
}

// whole returns out as a decoding of p whose parts have no place of their own.
func (w *walker) whole(p piece, out []byte, via unmask.Via) piece {
	w.rewriter.Edits = append(grow(w.rewriter.Edits, 1), unmask.Whole(len(p.data), len(out)))
	return w.derive(p, out, len(w.rewriter.Edits)-1, via)
}

var tooManyEncodings = fmt.Sprintf("encodings are nested past the fixed limit of %d deep", MaxEncodings)

// queue keeps p, whose bytes must last, to be read after all else.
func (w *walker) queue(p piece, hint Format, at site) {
	if len(p.data) == 0 {
		return
	}
	if w.encodings == MaxEncodings {
		w.gap(p, tooManyEncodings)
		return
	}
	inside := w.depth
	inside.encodings++
	w.views = append(grow(w.views, 1), view{p, inside, hint, at.as(Prose)})
}

// readViews reads the queued views, and those found in them.
func (w *walker) readViews() {
	for i := 0; i < len(w.views); i++ {
		v := w.views[i]
		w.views[i].data = nil // Text gets a copy
		if w.stop == nil {
			w.depth = v.depth
			w.embedded(v.piece, v.hint, v.site)
		}
		if w.stop != nil {
			w.gap(v.piece, w.stop.Error())
		}
	}
}

// charsetView queues p as read in the charset that it declares, if that makes a difference.
func (w *walker) charsetView(p piece, label string, hint Format, at site) (queued bool) {
	encoding, err := htmlindex.Get(label)
	if err != nil || encoding == unicode.UTF8 || w.transcoded {
		return false
	}
	// Words in a single-byte charset are not valid UTF-8 unless they are ASCII.
	if _, singleByte := encoding.(*charmap.Charmap); singleByte && utf8.Valid(p.data) {
		return false
	}
	text, err := encoding.NewDecoder().Bytes(p.data)
	if err != nil || bytes.Equal(text, p.data) {
		return false
	}
	w.transcoded = true
	w.queue(w.whole(p, text, unmask.Charset), hint, at)
	w.transcoded = false
	return true
}

// charsetName returns the one name of the charset with a label, or "".
func charsetName(label string) string {
	encoding, err := htmlindex.Get(label)
	if err != nil {
		return ""
	}
	name, _ := htmlindex.Name(encoding)
	return name
}
