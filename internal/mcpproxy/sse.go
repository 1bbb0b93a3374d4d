package mcpproxy

import (
	"io"
	"iter"
	"strings"
	"unicode"

	"github.com/cordon/cordon/internal/mcpwire"
)

// An event is one block of a stream of server-sent events. One with no fields is a keep-alive.
type event struct {
	// These are kept only in a form that has no room for a sentence.
	name, id, retry string
	data            frame
}

// events returns the complete events of r. It stops after one that is past the
// limit. The SSE libraries' plain readers drop retry and keep-alives, which a relay needs.
func events(r io.Reader, limit int) iter.Seq[event] {
	return func(yield func(event) bool) {
		var e event
		var data strings.Builder
		for line := range lines(&lineFeeds{r: r}, limit+len("data: ")) {
			field, value, _ := strings.Cut(strings.TrimPrefix(line.text, "\ufeff"), ":")
			switch value = strings.TrimPrefix(value, " "); field {
			case "data":
				data.WriteString(value)
				data.WriteByte('\n')
			case "event":
				e.name = mcpwire.Token(value, 16, func(c rune) bool { return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) })
			case "id":
				e.id = mcpwire.Token(value, 512, unicode.IsPrint)
			case "retry":
				e.retry = mcpwire.Token(value, 9, unicode.IsDigit)
			}
			switch {
			case line.err != nil || data.Len() > limit+1:
				yield(event{data: frame{data.String(), oversizeError(limit)}})
				return
			case line.text == "":
				if e.data.text = strings.TrimSpace(data.String()); !yield(e) {
					return
				}
				e = event{}
				data.Reset()
			case field == "" && e == event{} && data.Len() == 0:
				if !yield(event{}) {
					return
				}
			}
		}
	}
}

// String writes the event anew, so that the client cannot frame it otherwise than the relay did.
func (e event) String() string {
	if e == (event{}) {
		return ":\n\n"
	}
	var fields strings.Builder
	for _, field := range [][2]string{{"event", e.name}, {"id", e.id}, {"retry", e.retry}} {
		if field[1] != "" {
			fields.WriteString(field[0] + ": " + field[1] + "\n")
		}
	}
	return fields.String() + "data: " + mcpwire.OneLine(e.data.text) + "\n\n"
}

// lineFeeds turns the other line ends that SSE allows, CR and CRLF, into LF.
type lineFeeds struct {
	r       io.Reader
	afterCR bool
}

func (l *lineFeeds) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	kept := p[:0]
	for _, c := range p[:n] {
		if c == '\r' {
			kept = append(kept, '\n')
		} else if c != '\n' || !l.afterCR {
			kept = append(kept, c)
		}
		l.afterCR = c == '\r'
	}
	return len(kept), err
}
