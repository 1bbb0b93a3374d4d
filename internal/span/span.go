// Package span is arithmetic on byte ranges.
package span

import (
	"cmp"
	"slices"
	"sort"
)

// A Span is the bytes from Start up to, but not including, End.
type Span struct{ Start, End int }

// Len returns the number of bytes in s.
func (s Span) Len() int { return s.End - s.Start }

// Merge returns the bytes of spans as sorted, non-empty spans that neither
// overlap nor touch. It leaves its argument as it was.
func Merge(spans []Span) []Span {
	sorted := slices.Clone(spans)
	slices.SortFunc(sorted, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	merged := sorted[:0]
	for _, s := range sorted {
		switch last := len(merged) - 1; {
		case s.Len() <= 0:
		case last >= 0 && s.Start <= merged[last].End:
			merged[last].End = max(merged[last].End, s.End)
		default:
			merged = append(merged, s)
		}
	}
	return merged
}

// Overlaps reports whether s shares a byte with one of merged, which is as Merge returns it.
func Overlaps(merged []Span, s Span) bool {
	i := sort.Search(len(merged), func(i int) bool { return merged[i].End > s.Start })
	return i < len(merged) && merged[i].Start < s.End
}

// Complement returns the parts of [0, length) that no span covers.
func Complement(spans []Span, length int) []Span {
	var rest []Span
	next := 0
	for _, s := range Merge(spans) {
		if end := min(s.Start, length); next < end {
			rest = append(rest, Span{next, end})
		}
		next = max(next, s.End)
	}
	if next < length {
		rest = append(rest, Span{next, length})
	}
	return rest
}
