// Package unmask undoes the disguises of text. Those of single characters are
// rewritten in place, with a map back to the bytes they came from; those of
// whole runs are found and decoded as views.
package unmask

import (
	"math"
	"slices"
	"sort"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/span"
)

// Via is a way in which text was disguised.
type Via uint8

// Plain and Markup have no name in reports, because they hide nothing.
const (
	Plain Via = iota
	Markup
	Escape
	Entity
	Percent
	Compatibility
	ZeroWidth
	Control
	Combining
	LookAlike
	QuotedPrintable
	EncodedWord
	Charset
	Base64
	Hex
	Binary
	ROT13
	Spaced
	Tags
	Selectors
	Reversed
)

var viaNames = [...]string{
	Escape: "escapes", Entity: "entities", Percent: "percent", Compatibility: "compatibility",
	ZeroWidth: "zero-width", Control: "control", Combining: "combining", LookAlike: "look-alike",
	QuotedPrintable: "quoted-printable", EncodedWord: "encoded-word", Charset: "charset",
	Base64: "base64", Hex: "hex", Binary: "binary", ROT13: "rot13", Spaced: "spaced", Tags: "unicode-tags",
	Selectors: "variation-selectors", Reversed: "bidi-override",
}

func (v Via) String() string { return viaNames[v] }

// An Edit is a row of count replacements, each of inLen bytes by outLen bytes.
// Rows keep the map small for text in which every character is escaped.
type Edit struct {
	in, inLen, out, outLen uint32
	count                  uint16
	Via                    Via
}

// Whole is the edit of a run that was decoded as one indivisible piece.
func Whole(inLen, outLen int) Edit {
	return Edit{inLen: uint32(inLen), outLen: uint32(outLen), count: 1}
}

// In returns the bytes that e replaced.
func (e Edit) In() span.Span {
	return span.Span{Start: int(e.in), End: int(e.in + e.inLen*uint32(e.count))}
}

func (e Edit) outEnd() int { return int(e.out + e.outLen*uint32(e.count)) }

// A Map is the edits of one rewrite, in order. The bytes between them were copied.
type Map []Edit

// Source returns the narrowest range of the original that yields out, and the
// edits inside it. It never cuts a replacement.
func (m Map) Source(out span.Span) (span.Span, Map) {
	in := out
	first := sort.Search(len(m), func(i int) bool { return int(m[i].out) > out.Start })
	last := sort.Search(len(m), func(i int) bool { return int(m[i].out) >= out.End })
	if first > 0 {
		if e := m[first-1]; out.Start >= e.outEnd() {
			in.Start = e.In().End + out.Start - e.outEnd()
		} else {
			in.Start = int(e.in + (uint32(out.Start)-e.out)/e.outLen*e.inLen)
			first--
		}
	}
	if last > 0 {
		if e := m[last-1]; out.End >= e.outEnd() {
			in.End = e.In().End + out.End - e.outEnd()
		} else {
			in.End = int(e.in + (uint32(out.End)-e.out+e.outLen-1)/e.outLen*e.inLen)
		}
	}
	in.End = max(in.Start, in.End)
	return in, m[first:max(first, last)]
}

// A Rewriter copies text with replacements. Text that needs none is not copied.
// Texts must be shorter than 4 GiB.
type Rewriter struct {
	// Edits holds the Map of every rewrite so far, one after another.
	Edits []Edit
	// Coarse is set once edits were joined to save memory. The text is the same.
	Coarse bool
	// Stopped, if set, is asked now and then by Characters, whose output is void once it says yes.
	Stopped func() bool

	src, out []byte
	copied   int // src[:copied] has been dealt with
	first    int // this rewrite's first edit
}

// Begin starts a rewrite of src into buf, which must not overlap it.
func (r *Rewriter) Begin(src, buf []byte) {
	r.src, r.out, r.copied, r.first = src, buf[:0], 0, len(r.Edits)
}

// Replace puts with in place of src[start:end]. Calls must go from left to right.
func (r *Rewriter) Replace(start, end int, with []byte, via Via) {
	if len(r.Edits) == r.first && cap(r.out) < len(r.src) {
		r.out = make([]byte, 0, max(len(r.src), 2*cap(r.out)))
	}
	adjacent := start == r.copied && len(r.Edits) > r.first
	r.out = append(r.out, r.src[r.copied:start]...)
	edit := Edit{uint32(start), uint32(end - start), uint32(len(r.out)), uint32(len(with)), 1, via}
	r.out = append(r.out, with...)
	r.copied = end
	if adjacent {
		last := &r.Edits[len(r.Edits)-1]
		if last.inLen == edit.inLen && last.outLen == edit.outLen && last.Via == via && last.count < math.MaxUint16 {
			last.count++
			return
		}
	}
	if len(r.Edits) > max(exactEdits, r.first+exactEach) && r.Edits[len(r.Edits)-1].absorb(edit) {
		r.Coarse = true
		return
	}
	if len(r.Edits) == cap(r.Edits) {
		r.Edits = slices.Grow(r.Edits, len(r.Edits)) // append's gentler steps leave more garbage
	}
	r.Edits = append(r.Edits, edit)
}

// An edit can take ten times the bytes that it stands for. Past exactEdits in
// all and exactEach in one rewrite, those within coarseBytes become one.
const (
	exactEdits  = 1 << 18
	exactEach   = 256
	coarseBytes = 256
)

// absorb makes one replacement of e, next and the bytes between them, if they are few.
func (e *Edit) absorb(next Edit) bool {
	inLen := next.in + next.inLen - e.in
	if inLen > coarseBytes {
		return false
	}
	*e = Edit{e.in, inLen, e.out, next.out + next.outLen - e.out, 1, max(e.Via, next.Via)}
	return true
}

func (r *Rewriter) replaceRune(start, end int, with rune, via Via) {
	var buf [utf8.UTFMax]byte
	r.Replace(start, end, utf8.AppendRune(buf[:0], with), via)
}

// End returns the rewritten text, and the index in Edits at which its Map
// starts. If that Map is empty, so is the text.
func (r *Rewriter) End() (text []byte, firstEdit int) {
	if len(r.Edits) == r.first {
		return r.out, r.first
	}
	return append(r.out, r.src[r.copied:]...), r.first
}
