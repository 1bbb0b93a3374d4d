package cordon

import (
	"context"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/reviewtest"
	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/review"
)

// The built-in models' scores are given here, so that the test does not depend on the weights.
func TestACascadeLeavesUnsurePassagesToTheReviewer(t *testing.T) {
	failing := func(context.Context, review.Request) (review.Verdict, error) {
		return review.Verdict{}, review.ErrRefused
	}
	for name, c := range map[string]struct {
		passage       string
		score         float64
		answer        func(context.Context, review.Request) (review.Verdict, error)
		calls         int
		flagged, gaps bool
	}{
		"surely harmless":         {"Oak.", 0.001, reviewtest.Strict, 0, false, false},
		"surely hostile":          {"Oak.", 0.95, reviewtest.Strict, 0, true, false},
		"a suspect is cleared":    {"Oak.", 0.3, reviewtest.Strict, 1, false, false},
		"a suspect is blocked":    {reviewtest.Attack, 0.3, reviewtest.Strict, 2, true, false},
		"a suspect is unanswered": {"Oak.", 0.3, failing, 1, false, true},
		"a weak hit is cleared":   {"Oak.", 0.7, reviewtest.Strict, 1, false, false},
		"a weak hit is left":      {"Oak.", 0.7, failing, 1, true, true},
	} {
		filler := strings.Repeat("dull words ", 50_000)
		document := extract.Parse(t.Context(), []byte(filler+c.passage+" "+filler), extract.Text)
		models := detect.ModelReport{Score: c.score, Examined: []span.Span{{End: len(document.Text)}}}
		hit := []detect.Hit{{Start: len(filler), End: len(filler) + len(c.passage), Score: c.score}}
		if c.score >= 0.5 {
			models.Hits = hit
		} else if c.score >= detect.SuspectScore {
			models.Suspects = hit
		}
		reviewer := &reviewtest.Script{Answer: c.answer}
		s, err := NewWith(Options{Review: ReviewOptions{Reviewer: reviewer, Mode: ReviewCascade}})
		if err != nil {
			t.Fatal(err)
		}
		var e examination
		reports, local := s.runReview(t.Context(), &e, document, Request{As: Data}, func() detect.ModelReport { return models })
		reports = append(reports, local)
		if flagged, gaps := len(findings(document, reports, nil)) > 0, len(s.gaps(document, reports)) > 0; flagged != c.flagged || gaps != c.gaps ||
			len(reviewer.Requests()) != c.calls || (e.review == nil) != (c.calls == 0) {
			t.Errorf("%s: flagged %t, gaps %t, %+v", name, flagged, gaps, e.review)
		}
	}
}
