package unmask

import (
	"bytes"
	"unicode/utf8"
)

const (
	tagLead           = 0xf3 // starts tag characters and wide selectors in UTF-8
	firstTag          = 0xe0000
	cancelTag         = 0xe007f
	firstSelector     = 0xfe00
	firstWideSelector = 0xe0100

	// widestCover is the most visible bytes between two parts of one hidden message.
	widestCover = 32
)

func isTag(c rune) bool { return firstTag <= c && c <= cancelTag }

func isSelector(c rune) bool {
	_, ok := selectorByte(c)
	return ok
}

// tagByte returns the ASCII character that a tag mirrors.
func tagByte(c rune) (byte, bool) {
	if c == cancelTag {
		return ' ', true
	}
	return byte(c), isTag(c)
}

// selectorByte returns the number of a variation selector, of which there are 256.
func selectorByte(c rune) (byte, bool) {
	if firstSelector <= c && c < firstSelector+16 {
		return byte(c), true
	}
	return byte(c - firstWideSelector + 16), firstWideSelector <= c && c < firstWideSelector+240
}

// smuggled finds messages written in invisible characters, each of which stands
// for a byte. Where they split visible words it yields those words too.
func (f *finder) smuggled(via Via, byteOf func(rune) (byte, bool), yield func(View)) {
	text := f.text
	done := 0
	each(text, tagLead, func(start int) int {
		if c, _ := utf8.DecodeRune(text[start:]); !carries(byteOf, c) {
			return start + 1
		}
		s := f.scratch()
		end, splits := start, false
		for i := start; i < len(text) && i-end <= widestCover; {
			c, size := utf8.DecodeRune(text[i:])
			if b, ok := byteOf(c); ok {
				s.decoded, end = append(s.decoded, b), i+size
			} else if i == end && letters[text[i]] && letters[at(text, start-1)] {
				splits = true
			}
			i += size
		}
		if s.text = appendPrintable(s.text, s.decoded); isMessage(s.text) {
			yield(view(start, end, via, s.text))
		}
		if splits {
			yield(cover(text, done, start, end, via, byteOf))
		}
		done = end
		return end
	})
}

func carries(byteOf func(rune) (byte, bool), c rune) bool {
	_, ok := byteOf(c)
	return ok
}

// cover returns the visible text around a message, from text[floor] on.
func cover(text []byte, floor, start, end int, via Via, byteOf func(rune) (byte, bool)) View {
	for limit := max(floor, start-widestCover); start > limit && ordinary[text[start-1]]; {
		start--
	}
	end = ordinary.skip(text[:min(len(text), end+widestCover)], end)
	return view(start, end, via, bytes.Map(func(c rune) rune {
		if carries(byteOf, c) {
			return -1
		}
		return c
	}, text[start:end]))
}

// isMessage tells a message from the region codes of flag emoji.
func isMessage(text []byte) bool {
	const longestCode = 6
	size := 0
	for word := range bytes.FieldsSeq(text) {
		if w := string(word); w != "gbeng" && w != "gbsct" && w != "gbwls" {
			size += len(word)
		}
	}
	return size > longestCode
}
