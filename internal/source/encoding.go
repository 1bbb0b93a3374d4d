package source

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns the bytes that the result's offsets count: Data, or its UTF-8 form.
func (s Scanned) Text() []byte {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), s.Data)
	if err != nil || bytes.HasSuffix(s.Data, text) {
		return s.Data
	}
	return text
}

// Sanitized returns the file as the policy left it, in the encoding that it came in.
func (s Scanned) Sanitized() ([]byte, error) {
	text := []byte(s.Result.Sanitized)
	switch {
	case len(text) == 0:
		return s.Data, nil
	case bytes.HasPrefix(s.Data, []byte{0xff, 0xfe}):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	case bytes.HasPrefix(s.Data, []byte{0xfe, 0xff}):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	}
	return text, nil
}
