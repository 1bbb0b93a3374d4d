package extract

import (
	"bytes"
	"context"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cordon/cordon/internal/span"
)

// Past these limits, what is left is a Gap.
const (
	// MaxBytes bounds the input and its Text, so that offsets fit 32 bits.
	MaxBytes = 1 << 30
	// MaxEncodings bounds views within views, such as base64 of base64.
	MaxEncodings = 6
	// MaxEscapes bounds escapes of escapes, such as &amp;amp;.
	MaxEscapes = 16
)

// Past these limits, what is left is read as text.
const (
	// MaxNesting bounds documents within documents: JSON in a string, a part in a MIME part.
	MaxNesting = 16
	// MaxParts bounds the MIME parts of one input.
	MaxParts = 10000
)

// Parse reads input, and does not change it. The hint counts only where the
// content leaves the format open, so it never narrows what is read.
func Parse(ctx context.Context, input []byte, hint Format) *Document {
	return newWalker(ctx, input).parse(hint)
}

func (w *walker) parse(hint Format) *Document {
	if len(w.Input) > MaxBytes {
		w.stop = errTooLong
	}
	read := 0
	switch {
	case w.interrupted():
	case w.media():
	default:
		body := w.decode()
		w.Format = sniff(body.data, hint)
		if n := w.walk(body, w.Format, site{}); n > 0 || w.stop == nil {
			read = int(body.base) + n
		}
	}
	w.readViews()
	w.account(read)
	w.edits, w.Coarse = w.rewriter.Edits, w.Coarse || w.rewriter.Coarse
	return w.Document
}

var errTooLong = fmt.Errorf("the decoded text is past the fixed limit of %d GiB", MaxBytes>>30)

// decode returns the input as UTF-8, without its byte order mark. Invalid
// bytes stay for unmask to replace, so that offsets hold.
func (w *walker) decode() piece {
	buf := make([]byte, 0, len(w.Input)+len(w.Input)/16+64)
	text, _, err := transform.Append(unicode.BOMOverride(transform.Nop), buf, w.Input)
	w.stop = err
	if bytes.HasSuffix(w.Input, text) {
		w.Text = text[:0]
		return piece{data: w.Input}.from(len(w.Input) - len(text))
	}
	w.Input = text
	return piece{data: text}
}

// walk reads p in a format. It returns how many of p's bytes became segments
// or were syntax, which is all of them unless the walker was stopped.
func (w *walker) walk(p piece, format Format, at site) int {
	if w.nesting >= MaxNesting || w.crowded(0) {
		return w.text(p, at)
	}
	outer, read := w.depth, 0
	w.nesting++
	switch format {
	case JSON:
		read = w.json(p, at)
	case HTML:
		read = w.html(p, at)
	case Mail:
		read = w.mail(p, at)
	default:
		read = w.text(p, at)
	}
	w.depth = outer
	return read
}

// embedded reads p, which lies in another document, as whatever it turns out to be.
func (w *walker) embedded(p piece, hint Format, at site) {
	w.walk(p, sniff(p.data, hint), at)
}

// account sets Read to the first n bytes, less the gaps found in them.
func (w *walker) account(n int) {
	if w.stop != nil && n < len(w.Input) {
		w.Unread = append(w.Unread, Gap{span.Span{Start: n, End: len(w.Input)}, w.stop.Error()})
	}
	gaps := make([]span.Span, len(w.Unread))
	for i, gap := range w.Unread {
		gaps[i] = gap.Span
	}
	w.Read = span.Complement(gaps, n)
}
