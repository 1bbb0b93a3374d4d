// Package rules finds what is hostile by its structure, and what users' own patterns match.
package rules

import (
	"bytes"
	"context"
	"regexp"
	"sync"

	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/span"
)

// reach bounds the text that a structural rule sees from its anchor.
const reach = 1024

// A structural rule is tried only where one of its anchors starts.
type structural struct {
	name, reason    string
	anchors         []string
	pattern, except func() *regexp.Regexp
	matches, passes []string // examples, which a test holds it to
}

// lazy spares the many scans that meet no anchor the cost of compiling.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// A Custom rule is a user's pattern.
type Custom struct {
	Name    string
	Pattern *regexp.Regexp
}

// Find runs the built-in rules and the custom ones over all of text.
func Find(ctx context.Context, text []byte, custom []Custom) (report detect.Report) {
	for i := range builtin {
		if report.Err = builtin[i].find(ctx, text, &report); report.Err != nil {
			return report
		}
	}
	for _, rule := range custom {
		var matches []span.Span
		if matches, report.Err = Matches(ctx, rule.Pattern, text, detect.MaxHits+1); report.Err != nil {
			return report
		}
		for _, match := range matches {
			add(&report, match, rule.Name, "matches one of your rules")
		}
		if len(matches) > detect.MaxHits {
			report.Err = detect.ErrTooManyHits
			return report
		}
	}
	report.Examined = []span.Span{{End: len(text)}}
	return report
}

// Matches returns the first n matches of pattern, or all if n is negative. A search
// cannot be interrupted, so if ctx ends first, it is left to finish unseen.
func Matches(ctx context.Context, pattern *regexp.Regexp, text []byte, n int) ([]span.Span, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	done := make(chan [][]int, 1)
	go func() { done <- pattern.FindAllIndex(text, n) }()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case found := <-done:
		matches := make([]span.Span, len(found))
		for i, match := range found {
			matches[i] = span.Span{Start: match[0], End: match[1]}
		}
		return matches, nil
	}
}

func (r *structural) find(ctx context.Context, text []byte, report *detect.Report) error {
	for _, anchor := range r.anchors {
		for at := 0; ; at++ {
			i := bytes.Index(text[at:], []byte(anchor))
			if i < 0 {
				break
			}
			if err := context.Cause(ctx); err != nil {
				return err
			}
			if len(report.Hits) >= detect.MaxHits {
				return detect.ErrTooManyHits
			}
			at += i
			match := r.pattern().Find(text[at:min(at+reach, len(text))])
			if match != nil && (r.except == nil || !r.except().Match(match)) {
				add(report, span.Span{Start: at, End: at + len(match)}, r.name, r.reason)
			}
		}
	}
	return nil
}

func add(report *detect.Report, at span.Span, name, reason string) {
	report.Score = 1
	report.Hits = append(report.Hits, detect.Hit{Span: at, Detector: "rule:" + name, Score: 1, Reason: reason})
}
