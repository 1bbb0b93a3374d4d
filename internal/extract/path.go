package extract

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// These bound the cost of a path. They do not limit what is read.
const (
	maxPathDepth = 128
	maxPathName  = 128
)

type step uint8

const (
	stepNone      step = iota
	stepRoot           // $
	stepKey            // .name; index is the key's segment
	stepIndex          // [index]
	stepElement        // >name[index]
	stepAttribute      // @name
	stepHeader         // .header.name
	stepPart           // .part[index]
	stepDeeper         // … for all that lies past maxPathDepth
)

// A site is a position in the input's structure: one step from a parent node.
// The zero site is the input as a whole.
type site struct {
	parent, index uint32
	name          uint16
	role
}

type role struct {
	step  step
	flags uint8 // a Kind and hiddenFlag
}

const hiddenFlag = 0x80

func (s site) kind() Kind   { return Kind(s.flags &^ hiddenFlag) }
func (s site) hidden() bool { return s.flags&hiddenFlag != 0 }

func (s site) as(k Kind) site {
	s.flags = s.flags&hiddenFlag | uint8(k)
	return s
}

func (s site) hide() site {
	s.flags |= hiddenFlag
	return s
}

// child makes a node of at, and returns a site one step below it.
func (w *walker) child(at site, st step) site {
	w.nodes = append(grow(w.nodes, 1), at)
	return site{parent: uint32(len(w.nodes) - 1), role: role{st, at.flags}}
}

// intern returns name's index in names, or that of "…" once the table is full.
func (w *walker) intern(name []byte) uint16 {
	name = name[:min(len(name), maxPathName+1)]
	index, ok := w.nameIndex[string(name)]
	if !ok && len(w.names) <= math.MaxUint16 {
		if w.nameIndex == nil {
			w.nameIndex = map[string]uint16{}
		}
		index = uint16(len(w.names))
		w.names = append(w.names, string(name))
		w.nameIndex[w.names[index]] = index
	}
	return index
}

// Path returns where s lies: `$.rows[143].note`, `html>body>div[2]@alt`,
// `header.Subject`, `part[1]`, or "" in plain text. Arrays count from 0;
// parts, and elements among siblings of their name, from 1. "…" stands for the
// rest of a very deep path or long name. A path quotes the input's keys.
func (d *Document) Path(s Segment) string { return string(d.WritePath(make([]byte, 0, 64), s)) }

// WritePath is Path into a buffer that the caller can use again.
func (d *Document) WritePath(buf []byte, s Segment) []byte {
	sites := append(make([]site, 0, 16), s.site)
	for at := s.site; at.parent != 0; {
		at = d.nodes[at.parent]
		sites = append(sites, at)
	}
	path := buf[:0]
	for _, at := range slices.Backward(sites) {
		path = d.appendStep(path, at)
	}
	return path
}

// AttributeName returns the name of the attribute whose value s is, or "".
func (d *Document) AttributeName(s Segment) string {
	if s.Kind() != Attribute {
		return ""
	}
	return d.names[s.site.name]
}

func (d *Document) appendStep(path []byte, at site) []byte {
	join := func(separator, name string) []byte {
		if len(path) == 0 {
			separator = ""
		}
		return append(append(path, separator...), name...)
	}
	switch at.step {
	case stepRoot:
		if len(path) == 0 {
			return append(path, '$')
		}
	case stepKey:
		text := d.Segments[at.index].Text()
		key := d.Text[text.Start:min(text.End, text.Start+maxPathName+1)]
		if len(key) > 0 && len(key) <= maxPathName && !bytes.ContainsFunc(key, needsQuotes) {
			return append(join(".", ""), key...)
		}
		return append(strconv.AppendQuote(append(path, '['), shorten(string(key))), ']')
	case stepIndex:
		return appendIndex(path, at.index)
	case stepElement:
		if path = join(">", shorten(d.names[at.name])); at.index > 1 {
			return appendIndex(path, at.index)
		}
	case stepAttribute:
		return join("@", shorten(d.names[at.name]))
	case stepHeader:
		return join(".", "header."+shorten(d.names[at.name]))
	case stepPart:
		return appendIndex(join(".", "part"), at.index)
	case stepDeeper:
		return append(path, "…"...)
	case stepNone:
	}
	return path
}

func appendIndex(path []byte, index uint32) []byte {
	return append(strconv.AppendUint(append(path, '['), uint64(index), 10), ']')
}

func needsQuotes(r rune) bool {
	return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

func shorten(name string) string {
	if len(name) > maxPathName {
		name = name[:maxPathName] + "…"
	}
	return strings.ToValidUTF8(name, "")
}
