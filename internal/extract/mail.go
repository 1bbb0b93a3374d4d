package extract

import (
	"bytes"
	"encoding/base64"
	"mime"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/internal/unmask"
)

// Mail is cut up here because net/mail and mime/multipart give no offsets, and
// drop preambles, epilogues and whatever follows an error.

type header struct{ name, value span.Span }

// nextHeader returns the header whose line starts at i, with its folded lines.
func nextHeader(data []byte, i int) (header, bool) {
	colon := i
	for colon < len(data) && (isLetter(data[colon]) || isDigit(data[colon]) || strings.IndexByte("-_.", data[colon]) >= 0) {
		colon++
	}
	if colon == i || colon == len(data) || data[colon] != ':' {
		return header{}, false
	}
	end := lineEnd(data, colon)
	for end < len(data) && (data[end] == ' ' || data[end] == '\t') {
		end = lineEnd(data, end)
	}
	return header{span.Span{Start: i, End: colon}, span.Span{Start: colon + 1, End: end}}, true
}

// envelopeEnd returns the end of an mbox "From " line, or 0.
func envelopeEnd(data []byte) int {
	if bytes.HasPrefix(data, []byte("From ")) {
		return lineEnd(data, 0)
	}
	return 0
}

var shownHeaders = setOf("from to cc bcc reply-to subject date sent")

// mail reads a message or one of its parts.
func (w *walker) mail(p piece, at site) int {
	var contentType, encoding []byte
	i := envelopeEnd(p.data)
	w.nonBlank(p.slice(0, i), at.as(Header))
	field := w.child(at, stepHeader)
	for h, ok := nextHeader(p.data, i); ok && w.stop == nil && !w.crowded(0); h, ok = nextHeader(p.data, i) {
		w.forecastAt(i, p)
		name, value := bytesAt(p.data, h.name), p.at(h.value).trimmed()
		switch {
		case contentType == nil && equalFold(name, "content-type"):
			contentType = value.data
		case encoding == nil && equalFold(name, "content-transfer-encoding"):
			encoding = value.data
		}
		var buf nameBuffer
		here := field
		if here.name = w.intern(name); !shownHeaders[string(buf.lower(name))] {
			here = here.hide()
		}
		w.segment(p.at(h.name), here.as(Key))
		w.headerValue(value, here.as(Header))
		i = h.value.End
	}
	w.body(p.from(i), contentType, encoding, at.as(Prose))
	return w.finished(p)
}

// encodedWord captures the charset, and the encoding with its text. A language may come between.
var encodedWord = regexp.MustCompile(`=\?([^?\s*]+)(?:\*[\w-]{0,12})?(\?[bBqQ]\?[^?\s]*\?=)`)

func (w *walker) headerValue(p piece, at site) {
	if !bytes.Contains(p.data, []byte("=?")) {
		w.segment(p, at)
		return
	}
	var labels []string
	plain := w.decoded(p, func(r *unmask.Rewriter, src []byte) {
		for from, last := 0, -1; w.stop == nil; {
			m := encodedWord.FindSubmatchIndex(src[from:])
			if m == nil {
				return
			}
			w.spend(m[1])
			for i := range m {
				m[i] += from
			}
			from = m[1]
			// The bytes are kept as they are: their charset only adds a view.
			word, err := new(mime.WordDecoder).Decode("=?utf-8" + string(src[m[4]:m[5]]))
			if err != nil {
				continue
			}
			if last >= 0 && skipSpace(src, last) == m[0] {
				m[0] = last
			}
			r.Replace(m[0], m[1], []byte(word), unmask.EncodedWord)
			if label := charsetName(string(src[m[2]:m[3]])); !slices.Contains(labels, label) {
				labels = append(labels, label)
			}
			last = m[1]
		}
	})
	w.segment(plain, at)
	for _, label := range labels {
		w.charsetView(plain, label, Text, at)
	}
	// Words can pose as a charset's name, or as base64 that decodes to noise.
	if slices.Contains(labels, "") || !utf8.Valid(plain.data) {
		w.segment(p, at)
	}
}

func (w *walker) body(p piece, contentType, encoding []byte, at site) {
	// A malformed type leaves these empty, and the body is then sniffed.
	mediaType, params, _ := mime.ParseMediaType(string(contentType))
	hint := Auto
	switch {
	case strings.HasPrefix(mediaType, "multipart/") && params["boundary"] != "":
		w.multipart(p, "--"+params["boundary"], at)
		return
	case hasPrefixFold(contentType, "multipart/"):
		w.loose(p, at)
		return
	case mediaType == "text/html":
		hint = HTML
	case mediaType == "message/rfc822":
		hint = Mail
	}
	if hasPrefixFold(encoding, "base64") && w.base64Body(p.trimmed(), params["charset"], hint, at) {
		return
	}
	if hasPrefixFold(encoding, "quoted-printable") {
		p = w.decoded(p, unmask.Printable)
	}
	w.transcoded = w.charsetView(p, params["charset"], hint, at) || w.transcoded
	if p = p.trimmed(); w.stop == nil {
		w.embedded(p, hint, at)
	}
}

// base64Body reads p both as it stands and decoded, if it does decode.
func (w *walker) base64Body(p piece, charset string, hint Format, at site) bool {
	content, err := base64.StdEncoding.AppendDecode(nil, p.data)
	if err != nil || len(content) == 0 {
		return false
	}
	w.add(w.unmasked(p), w.source(p), at)
	p = w.whole(p, content, unmask.Base64)
	w.transcoded = w.charsetView(p, charset, hint, at) || w.transcoded
	if utf8.Valid(content) || mediaOf(content) == "" {
		w.queue(p, hint, at)
		return true
	}
	for run := range textRuns(content) {
		w.queue(p.at(run), Text, at.hide())
	}
	return true
}

// multipart reads the parts between delimiter lines, and all that lies around them.
func (w *walker) multipart(p piece, delimiter string, at site) {
	part, inPart := w.child(at, stepPart), false
	for start := 0; start < len(p.data) && w.stop == nil; {
		end := nextDelimiter(p.data, start, delimiter)
		switch content := p.slice(start, end); {
		case w.parts >= MaxParts:
			w.loose(p.from(start), at)
			return
		case !inPart:
			w.parts++
			w.loose(content, at.hide())
		case w.nesting >= MaxNesting:
			w.loose(content, part)
		default:
			w.parts++
			w.walk(content, Mail, part)
		}
		start = lineEnd(p.data, end)
		line := p.slice(end, start).trimmed()
		w.nonBlank(line, at.as(Boundary).hide())
		inPart = len(line.data) <= len(delimiter)
		part.index++
	}
}

// loose reads mail that is in no part, or in one past the limits.
func (w *walker) loose(p piece, at site) {
	w.text(w.decoded(p, unmask.Printable).trimmed(), at)
}

// nextDelimiter returns the start of the first delimiter line after start, or len(data).
func nextDelimiter(data []byte, start int, delimiter string) int {
	for i := start; i < len(data); {
		end := lineEnd(data, i)
		if rest, ok := bytes.CutPrefix(data[i:end], []byte(delimiter)); ok {
			if rest = bytes.TrimSpace(rest); len(rest) == 0 || string(rest) == "--" {
				return i
			}
		}
		i = end
	}
	return len(data)
}
