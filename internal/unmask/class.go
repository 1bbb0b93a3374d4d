package unmask

import (
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A class says what a character is to this package.
type class uint8

const (
	other   class = iota
	joining       // emoji, and the marks of scripts that are spelt with joiners
	letter        // of a script not named below
	cursive       // a letter of a script that is spelt with joiners
	latin
	foreign   // of a script that has look-alikes, but not one itself
	lookAlike // could pass for a Latin letter
	compatible
	invisible
	control
	accent
	selector
)

func (c class) isLetter() bool { return letter <= c && c <= lookAlike }

// A page describes 256 characters. Pages are filled on first use, so that
// start-up pays for no script that the input lacks.
type page struct {
	class [256]class
	plain [256]string // for compatible and lookAlike
}

var pages [unicode.MaxRune>>8 + 1]atomic.Pointer[page]

func pageOf(c rune) *page {
	if p := pages[c>>8].Load(); p != nil {
		return p
	}
	return fillPage(c >> 8)
}

func fillPage(number rune) *page {
	p := new(page)
	for i := range p.class {
		p.class[i], p.plain[i] = classify(number<<8 | rune(i))
	}
	if p.class == blankPage.class {
		p = &blankPage
	}
	pages[number].Store(p)
	return p
}

// blankPage stands for the thousands of unassigned pages.
var blankPage page

func classOf(c rune) class  { return pageOf(c).class[byte(c)] }
func plainOf(c rune) string { return pageOf(c).plain[byte(c)] }

// maxExpansion leaves out the few ligatures that stand for a whole phrase.
const maxExpansion = 12

var joinedScripts = []*unicode.RangeTable{
	unicode.Arabic, unicode.Syriac, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati,
	unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala,
	unicode.Myanmar, unicode.Khmer, unicode.Mongolian,
}

func classify(c rune) (class, string) {
	switch {
	case isTag(c):
		return other, ""
	case unicode.IsControl(c):
		return control, ""
	case isSelector(c):
		return selector, ""
	case unicode.In(c, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point):
		return invisible, ""
	case isAccent(c):
		return accent, ""
	}
	if plain, ok := styledLetter(c); ok {
		return compatible, string(plain)
	}
	// Spacing accents would turn into a space and a combining mark.
	if s := norm.NFKC.String(string(c)); s != string(c) && len(s) <= maxExpansion && (s == " " || s[0] != ' ') {
		return compatible, s
	}
	if plain, ok := translate(c, lookAlikes, lookAlikesPlain); ok {
		return lookAlike, string(plain)
	}
	joined := unicode.In(c, joinedScripts...)
	switch {
	case !unicode.IsLetter(c):
		if joined || c >= utf8.RuneSelf && unicode.In(c, unicode.So, unicode.Sk) {
			return joining, ""
		}
		return other, ""
	case joined:
		return cursive, ""
	case unicode.Is(unicode.Latin, c):
		return latin, ""
	case unicode.In(c, unicode.Cyrillic, unicode.Greek, unicode.Armenian, unicode.Cherokee):
		return foreign, ""
	}
	return letter, ""
}

// translate returns the byte of to that stands where c stands in from.
func translate(c rune, from, to string) (rune, bool) {
	before, _, ok := strings.Cut(from, string(c))
	if !ok {
		return 0, false
	}
	return rune(to[utf8.RuneCountInString(before)]), true
}

// styledLetter covers the decorative alphabets that NFKC does not.
func styledLetter(c rune) (rune, bool) {
	const negativeCircled, negativeSquared = '🅐', '🅰'
	for _, a := range [...]rune{negativeCircled, negativeSquared} {
		if a <= c && c < a+26 {
			return 'A' + c - a, true
		}
	}
	return translate(c, "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢɑɡ", "abcdefghijklmnopqrstuvwyzag")
}
