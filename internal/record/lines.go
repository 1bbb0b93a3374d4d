package record

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSkipped is how much of an overlong line is passed over before it counts as endless.
const maxSkipped = 1 << 30

// A Line is one line of a JSON Lines file.
type Line struct {
	Number int
	// Data is only the line's start if Err is set.
	Data []byte
	// Err is set if the line is too long.
	Err error
}

// LineLimit returns the length of line that leaves room for a text of maxBytes
// with all its non-ASCII characters escaped.
func LineLimit(maxBytes int) int { return 3*maxBytes + 1<<20 }

// Lines yields each line of r that is not blank, as soon as it ends or passes
// limit. An error is the last thing that it yields.
func Lines(r io.Reader, limit int) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		reader := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 64<<10)
		var err error
		for number := 1; err == nil; number++ {
			line := Line{Number: number}
			line.Data, line.Err, err = readLine(reader, limit)
			if (line.Err != nil || len(bytes.TrimSpace(line.Data)) > 0) && !yield(line, nil) {
				return
			}
			for skipped := 0; errors.Is(err, bufio.ErrBufferFull); skipped += reader.Size() {
				if _, err = reader.ReadSlice('\n'); skipped > maxSkipped {
					err = fmt.Errorf("line %d has no end within 1 GiB of the limit", number)
				}
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(Line{}, err)
		}
	}
}

// readLine returns bufio.ErrBufferFull as err if it stopped before the line's end.
func readLine(reader *bufio.Reader, limit int) (line []byte, tooLong, err error) {
	var parts [][]byte
	for length := 0; ; {
		var part []byte
		part, err = reader.ReadSlice('\n')
		parts = append(parts, bytes.Clone(part))
		if length += len(part); length > limit {
			return parts[0], fmt.Errorf("longer than the limit of %d bytes (three times --max-bytes, and 1 MiB)", limit), err
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(parts, nil), nil, err
		}
	}
}
