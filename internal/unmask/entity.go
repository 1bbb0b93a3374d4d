package unmask

import (
	"html"
	"strings"
	"unicode"
)

// Entities undoes the HTML character references in src, on which r has begun.
func Entities(r *Rewriter, src []byte) {
	each(src, '&', func(i int) int { return r.entity(i, true) })
}

// commonEntities spares nearly every reference the allocations of package html.
var commonEntities = map[string]rune{"&amp;": '&', "&lt;": '<', "&gt;": '>', "&quot;": '"', "&nbsp;": '\u00a0'}

// entity undoes the reference at start. Only in HTML may a name lack its
// semicolon, and never where it reads as the key of a query string.
func (r *Rewriter) entity(start int, inHTML bool) int {
	if at(r.src, start+1) == '#' {
		return r.numericEntity(start)
	}
	end := alphanumeric.skip(r.src, start+1)
	switch next := at(r.src, end); {
	case end == start+1:
		return end
	case next == ';':
		end++
	case !inHTML || next == '=':
		return end
	}
	if c, ok := commonEntities[string(r.src[start:end])]; ok {
		r.replaceRune(start, end, c, Entity)
		return end
	}
	// Where only a prefix is a name, as in "&ampere", the rest is not part of the edit.
	name := string(r.src[start:end])
	text := html.UnescapeString(name)
	if text == name {
		return end
	}
	if rest := strings.IndexFunc(text[1:], func(c rune) bool { return c <= unicode.MaxASCII }) + 1; rest > 0 && strings.HasSuffix(name, text[rest:]) {
		if !inHTML {
			return end
		}
		end, text = end-len(text[rest:]), text[:rest]
	}
	r.Replace(start, end, []byte(text), Entity)
	return end
}

func (r *Rewriter) numericEntity(start int) int {
	first, set, base := start+2, &decimal, rune(10)
	if at(r.src, first)|0x20 == 'x' {
		first, set, base = first+1, &hexadecimal, 16
	}
	end := set.skip(r.src, first)
	if end == first {
		return start + 1
	}
	c := number(r.src[first:end], base)
	if at(r.src, end) == ';' {
		end++
	}
	if isWindows1252 := 0x80 <= c && c <= 0x9f; isWindows1252 {
		r.Replace(start, end, []byte(html.UnescapeString(string(r.src[start:end]))), Entity)
	} else {
		r.replaceRune(start, end, c, Entity)
	}
	return end
}
