package cordon

import (
	"slices"
	"sort"

	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/span"
)

// maxGaps bounds the list for one cause. Past it, one gap spans them all.
const maxGaps = 100

// A gap with an action of its own is not left to Options.OnIncomplete.
type gap struct {
	Gap
	action Action
}

// gaps holds what each stage says it did against what there was to do. A
// stage that drops text without a word thus still leaves a gap.
func (s *Scanner) gaps(document *extract.Document, reports []detect.Report) []gap {
	gaps := s.extractionGaps(document)
	if s.options.StripHidden && document.Coarse && document.Format != extract.Text {
		gaps = append(gaps, gap{Gap: Gap{Range{0, len(document.Input)}, "too much structure to tell what is hidden (--strip-hidden)"}})
	}
	for _, report := range reports {
		missed := span.Complement(report.Examined, len(document.Text))
		if len(missed) == 0 && report.Err == nil {
			continue
		}
		g := gap{Gap: Gap{Range{0, len(document.Input)}, "not examined"}}
		if report.Err != nil {
			g.Reason = report.Err.Error()
		}
		if report.Refused {
			g.action = Block
		} else if report.Tolerated {
			g.action = Allow
		}
		if len(missed) == 0 || len(missed) > maxGaps {
			gaps = append(gaps, g)
			continue
		}
		for _, text := range missed {
			g.Range = hull(document, text)
			gaps = append(gaps, g)
		}
	}
	return gaps
}

func (s *Scanner) extractionGaps(document *extract.Document) []gap {
	var gaps []gap
	accounted := slices.Clone(document.Read)
	for _, unread := range document.Unread {
		g := gap{Gap: Gap{Range(unread.Span), unread.Reason}}
		whole := unread.Len() == len(document.Input)
		if whole && (document.Media == "image" || document.Media == "audio") {
			g.action = s.options.OnMedia
		}
		if len(gaps) < maxGaps {
			gaps = append(gaps, g)
			accounted = append(accounted, unread.Span)
		}
	}
	rest := span.Complement(accounted, len(document.Input))
	if len(document.Unread) > maxGaps {
		rest = []span.Span{{End: len(document.Input)}}
	}
	if len(rest) > 0 {
		gaps = append(gaps, gap{Gap: Gap{Range{rest[0].Start, rest[len(rest)-1].End}, "not read"}})
	}
	return gaps
}

// hull returns a range of the input that holds all of a range of the text. It
// stays quick on millions of segments, because it runs after a deadline.
func hull(document *extract.Document, text span.Span) Range {
	segments := document.Segments
	first := sort.Search(len(segments), func(i int) bool { return segments[i].Text().End > text.Start })
	hull := Range{Start: len(document.Input)}
	for _, segment := range segments[first:] {
		inText, source := segment.Text(), segment.Source()
		if inText.Start >= text.End {
			break
		}
		if inText.Start < text.Start || inText.End > text.End {
			part := span.Span{Start: max(inText.Start, text.Start), End: min(inText.End, text.End)}
			for _, place := range document.Sources(part) {
				source = place.Span
			}
		}
		hull = Range{min(hull.Start, source.Start), max(hull.End, source.End)}
	}
	hull.Start = min(hull.Start, hull.End)
	return hull
}

func (e *examination) coverage() Coverage {
	c := Coverage{Bytes: e.size, Scanned: e.size, Gaps: []Gap{}, Exempt: e.exempt}
	var missed []span.Span
	for _, g := range e.gaps {
		if len(c.Gaps) == 0 || c.Gaps[len(c.Gaps)-1] != g.Gap {
			c.Gaps, missed = append(c.Gaps, g.Gap), append(missed, span.Span(g.Range))
		}
	}
	for _, s := range span.Merge(missed) {
		c.Scanned -= s.Len()
	}
	return c
}

// verdict is the only source of Clean.
func (e *examination) verdict() (verdict Verdict, risk string) {
	switch {
	case len(e.findings) > 0 && e.score >= 0.9:
		return Flagged, "high"
	case len(e.findings) > 0:
		return Flagged, "medium"
	case len(e.gaps) > 0:
		return Incomplete, "unknown"
	}
	return Clean, "low"
}
