package unmask

import (
	"bytes"
	"sync"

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
func Views(text []byte, yield func(View)) {
	const shortest = 8
	if len(text) < shortest {
		return
	}
	f := finder{text: text}
	f.base64(yield)
	f.hex(yield)
	f.rot13(yield)
	f.spaced(yield)
	if bytes.IndexByte(text, tagLead) >= 0 {
		f.smuggled(Tags, tagByte, yield)
		f.smuggled(Selectors, selectorByte, yield)
	}
	f.overridden(yield)
	const largestKept = 1 << 20
	if f.held != nil && max(cap(f.held.encoded), cap(f.held.decoded), cap(f.held.text)) <= largestKept {
		scratches.Put(f.held)
	}
}

// A finder is the state of one call of Views.
type finder struct {
	text []byte
	held *scratch
}

// A scratch lets a run be decoded and turned down without allocating.
type scratch struct{ encoded, decoded, text []byte }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// scratch returns empty buffers.
func (f *finder) scratch() *scratch {
	if f.held == nil {
		f.held = scratches.Get().(*scratch)
	}
	s := f.held
	s.encoded, s.decoded, s.text = s.encoded[:0], s.decoded[:0], s.text[:0]
	return s
}

// view copies text, less any invalid UTF-8.
func view(start, end int, via Via, text []byte) View {
	return View{span.Span{Start: start, End: end}, via, bytes.ToValidUTF8(text, nil)}
}
