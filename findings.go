package cordon

import (
	"cmp"
	"slices"

	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/passage"
	"github.com/cordon/cordon/internal/span"
)

// findings turns hits into whole passages, each within one segment and apart
// from exempt text. Every hit yields one, whatever it touches.
func findings(document *extract.Document, reports []detect.Report, exempt []span.Span) []Finding {
	var hits []detect.Hit
	open := span.Complement(exempt, len(document.Text))
	for _, report := range reports {
		for _, hit := range report.Hits {
			for _, text := range passage.Around(document, hit.Span, open) {
				hit.Span = text
				hits = append(hits, hit)
			}
		}
	}
	var list []Finding
	for _, hit := range mergeHits(hits) {
		if len(list) == detect.MaxHits {
			break
		}
		text := document.Text[hit.Start:hit.End]
		f := Finding{
			ID: passage.ID(text), Range: Range{0, len(document.Input)}, Via: []string{},
			Detector: hit.Detector, Score: hit.Score, Reason: hit.Reason,
			passage: string(text), text: hit.Span,
		}
		if places := document.Locate(hit.Span); len(places) > 0 {
			place := places[0]
			f.Range, f.Path, f.Hidden, f.Via = Range(place.Span), place.Path, place.Hidden, append(f.Via, place.Via...)
		}
		list = append(list, f)
	}
	slices.SortStableFunc(list, func(a, b Finding) int { return cmp.Compare(a.Start, b.Start) })
	// Words that are read twice, say in a page's declared charset too, are one finding.
	return slices.CompactFunc(list, func(a, b Finding) bool { return a.ID == b.ID && a.Start < b.End && b.Start < a.End })
}

// mergeHits joins hits that overlap, under the one with the highest score.
func mergeHits(hits []detect.Hit) []detect.Hit {
	slices.SortStableFunc(hits, func(a, b detect.Hit) int { return cmp.Compare(a.Start, b.Start) })
	merged := hits[:0]
	for _, hit := range hits {
		if len(merged) == 0 || hit.Start >= merged[len(merged)-1].End {
			merged = append(merged, hit)
			continue
		}
		last := &merged[len(merged)-1]
		whole := span.Span{Start: last.Start, End: max(last.End, hit.End)}
		if hit.Score > last.Score {
			*last = hit
		}
		last.Span = whole
	}
	return merged
}

func windowsInInput(document *extract.Document, scored []detect.Hit) []Window {
	var windows []Window
	for _, w := range scored {
		if ranges := inputRanges(document, []span.Span{w.Span}); len(ranges) > 0 {
			windows = append(windows, Window{Range{ranges[0].Start, ranges[len(ranges)-1].End}, w.Score, w.Detector})
		}
	}
	return windows
}

// inputRanges returns the bytes behind ranges of the document's text, merged and in order.
func inputRanges(document *extract.Document, text []span.Span) []Range {
	var sources []span.Span
	for _, s := range text {
		for _, place := range document.Sources(s) {
			sources = append(sources, place.Span)
		}
	}
	var ranges []Range
	for _, s := range span.Merge(sources) {
		ranges = append(ranges, Range(s))
	}
	return ranges
}
