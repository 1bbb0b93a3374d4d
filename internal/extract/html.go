package extract

import (
	"bytes"

	"github.com/cordon/cordon/internal/span"
)

// A tag with more than maxAttributes names and values is read as words.
const maxAttributes = 10000

// An element is an open tag.
type element struct {
	node  uint32 // its site
	owner uint32 // the site of its text: the nearest element that is a block or hides
	name  uint16
}

// An aside is something on a page that is not its text.
type aside struct {
	extent
	site site
}

type siblings struct{ parent, count uint32 }

type htmlWalker struct {
	*walker
	piece    piece
	hiding   hidingSelectors
	stack    []element
	opened   map[uint16]int      // how many of a name are on the stack
	siblings map[uint32]siblings // by depth and name
	asides   []aside
	charset  string
	pageText
}

// html reads HTML or XML: first the visible text, then the hidden text, then all else.
func (w *walker) html(p piece, at site) int {
	root := w.child(at.as(Prose), stepNone).parent
	h := htmlWalker{
		walker: w, piece: p, hiding: findHidingSelectors(p.data), stack: []element{{node: root, owner: root}},
		opened: map[uint16]int{}, siblings: map[uint32]siblings{},
	}
	i := 0
	for i < len(p.data) && w.stop == nil && !h.isCrowded() {
		if f, due := w.forecastAt(i, p); due {
			h.asides, w.Segments = reserve(f, h.asides, 0), reserve(f, w.Segments, len(h.asides))
		}
		next := h.token(lexMarkup(p.data, i))
		w.spend(next - i)
		i = next
	}
	h.endBlock()
	w.nonBlank(p.from(i), at)
	h.readHiddenText()
	for _, a := range h.asides {
		w.nonBlank(p.at(a.span()), a.site)
	}
	if h.charset != "" {
		w.charsetView(p, h.charset, HTML, at)
	}
	return w.finished(p)
}

// isCrowded counts what is put off as the segments and edits that it will become.
// Only hostile pages have a deep stack, so that counts heavily.
func (h *htmlWalker) isCrowded() bool {
	return h.crowded(16*bytesOf(h.stack) + 3*bytesOf(h.asides) + 5*bytesOf(h.hiddenPassages) +
		4*(bytesOf(h.mixed)+bytesOf(h.visible.runs)+bytesOf(h.hidden.runs)+bytesOf(h.hiddenRuns)) + 32*len(h.siblings))
}

func (h *htmlWalker) top() element { return h.stack[len(h.stack)-1] }

func (h *htmlWalker) here() site { return h.nodes[h.top().node] }

func (h *htmlWalker) setAside(s span.Span, at site, kind Kind) {
	if s.Len() > 0 {
		h.asides = append(grow(h.asides, 1), aside{extentOf(s), at.as(kind).hide()})
	}
}

// token reads t, and returns where the next one starts.
func (h *htmlWalker) token(t token) int {
	switch t.kind {
	case textToken:
		h.addText(span.Span{Start: t.start, End: t.end})
	case cdata:
		h.addText(t.inner)
	case commentToken:
		h.setAside(t.inner, h.here(), Comment)
	case declaration:
		text := bytesAt(h.piece.data, t.inner)
		if !equalFold(text, "doctype html") {
			h.setAside(t.inner, h.here(), Tag)
		}
		if hasPrefixFold(text, "xml ") {
			h.declareCharset(text, "encoding=")
		}
	case startTag:
		return h.startTag(t)
	case endTag:
		h.endTag(t)
	}
	return t.end
}

