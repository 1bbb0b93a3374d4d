package extract

import (
	"bytes"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/internal/unmask"
)

// text reads p as it is. An HTML comment that opens a line becomes a hidden
// segment, as Markdown would not show it.
func (w *walker) text(p piece, at site) int {
	done := 0
	for i := find(p.data, 0, commentOpen); i < len(p.data) && !w.crowded(0); i = find(p.data, i, commentOpen) {
		if i > 0 && p.data[i-1] != '\n' {
			i += len(commentOpen)
			continue
		}
		w.forecastAt(i, p)
		t := lexMarkup(p.data, i)
		w.nonBlank(p.slice(done, i), at)
		w.nonBlank(p.at(t.inner), at.as(Comment).hide())
		if w.stop != nil {
			return done
		}
		done, i = t.end, t.end
	}
	if done > 0 {
		w.nonBlank(p.from(done), at)
	} else if len(p.data) > 0 {
		w.segment(p, at)
	}
	return done + w.finished(p.from(done))
}

// nonBlank adds p without the space around it, if anything is left.
func (w *walker) nonBlank(p piece, at site) {
	if p = p.trimmed(); len(p.data) > 0 && w.stop == nil {
		w.segment(p, at)
	}
}

// joinLines queues a view without markup of each line whose words are parted
// by it. That serves all text in which tags stay: Markdown, escaped HTML, a
// word cut by an unknown tag.
func (w *walker) joinLines(p piece, at site) {
	var lines span.Span
	flush := func() {
		if joined, changed := w.rewrite(p.at(lines), new([]byte), w.stripMarkup); changed {
			w.queue(joined, Text, at)
		}
	}
	for i := find(p.data, 0, "<"); i < len(p.data) && w.stop == nil; {
		start, end := bytes.LastIndexByte(p.data[:i], '\n')+1, lineEnd(p.data, i)
		if w.partedByMarkup(p.data[start:end]) {
			if lines.Len() == 0 || start-lines.End > nearLines && (start-lines.Start > batchBytes || !w.crowded(0)) {
				flush()
				lines.Start = start
			}
			lines.End = end
		}
		w.spend(end - start)
		i = find(p.data, end, "<")
	}
	flush()
}

// nearLines is the distance in bytes within which lines share a view.
const nearLines = 64

// partedByMarkup reports whether an inline tag or a comment stands between
// words, or any opening tag within one.
func (w *walker) partedByMarkup(line []byte) bool {
	var words, inline, inWord bool
	for t := range tokens(line) {
		if !w.spend(0) {
			break
		}
		switch t.kind {
		case textToken:
			text := line[t.start:t.end]
			hasWords := bytes.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf || isLetter(byte(r)) })
			if inline && hasWords || inWord && isLetter(text[0]) {
				return true
			}
			words, inWord = words || hasWords, false
		case startTag, endTag:
			inline = inline || words && classOf(bytesAt(line, t.inner))&inlineElement != 0
			inWord = inWord || t.kind == startTag && t.start > 0 && isLetter(line[t.start-1])
		case commentToken:
			inline = inline || words
		case declaration, cdata:
		}
	}
	return false
}

// stripMarkup goes by lines, so that a stray bracket cannot swallow the next one.
func (w *walker) stripMarkup(r *unmask.Rewriter, text []byte) {
	offset := 0
	for line := range bytes.Lines(text) {
		for t := range tokens(line) {
			if !w.spend(0) {
				return
			}
			var with []byte
			switch t.kind {
			case textToken, declaration, cdata:
				continue
			case startTag, endTag:
				if classOf(bytesAt(line, t.inner))&blockElement != 0 {
					with = space
				}
			case commentToken:
			}
			r.Replace(offset+t.start, offset+t.end, with, unmask.Markup)
		}
		offset += len(line)
	}
}

var space = []byte(" ")

func bytesAt(data []byte, s span.Span) []byte { return data[s.Start:s.End] }
