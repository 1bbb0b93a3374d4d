package cordon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/passage"
	"github.com/cordon/cordon/internal/span"
)

// Exemptions is text that is never flagged. Each covers only its own span, so
// an attack beside it is still found, and shows in Coverage.Exempt.
type Exemptions struct {
	// Passages match whatever their spacing and line breaks.
	Passages []string
	// Paths are JSON paths as findings give them, with all that lies below.
	// [*] stands for any index: $.rows[*].template.
	Paths []string
	// IDs are those of earlier findings. They let the same words through.
	IDs []string
}

type exemptions struct {
	passages []*regexp.Regexp
	paths    *regexp.Regexp
	ids      passage.IDSet
}

func newExemptions(list Exemptions) (*exemptions, error) {
	x := &exemptions{}
	for _, text := range list.Passages {
		words := strings.Fields(string(extract.Parse(context.Background(), []byte(text), extract.Text).Text))
		if len(words) == 0 {
			return nil, errors.New("an exempt passage is empty")
		}
		pattern, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(strings.Join(words, " ")), " ", `\s+`))
		if err != nil {
			return nil, errors.New("an exempt passage is too long")
		}
		x.passages = append(x.passages, pattern)
	}
	var paths []string
	for _, path := range list.Paths {
		if !strings.HasPrefix(path, "$") {
			return nil, fmt.Errorf("exempt path %q must start with $, as in $.rows[*].note", path)
		}
		paths = append(paths, strings.ReplaceAll(regexp.QuoteMeta(path), `\[\*\]`, `\[\d+\]`))
	}
	var err error
	if len(paths) > 0 {
		if x.paths, err = regexp.Compile(`^(?:` + strings.Join(paths, "|") + `)(?:$|[.\[>@…])`); err != nil {
			return nil, fmt.Errorf("exempt paths: %w", err)
		}
	}
	x.ids, err = passage.NewIDSet(list.IDs)
	return x, err
}

// known returns the text that is exempt by its words or its path.
func (x *exemptions) known(document *extract.Document) []span.Span {
	var spans []span.Span
	for _, pattern := range x.passages {
		for _, match := range pattern.FindAllIndex(document.Text, -1) {
			spans = append(spans, span.Span{Start: match[0], End: match[1]})
		}
	}
	if x.paths != nil {
		for _, segment := range document.Segments {
			if x.paths.MatchString(document.Path(segment)) {
				spans = append(spans, segment.Text())
			}
		}
	}
	return spans
}

// allowedAmong returns the text at findings that is exempt by its id, and not yet among exempt.
func (x *exemptions) allowedAmong(document *extract.Document, findings []Finding, exempt []span.Span) []span.Span {
	var spans []span.Span
	for _, f := range findings {
		for _, s := range x.ids.Find(document.Text, f.text) {
			if !slices.Contains(exempt, s) {
				spans = append(spans, s)
			}
		}
	}
	return spans
}

// blanked returns the document with spaces in place of some of its text.
func blanked(document *extract.Document, spans []span.Span) *extract.Document {
	if len(spans) == 0 {
		return document
	}
	blank := *document
	blank.Text = bytes.Clone(document.Text)
	for _, s := range spans {
		for i := s.Start; i < s.End; i++ {
			blank.Text[i] = ' '
		}
	}
	return &blank
}
