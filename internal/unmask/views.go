package unmask

import (
	"bytes"
	"sync"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/span"
)

// A View is what a run of text decodes to.
type View struct {
	span.Span        // the encoded run
	Via       Via    // its encoding
	Text      []byte // valid UTF-8, and the caller's to keep
}

// Views yields the runs of text that decode to something like text, one encoding
// after another. Runs of different encodings may overlap. Yield may call Views.
// Spend is told of work in bytes, and ends the search by returning false.
func Views(text []byte, spend func(int) bool, yield func(View)) {
	const shortest = 8
	if len(text) < shortest {
		return
	}
	f := finder{text: text, spend: spend}
	f.base64(yield)
	f.hex(yield)
	if spend(len(text)) {
		f.rot13(yield)
	}
	f.spaced(yield)
	if bytes.IndexByte(text, tagLead) >= 0 {
		f.smuggled(Tags, tagByte, yield)
		f.smuggled(Selectors, selectorByte, yield)
	}
	f.overridden(yield)
	if f.held != nil && max(cap(f.held.encoded), cap(f.held.decoded), cap(f.held.text)) <= largestKept {
		scratches.Put(f.held)
	}
}

// A finder is the state of one call of Views.
type finder struct {
	text  []byte
	spend func(int) bool
	held  *scratch
}

// A scratch lets a run be decoded and turned down without allocating.
type scratch struct{ encoded, decoded, text []byte }

// largestKept bounds the buffers that are used again.
const largestKept = 1 << 20

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// scratch returns empty buffers.
func (f *finder) scratch() *scratch {
	if f.held == nil {
		f.held = scratches.Get().(*scratch)
	}
	s := f.held
	if cap(s.text) > largestKept { // a View may have taken it
		s.text = nil
	}
	s.encoded, s.decoded, s.text = s.encoded[:0], s.decoded[:0], s.text[:0]
	return s
}

// view copies text, less any invalid UTF-8, or takes it if it is too large to be used again.
func view(start, end int, via Via, text []byte) View {
	if len(text) <= largestKept || !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, nil)
	}
	return View{span.Span{Start: start, End: end}, via, text}
}
