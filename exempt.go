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
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/span"
)

// Exemptions is text that is never flagged. Each covers only its own span, so
// an attack beside it is still found, and shows in Coverage.Exempt.
type Exemptions struct {
	// Passages match whatever their spacing and line breaks.
	Passages []string
	// Paths are JSON paths as findings give them, with all that lies below.
	// They apply only to an input that is JSON.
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
		for _, reading := range readings(text) {
			words := strings.Fields(reading)
			if len(words) == 0 {
				return nil, errors.New("an exempt passage is empty")
			}
			pattern, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(strings.Join(words, " ")), " ", `\s+`))
			if err != nil {
				return nil, errors.New("an exempt passage is too long")
			}
			x.passages = append(x.passages, pattern)
		}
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

// readings returns a passage as it is read, and then its views, which a
// document holds elsewhere. Short views are left out: they could match anything.
func readings(text string) []string {
	const shortestView = 24
	document := extract.Parse(context.Background(), []byte(text), extract.Text)
	var all []string
	start, reached := 0, 0
	for _, segment := range document.Segments {
		if segment.Source().Start < reached {
			all, start = append(all, string(document.Text[start:segment.Text().Start])), segment.Text().Start
		}
		reached = segment.Source().End
	}
	all = append(all, string(document.Text[start:]))
	return append(all[:1], slices.DeleteFunc(all[1:], func(view string) bool { return len(strings.TrimSpace(view)) < shortestView })...)
}

// known returns the text that is exempt by its words or its path. Once ctx
// ends it returns less, which is safe, as the scan is then incomplete.
func (x *exemptions) known(ctx context.Context, document *extract.Document) []span.Span {
	var spans []span.Span
	for _, pattern := range x.passages {
		matches, _ := rules.Matches(ctx, pattern, document.Text, -1)
		spans = append(spans, matches...)
	}
	// In plain text, a run of base64 that holds JSON could claim any path.
	if x.paths == nil || document.Format != extract.JSON {
		return spans
	}
	var path []byte
	for _, segment := range document.Segments {
		if ctx.Err() != nil {
			break
		}
		if path = document.WritePath(path, segment); x.paths.Match(path) {
			spans = append(spans, segment.Text())
		}
	}
	return spans
}

// exemptionRounds bounds the scans of one input, of which each exempt id that it meets costs another.
const exemptionRounds = 8

// allowedAmong returns the text at findings that is exempt by its id and not yet
// among exempt, and the copies of that text, which would each cost a round.
func (x *exemptions) allowedAmong(ctx context.Context, document *extract.Document, findings []Finding, exempt []span.Span) []span.Span {
	var spans []span.Span
	open, copied := span.Complement(exempt, len(document.Text)), map[string]bool{}
	for _, f := range findings {
		for _, s := range x.ids.Find(ctx, document.Text, f.text) {
			if !span.Overlaps(open, s) {
				continue
			}
			spans = append(spans, s)
			if id := passage.ID(document.Text[s.Start:s.End]); !copied[id] {
				copied[id] = true
				spans = append(spans, passage.Copies(document.Text, s)...)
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
	for _, s := range span.Merge(spans) {
		for i := s.Start; i < s.End; i++ {
			blank.Text[i] = ' '
		}
	}
	return &blank
}
