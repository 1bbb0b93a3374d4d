// Package report writes the results of a scan of files: for people, as JSON Lines or as SARIF.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/source"
)

// A Report takes files one at a time, and is whole once it is closed.
type Report interface {
	Add(source.Scanned) error
	Close() error
}

// JSON returns a report of one result a line.
func JSON(w io.Writer) Report { return jsonLines{w} }

type jsonLines struct{ w io.Writer }

func (j jsonLines) Add(s source.Scanned) error { return WriteJSON(j.w, s.Result) }

func (jsonLines) Close() error { return nil }

// WriteJSON writes value as one line, in one write, with what a terminal would act on escaped.
func WriteJSON(w io.Writer, value any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	line := make([]byte, 0, encoded.Len())
	for _, r := range encoded.String() {
		if r == '\n' || shows(r) {
			line = utf8.AppendRune(line, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			line = fmt.Appendf(line, `\u%04x`, unit)
		}
	}
	_, err := w.Write(line)
	return err
}

// Visible spells out what a terminal would act on or not show: control, bidi
// and invisible characters, and bytes that are not UTF-8.
func Visible(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if shows(r) && (r != utf8.RuneError || size > 1) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		}
		text = text[size:]
	}
	return out.String()
}

func shows(r rune) bool {
	return unicode.IsGraphic(r) && (r < utf8.RuneSelf || !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point))
}

// A cursor finds lines and columns, counted from 1 in characters. It takes
// linear time over offsets that rise.
type cursor struct {
	text                 []byte
	offset, line, column int
}

const byteOrderMark = "\ufeff"

func newCursor(text []byte) cursor {
	return cursor{text: text, offset: len(text) - len(bytes.TrimPrefix(text, []byte(byteOrderMark))), line: 1, column: 1}
}

func (c cursor) at(offset int) cursor {
	for c.offset < min(offset, len(c.text)) {
		r, size := utf8.DecodeRune(c.text[c.offset:])
		c.offset, c.column = c.offset+size, c.column+1
		if r == '\n' || r == '\r' && !bytes.HasPrefix(c.text[c.offset:], []byte("\n")) {
			c.line, c.column = c.line+1, 1
		}
	}
	return c
}
