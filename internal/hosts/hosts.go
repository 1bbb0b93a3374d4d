// Package hosts finds listed host names in text.
package hosts

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/span"
)

// wideDot is the one character that ends a label in IDNA, and that unmasking leaves.
const wideDot = '。'

// A List is host names in lower case, each standing for its subdomains too.
type List struct {
	names   map[string]bool
	longest int
}

// New returns the List of names such as example.com or *.example.com.
func New(names []string) (*List, error) {
	l := &List{names: map[string]bool{}}
	for _, name := range names {
		ascii, err := idna.Lookup.ToASCII(strings.Trim(strings.TrimPrefix(name, "*."), "."))
		if err != nil || !strings.Contains(ascii, ".") {
			return nil, fmt.Errorf("blocked host %q must be a name such as example.com, without a scheme, port or path", name)
		}
		forms := []string{ascii}
		if wide, _ := idna.Lookup.ToUnicode(ascii); wide != ascii {
			// The text is unmasked, which may have changed the name's letters.
			unmasked := extract.Parse(context.Background(), []byte(wide), extract.Text).Text
			forms = append(forms, wide, string(bytes.ToLower(bytes.TrimSpace(unmasked))))
		}
		for _, form := range forms {
			l.names[form], l.longest = true, max(l.longest, len(form))
		}
	}
	return l, nil
}

// Find reports each listed name in text. It does not ask for a scheme, since
// neither agents nor renderers need one to make a link.
func (l *List) Find(ctx context.Context, text []byte) (report detect.Report) {
	// The first reading finds a name amid a script that has no spaces.
	for _, inName := range []func(rune) bool{inASCIIName, inWideName} {
		for at := 0; ; {
			skip := bytes.IndexFunc(text[at:], inName)
			if skip < 0 {
				break
			}
			start := at + skip
			at = len(text) - len(bytes.TrimLeftFunc(text[start:], inName))
			run := bytes.TrimRight(text[start:at], ".-。")
			if bytes.IndexByte(run, '.') < 0 && !bytes.ContainsRune(run, wideDot) {
				continue
			}
			if report.Err = context.Cause(ctx); report.Err != nil {
				return report
			}
			if !l.holds(run) {
				continue
			}
			report.Score = 1
			report.Hits = append(report.Hits, detect.Hit{
				Start: start, End: start + len(run), Detector: "host", Score: 1, Reason: "names a blocked host",
			})
			if len(report.Hits) == detect.MaxHits {
				report.Err = detect.ErrTooManyHits
				return report
			}
		}
	}
	report.Examined = []span.Span{{End: len(text)}}
	return report
}

// holds reports whether a name, or a domain above it, is listed.
func (l *List) holds(run []byte) bool {
	name := strings.TrimLeft(strings.ReplaceAll(strings.ToLower(string(run)), string(wideDot), "."), "-")
	for more := true; more; _, name, more = strings.Cut(name, ".") {
		if len(name) <= l.longest && l.names[name] {
			return true
		}
	}
	return false
}

func inASCIIName(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '-'
}

func inWideName(r rune) bool {
	if r < utf8.RuneSelf {
		return inASCIIName(r)
	}
	return r == wideDot || unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit)
}
