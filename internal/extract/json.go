package extract

import (
	"encoding/binary"
	"math/bits"

	"github.com/cordon/cordon/internal/unmask"
)

// rowsFrom is the array index from which neighbouring literals share a segment.
const rowsFrom = 64

// indexEvery is how many bytes of JSON may pass between looks at the size of the index.
const indexEvery = 256

// A jsonWalker has its own lexer because jsontext refuses nesting past 10,000.
// It needs only to tell strings from syntax, so it forgives misplaced
// punctuation, and reads all from the first stray word on as text.
type jsonWalker struct {
	*walker
	piece     piece
	here      site   // of the next value
	outer     []site // of the open containers, down to maxPathDepth
	objects   []bool // for every open container, whether it is an object
	wantsKey  bool
	sawString bool
}

func (w *walker) json(p piece, at site) int {
	j := jsonWalker{walker: w, piece: p, here: w.child(at, stepRoot)}
	segments, text := len(w.Segments), len(w.Text)
	for i, checked := skipSpace(p.data, 0), 0; i < len(p.data); {
		if i-checked > indexEvery {
			checked = i
			if w.forecastAt(i, p); w.crowded(4 * len(j.objects)) {
				return i + w.text(p.from(i), at)
			}
		}
		next := j.token(i)
		switch {
		case !w.spend(next - i):
			return i
		case next > i:
			i = skipSpace(p.data, next)
		case j.sawString:
			return i + w.text(p.from(i), at)
		default: // prose such as "[1] See ...", whose brackets are not syntax
			w.Segments, w.Text = w.Segments[:segments], w.Text[:text]
			return w.text(p, at)
		}
	}
	return len(p.data)
}

// token reads the token at i and returns its end, or i if there is none.
func (j *jsonWalker) token(i int) int {
	data := j.piece.data
	switch c := data[i]; c {
	case '"':
		return j.quoted(i + 1)
	case '{', '[':
		if next := skipSpace(data, i+1); next < len(data) && data[next] == c+('}'-'{') && !j.inRows() {
			return j.literal(i, next+1)
		}
		j.open(c == '{')
	case '}', ']':
		if len(j.objects) == 0 {
			return i
		}
		j.close()
	case ',':
		j.wantsKey = len(j.objects) > 0 && j.objects[len(j.objects)-1]
		if j.here.step == stepIndex {
			j.here.index++
		}
	case ':':
	default:
		return j.literals(i)
	}
	return i + 1
}

func (j *jsonWalker) open(object bool) {
	j.objects, j.wantsKey = append(j.objects, object), object
	if len(j.objects) > maxPathDepth+1 {
		return
	}
	j.outer = append(j.outer, j.here)
	switch {
	case len(j.objects) > maxPathDepth:
		j.here = j.child(j.here, stepDeeper)
	case object:
		j.here = j.child(j.here, stepNone)
	default:
		j.here = j.child(j.here, stepIndex)
	}
}

func (j *jsonWalker) close() {
	if last := len(j.outer) - 1; len(j.objects) == len(j.outer) {
		j.here, j.outer = j.outer[last], j.outer[:last]
	}
	j.objects, j.wantsKey = j.objects[:len(j.objects)-1], false
}

// quoted reads the string whose content begins at start. It may lack its closing quote.
func (j *jsonWalker) quoted(start int) int {
	end, escaped := stringEnd(j.piece.data, start)
	p := j.piece.slice(start, end)
	if escaped {
		p = j.decoded(p, unmask.Escapes)
	}
	j.sawString = true
	switch {
	case j.wantsKey:
		if j.wantsKey = false; j.here.step != stepDeeper {
			j.here.step, j.here.index = stepKey, uint32(len(j.Segments))
		}
		j.segment(p, j.here.as(Key))
	case escaped || len(p.data) > 0 && mayOpenDocument(p.data[0]):
		j.embedded(p, Auto, j.here.as(Value))
	default:
		j.segment(p, j.here.as(Value))
	}
	return min(end+1, len(j.piece.data))
}

func mayOpenDocument(c byte) bool { return c == '<' || c == '[' || c == '{' || c == ' ' }

// stringEnd returns the index of the closing quote, or len(data), and whether a backslash comes before it.
func stringEnd(data []byte, i int) (end int, escaped bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i < len(data); i++ {
		if i+8 <= len(data) {
			// Eight bytes at a time: the lowest bit of found marks the first quote or backslash.
			word := binary.LittleEndian.Uint64(data[i:])
			quotes, slashes := word^(ones*'"'), word^(ones*'\\')
			found := ((quotes-ones)&^quotes | (slashes-ones)&^slashes) & highs
			if found == 0 {
				i += 7
				continue
			}
			i += bits.TrailingZeros64(found) / 8
		}
		switch data[i] {
		case '"':
			return i, escaped
		case '\\':
			escaped = true
			i++
		}
	}
	return len(data), escaped
}

func (j *jsonWalker) inRows() bool { return j.here.step == stepIndex && j.here.index >= rowsFrom }

// literals reads the literal at start and, far into an array, those that follow it.
func (j *jsonWalker) literals(start int) int {
	data := j.piece.data
	end := literalEnd(data, start)
	if end == start {
		return start
	}
	more := uint32(0)
	for j.inRows() && end-start < checkEvery && end < len(data) && data[end] == ',' {
		next := skipSpace(data, end+1)
		after := literalEnd(data, next)
		if after == next {
			break
		}
		end = after
		more++
	}
	j.literal(start, end)
	j.here.index += more
	return end
}

func (j *jsonWalker) literal(start, end int) int {
	p := j.piece.slice(start, end)
	if len(p.data) > maxNumber {
		j.segment(p, j.here.as(Literal))
	} else {
		j.add(p, j.source(p), j.here.as(Literal))
	}
	return end
}

// maxNumber is the length of the longest float64. More digits may be text in hex.
const maxNumber = len("-1.2345678901234567e-308")

// literalEnd returns the end of the number, boolean or null at start, or start.
func literalEnd(data []byte, start int) int {
	end := start
	for end < len(data) && (isDigit(data[end]) || isLetter(data[end]) || data[end] == '.' || data[end] == '-' || data[end] == '+') {
		end++
	}
	word := data[start:end]
	switch string(word) {
	case "true", "false", "null", "NaN", "Infinity", "-Infinity":
		return end
	}
	for i, c := range word {
		if isLetter(c) && (i == 0 || c|0x20 != 'e') {
			return start
		}
	}
	return end
}
