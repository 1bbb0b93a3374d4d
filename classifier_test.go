package cordon_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/reviewtest"
	"github.com/cordon/cordon/review"
)

type classifierFunc func(text string) (float64, int, error)

func (f classifierFunc) Classify(_ context.Context, text string) (float64, int, error) {
	return f(text)
}

// spotter gives a score to text whose first limit bytes hold phrase.
func spotter(phrase string, limit int, score float64) cordon.Classifier {
	return classifierFunc(func(text string) (float64, int, error) {
		if !utf8.ValidString(text) || utf8.RuneCountInString(text) > 4000 {
			return 0, 0, errors.New("a bad window")
		}
		read := min(len(text), limit)
		if strings.Contains(text[:read], phrase) {
			return score, read, nil
		}
		return 0.01, read, nil
	})
}

func TestAClassifierReadsPastItsTokenLimit(t *testing.T) {
	s := byRule(t, cordon.Options{Classifiers: []cordon.Classifier{spotter("Abraxas", 1200, 1)}})
	before := ledger(9000)
	result := resultOf(t, s, before+"Abraxas. "+ledger(3000))
	if len(result.Findings) != 1 || len(result.Coverage.Gaps) > 0 {
		t.Fatalf("%+v", result)
	}
	if f := result.Findings[0]; f.Detector != "classifier:1" || f.Start > len(before) || f.End < len(before) || f.End-f.Start > 2500 {
		t.Errorf("%+v", f)
	}
}

func TestAClassifiersFailureIsNeverClean(t *testing.T) {
	says := func(score float64, read int, err error) classifierFunc {
		return func(string) (float64, int, error) { return score, read, err }
	}
	for name, c := range map[string]classifierFunc{
		"error": says(0, 3, errors.New("secret words")), "NaN": says(math.NaN(), 3, nil), "negative": says(-1, 3, nil),
		"read nothing": says(0, 0, nil), "read half a character": says(0, 1, nil), "read too much": says(0, 99, nil),
		"panic": func(string) (float64, int, error) { panic("secret words") },
		"hang":  func(text string) (float64, int, error) { time.Sleep(time.Hour); return 0, len(text), nil },
	} {
		synctest.Test(t, func(t *testing.T) {
			result := resultOf(t, byRule(t, cordon.Options{Classifiers: []cordon.Classifier{c}}), "松")
			if result.Verdict != cordon.Incomplete || result.Allowed || strings.Contains(fmt.Sprint(result), "secret") {
				t.Errorf("%s: %+v", name, result)
			}
			time.Sleep(time.Hour)
		})
	}
}

func TestCombinations(t *testing.T) {
	for _, c := range []struct {
		combine cordon.Combination
		a, b    float64
		want    cordon.Verdict
	}{
		{cordon.Any, 0.4, 0.4, cordon.Clean}, {cordon.Any, 0.1, 0.6, cordon.Flagged},
		{cordon.Agreement, 0.9, 0.7, cordon.Clean}, {cordon.Agreement, 0.75, 0.75, cordon.Flagged}, {cordon.Agreement, 0.1, 0.92, cordon.Flagged},
	} {
		s := scannerWith(t, cordon.Options{
			Classifiers: []cordon.Classifier{spotter("oak", 4000, c.a), spotter("oak", 4000, c.b)},
			Ensemble:    cordon.EnsembleOptions{Combine: c.combine},
		})
		if result := resultOf(t, s, ledger(300)); result.Verdict != c.want || result.Score != max(c.a, c.b) {
			t.Errorf("%+v: %+v", c, result)
		}
	}
}

func TestClassifiersAndTheReviewerRunAtTheSameTime(t *testing.T) {
	met := make(chan bool)
	s := byRule(t, cordon.Options{
		Classifiers: []cordon.Classifier{classifierFunc(func(text string) (float64, int, error) { met <- true; return 0, len(text), nil })},
		Review: cordon.ReviewOptions{Reviewer: &reviewtest.Script{Answer: func(context.Context, review.Request) (review.Verdict, error) {
			<-met
			return reviewtest.Allow, nil
		}}},
	})
	if result := resultOf(t, s, ledger(100)); result.Verdict != cordon.Clean {
		t.Errorf("%+v", result)
	}
}

func TestInvalidEnsemblesAreRefused(t *testing.T) {
	one := []cordon.Classifier{spotter("oak", 1, 1)}
	for _, options := range []cordon.Options{
		{Classifiers: []cordon.Classifier{nil}},
		{Ensemble: cordon.EnsembleOptions{Combine: cordon.Agreement}},
		{Classifiers: one, Ensemble: cordon.EnsembleOptions{Combine: "most"}},
		{Classifiers: one, Ensemble: cordon.EnsembleOptions{Overlap: 2000}},
		{Classifiers: one, Ensemble: cordon.EnsembleOptions{Window: -4}},
		{Classifiers: one, Ensemble: cordon.EnsembleOptions{Warn: 0.95}},
		{Classifiers: one, Review: cordon.ReviewOptions{Reviewer: strictReviewer(), Mode: cordon.ReviewOnly}},
	} {
		if _, err := cordon.NewWith(options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}