func (h *htmlWalker) startTag(t token) int {
	data := h.piece.data
	var buf nameBuffer
	tag := buf.lower(bytesAt(data, t.inner))
	class, name := elementClasses[string(tag)], h.intern(tag)
	if class&closesItself != 0 && h.top().name == name {
		h.pop()
	}
	h.push(name)
	hides, isWords := h.attributes(t, tag, class)
	own := &h.stack[len(h.stack)-1]
	if hides = hides || class&unseenElement != 0 || h.hiding[string(tag)]; hides {
		h.nodes[own.node] = h.here().hide()
	}
	if hides || class&blockElement != 0 {
		own.owner = own.node
	}
	if class&blockElement != 0 {
		h.breakText()
	}
	if isWords {
		h.addText(span.Span{Start: t.start, End: t.end})
	}
	switch {
	case class&voidElement != 0 || data[t.end-2] == '/':
		h.pop()
	case class&rawElement != 0 && !isWords:
		content := span.Span{Start: t.end, End: rawTextEnd(data, t.end, tag)}
		h.setAside(content, h.here(), Script)
		return content.End
	}
	return t.end
}

func (h *htmlWalker) endTag(t token) {
	var buf nameBuffer
	tag := buf.lower(bytesAt(h.piece.data, t.inner))
	class, name := elementClasses[string(tag)], h.intern(tag)
	open := h.opened[name] > 0
	for open && h.top().name != name {
		h.pop()
	}
	if _, isWords := h.attributes(t, tag, class); isWords {
		h.addText(span.Span{Start: t.start, End: t.end})
	}
	if class&blockElement != 0 {
		h.breakText()
	}
	if open {
		h.pop()
	}
}

func (h *htmlWalker) push(name uint16) {
	parent, level := h.top(), len(h.stack)
	at := site{parent: parent.node, name: name, role: role{stepElement, h.here().flags}}
	if level > maxPathDepth {
		at.parent, at.step = h.stack[maxPathDepth].node, stepDeeper
	} else {
		key := uint32(level)<<16 | uint32(name)
		if before := h.siblings[key]; before.parent == parent.node {
			at.index = before.count
		}
		at.index++
		h.siblings[key] = siblings{parent.node, at.index}
	}
	h.stack = append(grow(h.stack, 1), element{h.child(at, stepNone).parent, parent.owner, name})
	h.opened[name]++
}

func (h *htmlWalker) pop() {
	if len(h.stack) > 1 {
		h.opened[h.top().name]--
		h.stack = h.stack[:len(h.stack)-1]
	}
}

// attributes sets aside a tag's values and unknown names, unless the tag is
// words and not markup: an unknown one, or a sentence such as <a note for you>.
func (h *htmlWalker) attributes(t token, tag []byte, class elementClass) (hides, isWords bool) {
	data, before, bareWords := h.piece.data, len(h.asides), 0
	for a, i, ok := nextAttribute(data, t.inner.End); ok && h.spend(0); a, i, ok = nextAttribute(data, i) {
		var buf nameBuffer
		name, value := buf.lower(bytesAt(data, a.name)), bytesAt(data, a.value)
		switch string(name) {
		case "hidden":
			hides = true
		case "style":
			hides = hides || styleHides(value)
		case "class":
			hides = hides || h.hiding.match(tag, '.', value)
		case "id":
			hides = hides || h.hiding.match(tag, '#', value)
		}
		if isWords = class == 0 || len(h.asides)-before > maxAttributes; isWords {
			continue
		}
		at := site{parent: h.top().node, name: h.intern(name), step: stepAttribute}
		if !knownAttribute(name) {
			h.setAside(a.name, at, Tag)
			if len(value) == 0 && bytes.IndexByte(name, '-') < 0 {
				bareWords++
			}
		}
		h.setAside(a.value, at, Attribute)
	}
	if string(tag) == "meta" {
		h.declareCharset(data[t.start:t.end], "charset=")
	}
	if isWords = isWords || class == 0 || bareWords > 1; isWords {
		h.asides = h.asides[:before]
	}
	return hides, isWords
}

// declareCharset notes the label after key in markup. The first on a page counts.
func (h *htmlWalker) declareCharset(markup []byte, key string) {
	for i := 0; i < len(markup) && h.charset == ""; i++ {
		if markup[i]|0x20 == key[0] && hasPrefixFold(markup[i:], key) {
			label := bytes.TrimLeft(markup[i+len(key):], `"' `)
			if end := bytes.IndexAny(label, `"' ;/>?`); end >= 0 {
				h.charset = string(label[:end])
			}
			return
		}
	}
}
