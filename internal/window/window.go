// Package window is the one splitter, for the models and the reviewer alike.
package window

import (
	"iter"

	"github.com/cordon/cordon/internal/span"
)

// Split returns windows of at most size units that cover length units. Any
// span of at most overlap units lies whole inside at least one of them.
// It panics unless 0 <= overlap < size.
func Split(length, size, overlap int) iter.Seq[span.Span] {
	if overlap < 0 || overlap >= size {
		panic("window: overlap must be less than size")
	}
	return func(yield func(span.Span) bool) {
		for start := 0; start < length; start += size - overlap {
			end := min(start+size, length)
			if !yield(span.Span{Start: start, End: end}) || end == length {
				return
			}
		}
	}
}
