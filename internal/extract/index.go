package extract

import "unsafe"

// The index is all that a Document holds beside its text. It can take ten times
// the bytes of the structure behind it, so it has an allowance. Once that is
// spent, what is left is read as plain text, which needs next to no index.
const (
	baseAllowance    = 24 << 20
	allowancePerByte = 2
)

func bytesOf[T any](s []T) int { return len(s) * int(unsafe.Sizeof(s[0])) }

// crowded reports whether the index, with some bytes more, has passed its allowance.
func (w *walker) crowded(more int) bool {
	// Views count for their decoded bytes too, and for what reading them will add.
	size := more + bytesOf(w.Segments) + bytesOf(w.nodes) + bytesOf(w.layers) + bytesOf(w.rewriter.Edits) + 8*bytesOf(w.views)
	w.Coarse = w.Coarse || size > w.allowance
	return w.Coarse
}

// A forecast sizes the index by the start of a large document, which spares
// it the copies that growing leaves behind.
type forecast struct{ done, total, allowance int }

// forecastAt returns a forecast once for an input, when enough of p is read.
func (w *walker) forecastAt(done int, p piece) (forecast, bool) {
	const large, sample = 16 << 10, 256 << 10
	if w.forecasted || w.nesting > 1 || len(p.data) < large || done < min(len(p.data)/16, sample) {
		return forecast{}, false
	}
	w.forecasted = true
	f := forecast{done, len(p.data), w.allowance}
	w.Segments, w.nodes, w.layers = reserve(f, w.Segments, 0), reserve(f, w.nodes, 0), reserve(f, w.layers, 0)
	w.rewriter.Edits = reserve(f, w.rewriter.Edits, 0)
	return f, true
}

// reserve returns s with room for the whole document, as if it had more elements by now.
func reserve[T any](f forecast, s []T, more int) []T {
	want := int(min(int64(len(s)+more)*int64(f.total)/int64(f.done), int64(f.allowance)/int64(unsafe.Sizeof(s[0]))))
	return grow(s, want+want/16-len(s))
}

// grow makes room for n more. It doubles, because append's gentler steps
// leave four times a large slice behind as garbage.
func grow[T any](s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	return append(make([]T, 0, max(2*len(s), len(s)+n, 16)), s...)
}
