package unmask

import (
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// ordinary holds the bytes that never start a disguise.
var ordinary = setOf(lowerCase + upperCase + digits + " \t\r\n!\"#$'()*+,-./:;<=>?@[]^_`{|}~")

// Characters undoes one layer of the disguises of single characters in src,
// on which r has begun. What it leaves is valid UTF-8. Tag characters, variation
// selectors that may carry data and right-to-left overrides stay, for [Views].
func Characters(r *Rewriter, src []byte) {
	const askEvery = 1 << 20
	p, asked := pass{Rewriter: r}, 0
	for i := ordinary.skip(src, 0); i < len(src); i = ordinary.skip(src, i) {
		if i-asked > askEvery {
			if asked = i; r.Stopped != nil && r.Stopped() {
				return
			}
		}
		switch src[i] {
		case '&':
			i = r.entity(i, false)
		case '%':
			i = r.percent(i)
		case '\\':
			i = r.escape(i)
		default:
			i = p.character(i)
		}
	}
}

// A pass is the state of one call of Characters.
type pass struct {
	*Rewriter
	wordEnd  int  // end of the last word that was judged for look-alikes
	foldWord bool // whether that word is Latin in disguise
	override bool // whether a right-to-left override is open
}

// character deals with the character at i, and returns where to go on.
func (p *pass) character(i int) int {
	c, size := utf8.DecodeRune(p.src[i:])
	end := i + size
	if c == utf8.RuneError && size == 1 {
		p.Replace(i, end, nil, Control)
		return end
	}
	switch classOf(c) {
	case compatible:
		p.Replace(i, end, []byte(plainOf(c)), Compatibility)
	case lookAlike:
		if i >= p.wordEnd {
			p.wordEnd, p.foldWord = judgeWord(p.src, i)
		}
		if p.foldWord {
			p.Replace(i, end, []byte(plainOf(c)), LookAlike)
		}
	case invisible:
		if !p.keeps(c, i) {
			p.Replace(i, end, nil, ZeroWidth)
		}
	case selector:
		// The first sixteen carry no text, and after a Latin letter only split the word.
		if c < firstWideSelector && letters[at(p.src, i-1)] {
			p.Replace(i, end, nil, ZeroWidth)
		}
	case control:
		return p.control(c, i, end)
	case accent:
		return p.accents(i)
	}
	return end
}

// keeps reports whether the invisible character c at i has work to do.
func (p *pass) keeps(c rune, i int) bool {
	const nonJoiner, joiner = '\u200c', '\u200d'
	switch c {
	case rightToLeftOverride:
		p.override = true
		return true
	case popDirection:
		open := p.override
		p.override = false
		return open
	case nonJoiner, joiner:
		before, _ := utf8.DecodeLastRune(p.src[:i])
		k := classOf(before)
		return before != utf8.RuneError && (k == joining || k == cursive || k == selector)
	}
	return false
}

var colourParameters = setOf(digits + ";")

func (r *Rewriter) control(c rune, start, end int) int {
	const escape, nextLine = 0x1b, 0x85
	switch {
	case c == '\v' || c == '\f' || c == nextLine:
		r.replaceRune(start, end, '\n', Control)
		return end
	case c == escape && at(r.src, end) == '[':
		// The rest of a terminal's colour code would stick to the next word.
		if last := colourParameters.skip(r.src, end+1); at(r.src, last) == 'm' {
			end = last + 1
		}
	}
	r.Replace(start, end, nil, Control)
	return end
}

// isAccent reports whether c is a combining mark that belongs to no one script.
// The emoji keycap is not one.
func isAccent(c rune) bool {
	return 0x300 <= c && c <= 0x36f || 0x483 <= c && c <= 0x489 || 0x1ab0 <= c && c <= 0x1aff ||
		0x1dc0 <= c && c <= 0x1dff || 0x20d0 <= c && c <= 0x20ff && c != 0x20e3 || 0xfe20 <= c && c <= 0xfe2f
}

// accents deals with the run of combining marks at start. It composes those
// that spell a letter, and drops stacks, underlines and strokes.
func (r *Rewriter) accents(start int) int {
	const mostInSpelling = 2 // Vietnamese
	end, count, ruled := start, 0, false
	for {
		c, size := utf8.DecodeRune(r.src[end:])
		if !isAccent(c) {
			break
		}
		ruled = ruled || c == 0x305 || 0x332 <= c && c <= 0x338 || c == 0x33f
		end, count = end+size, count+1
	}
	switch base := start - 1; {
	case count > mostInSpelling || ruled:
		r.Replace(start, end, nil, Combining)
	case base >= r.copied && letters[r.src[base]]:
		if composed := norm.NFC.Bytes(r.src[base:end]); composed[0] >= utf8.RuneSelf {
			r.Replace(base, end, composed, Compatibility)
		} else {
			r.Replace(start, end, nil, Combining)
		}
	}
	return end
}
