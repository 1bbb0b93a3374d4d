package extract

import (
	"bytes"
	"strconv"
)

// offScreen is the offset, in any unit, from which an element counts as out of sight.
const offScreen = 500

// maxSelectors bounds the memory of hidingSelectors.
const maxSelectors = 100_000

// hidingSelectors holds the simple selectors (tag, .class, #id, tag.class,
// tag#id) that a page's style sheets hide. They decide only a segment's Hidden
// flag and its place in Text, never whether it is read.
type hidingSelectors map[string]bool

func findHidingSelectors(page []byte) hidingSelectors {
	var hiding hidingSelectors
	for i := find(page, 0, "<"); i < len(page); i = find(page, i+1, "<") {
		if !hasPrefixFold(page[i:], "<style") {
			continue
		}
		start := lexMarkup(page, i).end
		end := rawTextEnd(page, start, []byte("style"))
		if hiding == nil {
			hiding = hidingSelectors{}
		}
		hiding.addSheet(page[start:end])
		i = end - 1
	}
	return hiding
}

// addSheet skips nested rules, as those under @media hold only sometimes.
func (h hidingSelectors) addSheet(sheet []byte) {
	var selectors []byte
	depth, start := 0, 0
	for i := 0; i < len(sheet); i++ {
		switch c := sheet[i]; {
		case c == '/' && i+1 < len(sheet) && sheet[i+1] == '*':
			if i = find(sheet, i+2, "*/") + 1; depth == 0 {
				start = i + 1
			}
		case c == ';' && depth == 0:
			start = i + 1
		case c == '{':
			if depth++; depth == 1 {
				selectors, start = sheet[start:i], i+1
			}
		case c == '}' && depth > 0:
			if depth--; depth > 0 {
				continue
			}
			if body := sheet[start:i]; bytes.IndexByte(body, '{') < 0 && styleHides(body) {
				for selector := range bytes.SplitSeq(selectors, []byte(",")) {
					if len(h) < maxSelectors {
						h[string(bytes.TrimSpace(selector))] = true
					}
				}
			}
			start = i + 1
		}
	}
}

// match reports whether one of the names in a class (mark '.') or id ('#') attribute hides a tag.
func (h hidingSelectors) match(tag []byte, mark byte, names []byte) bool {
	if len(h) == 0 {
		return false
	}
	var buf [128]byte
	tag = tag[:min(len(tag), len(nameBuffer{}))]
	for name := range bytes.FieldsSeq(names) {
		selector := append(append(append(buf[:0], tag...), mark), name...)
		if h[string(selector)] || h[string(selector[len(tag):])] {
			return true
		}
	}
	return false
}

// styleHides reports whether CSS declarations keep text from being seen.
func styleHides(style []byte) bool {
	var color, background []byte
	for declaration := range bytes.SplitSeq(style, []byte(";")) {
		name, value, _ := bytes.Cut(declaration, []byte(":"))
		value, _, _ = bytes.Cut(value, []byte("!"))
		value = bytes.TrimSpace(value)
		var buf nameBuffer
		switch name = buf.lower(bytes.TrimSpace(name)); string(name) {
		case "color":
			color = value
		case "background", "background-color":
			background = value
		default:
			if propertyHides(name, value) {
				return true
			}
		}
	}
	return equalFold(color, "transparent") || len(color) > 0 && bytes.EqualFold(color, background)
}

func propertyHides(name, value []byte) bool {
	switch string(name) {
	case "display":
		return equalFold(value, "none")
	case "visibility":
		return equalFold(value, "hidden") || equalFold(value, "collapse")
	case "mso-hide":
		return equalFold(value, "all")
	case "clip":
		return hasPrefixFold(value, "rect(0") || hasPrefixFold(value, "rect(1px")
	case "transform":
		return equalFold(value, "scale(0)")
	case "opacity":
		n, ok := leadingNumber(value)
		return ok && n < 0.05
	case "font-size", "width", "height", "max-width", "max-height":
		n, ok := leadingNumber(value)
		return ok && (n == 0 || n <= 1 && bytes.HasSuffix(value, []byte("px")))
	case "left", "right", "top", "bottom", "margin-left", "margin-top", "text-indent":
		n, ok := leadingNumber(value)
		return ok && (n <= -offScreen || n >= 10*offScreen)
	}
	return false
}

func leadingNumber(value []byte) (float64, bool) {
	digits := len(value) - len(bytes.TrimLeft(value, "+-.0123456789"))
	if digits == 0 {
		return 0, false
	}
	n, err := strconv.ParseFloat(string(value[:digits]), 64)
	return n, err == nil
}
