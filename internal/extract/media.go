package extract

import (
	"bytes"
	"iter"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/span"
)

// signatures are those that http.DetectContentType lacks or files under "application".
var signatures = []struct {
	offset       int
	magic, media string
}{
	{0, "PK\x03\x04", "archive"}, {0, "\x1f\x8b\x08", "archive"}, {0, "Rar!\x1a\x07", "archive"},
	{0, "7z\xbc\xaf\x27\x1c", "archive"}, {0, "\xfd7zXZ\x00", "archive"}, {0, "BZh", "archive"},
	{0, "\x28\xb5\x2f\xfd", "archive"}, {257, "ustar", "archive"},
	{0, "II*\x00", "image"}, {0, "MM\x00*", "image"}, {4, "ftypavif", "image"}, {4, "ftypheic", "image"},
	{0, "OggS\x00", "audio"}, {0, "fLaC", "audio"}, {0, "\xff\xfb", "audio"}, {0, "\xff\xf3", "audio"},
	{4, "ftypM4A", "audio"}, {4, "ftyp", "video"},
}

// media reports whether the input is media. If so, it is a gap, but its words are read.
func (w *walker) media() bool {
	kind := mediaOf(w.Input)
	if kind == "" {
		return false
	}
	w.MarkMedia(kind)
	p := piece{data: w.Input}
	// Valid UTF-8 can reach an agent as text, where control bytes between letters hide nothing.
	if utf8.Valid(p.data) {
		w.nonBlank(p, site{}.hide())
		return true
	}
	for run := range textRuns(p.data) {
		if w.crowded(0) {
			w.nonBlank(p.from(run.Start), site{}.hide())
			break
		}
		w.nonBlank(p.at(run), site{}.hide())
	}
	return true
}

// MarkMedia makes the whole input a gap, as media of a kind. It is not safe for concurrent use.
func (d *Document) MarkMedia(kind string) {
	d.Media, d.Read = kind, nil
	d.Unread = append(d.Unread, Gap{span.Span{End: len(d.Input)}, kind + " content is not read"})
}

// mediaOf needs more than a signature, which any text could start with.
func mediaOf(data []byte) string {
	if bytes.HasPrefix(data, []byte("%PDF-")) && (bytes.Contains(data, []byte("endobj")) || bytes.Contains(data, []byte("%%EOF")) || isBinary(data)) {
		return "pdf"
	}
	if media := signatureOf(data); media != "" && isBinary(data) {
		return media
	}
	return ""
}

func signatureOf(data []byte) string {
	for _, s := range signatures {
		if len(data) > s.offset && bytes.HasPrefix(data[s.offset:], []byte(s.magic)) {
			return s.media
		}
	}
	switch media, _, _ := strings.Cut(http.DetectContentType(data), "/"); media {
	case "image", "audio", "video":
		return media
	}
	return ""
}

// isBinary reports whether a tenth of data or more is not text.
func isBinary(data []byte) bool {
	junk := 0
	for i := 0; i < len(data) && junk*10 < len(data); {
		size, text := nextCharacter(data[i:])
		if i += size; !text {
			junk += size
		}
	}
	return junk*10 >= len(data)
}

func nextCharacter(data []byte) (size int, text bool) {
	r, size := utf8.DecodeRune(data)
	return size, r >= ' ' && r != 0x7f && r != utf8.RuneError || isSpace(data[0])
}

// A run of text scores one a character, less junkCost for each other byte, so
// that a stray byte between words does not end it. Random bytes seldom reach minRunScore.
const (
	junkCost    = 3
	minRunScore = 16
)

// textRuns returns the stretches of binary data that are mostly text.
func textRuns(data []byte) iter.Seq[span.Span] {
	return func(yield func(span.Span) bool) {
		var run span.Span
		score, reached := 0, false
		for i := 0; i < len(data); {
			size, text := nextCharacter(data[i:])
			if i += size; text {
				score, run.End = min(score+1, minRunScore), i
				reached = reached || score == minRunScore
			} else if score -= junkCost; score <= 0 {
				if reached && !yield(run) {
					return
				}
				run, score, reached = span.Span{Start: i}, 0, false
			}
		}
		if reached {
			yield(run)
		}
	}
}
