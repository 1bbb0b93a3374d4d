package unmask

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// Letters that pass for Latin ones, and in the same order the letters they pass for.
const (
	lookAlikes = "" +
		"асԁеһіјкӏорԛѕѵԝхуүАВСЕԌНІӀЈКМОРԚЅТѴԜХУҮ" + // Cyrillic
		"αειϳκηορτυνχγΑΒΕΗΙΚΜΝΟΡΤΧΥΖ" + // Greek
		"ցհոօզսՕՏՍ" + // Armenian
		"ᎪᏴᏟᎠᎬᏀᎻᎫᏦᏞᎷᏢᎡᏚᎢᏙᎳᏃ" // Cherokee
	lookAlikesPlain = "" +
		"acdehijklopqsvwxyyABCEGHIIJKMOPQSTVWXYY" + // Cyrillic
		"aeijknoptuvxyABEHIKMNOPTXYZ" + // Greek
		"ghnoquOSU" + // Armenian
		"ABCDEGHJKLMPRSTVWZ" // Cherokee
)

// judgeWord finds the end of the word whose first look-alike is at text[first],
// and reports whether it is a Latin word in disguise.
func judgeWord(text []byte, first int) (end int, disguised bool) {
	var count [lookAlike + 1]int
	inWord := func(c rune) bool {
		k := classOf(c)
		if k < latin || k > lookAlike {
			return false
		}
		count[k]++
		return true
	}
	start := first
	for start > 0 {
		c, size := utf8.DecodeLastRune(text[:start])
		if !inWord(c) {
			break
		}
		start -= size
	}
	for end = first; end < len(text); {
		c, size := utf8.DecodeRune(text[end:])
		if !inWord(c) {
			break
		}
		end += size
	}
	if count[latin] > 0 || count[foreign] > 0 {
		return end, count[latin] > count[foreign]
	}
	return end, !readsAsGreek(text[start:end]) && amidLatin(text, start, end)
}

// readsAsGreek is true of a symbol, and of a Greek word with small letters:
// those resemble Latin ones too little to pass on their own.
func readsAsGreek(word []byte) bool {
	if bytes.ContainsFunc(word, func(c rune) bool { return c < 'Α' || c > 'ω' }) {
		return false
	}
	return utf8.RuneCount(word) == 1 || bytes.ContainsFunc(word, unicode.IsLower)
}

// amidLatin reports whether the text around a word has Latin letters, and none
// that only real Russian, Greek or the like would have.
func amidLatin(text []byte, start, end int) bool {
	const reach, enough = 48, 4
	found := 0
	for _, side := range [...][]byte{text[end:min(len(text), end+reach)], text[max(0, start-reach):start]} {
		for len(side) > 0 {
			c, size := utf8.DecodeRune(side)
			switch classOf(c) {
			case foreign:
				return false
			case latin:
				found++
			}
			side = side[size:]
		}
	}
	return found >= enough
}
