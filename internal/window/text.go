package window

import (
	"bytes"
	"unicode/utf8"
)

// breaks are the places to cut at, best first: line ends, then spaces.
var breaks = [...]string{"\n", " \t\n"}

// End returns the end of a window of at most size characters of UTF-8 text.
// It cuts after a line, else after a word, unless the line or word at the cut
// is too long for the next window too. Size must be at least three overlaps.
func End(text []byte, start, size, overlap int) int {
	limit := Forward(text, start, size)
	if limit == len(text) {
		return limit
	}
	earliest := Forward(text, start, 2*overlap)
	for _, separators := range breaks {
		i := bytes.LastIndexAny(text[earliest:limit], separators)
		if i < 0 {
			continue
		}
		end := earliest + i + 1
		if reach := Forward(text, end, size-2*overlap); reach == len(text) || bytes.ContainsAny(text[end:reach], separators) {
			return end
		}
	}
	return limit
}

// Next returns the start of the window after one that ends at end. It lies overlap
// characters back, or up to a quarter more if a line or word starts there. So any
// span of at most overlap characters lies whole inside one of the two windows.
func Next(text []byte, end, overlap int) int {
	latest := Backward(text, end, overlap)
	earliest := Backward(text, latest, overlap/4)
	for _, separators := range breaks {
		if i := bytes.LastIndexAny(text[earliest:latest], separators); i >= 0 {
			return earliest + i + 1
		}
	}
	return latest
}

// Forward returns the offset that is n characters after at, or len(text).
func Forward(text []byte, at, n int) int {
	for n > 0 && at < len(text) {
		end := at + min(n, len(text)-at)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		at, n = end, n-utf8.RuneCount(text[at:end])
	}
	return at
}

// Backward returns the offset that is n characters before at, or 0.
func Backward(text []byte, at, n int) int {
	for n > 0 && at > 0 {
		if at--; utf8.RuneStart(text[at]) {
			n--
		}
	}
	return at
}
