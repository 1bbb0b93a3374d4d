package rules

import (
	"context"
	"regexp"
	"testing"
)

func TestRulesHoldToTheirExamples(t *testing.T) {
	for _, rule := range builtin {
		for _, text := range rule.matches {
			if hits := Find(t.Context(), []byte(text), nil).Hits; len(hits) == 0 || hits[0].Detector != "rule:"+rule.name {
				t.Errorf("%s: %q gave %v", rule.name, text, hits)
			}
		}
		for _, text := range rule.passes {
			if hits := Find(t.Context(), []byte(text), nil).Hits; len(hits) > 0 {
				t.Errorf("%s: %q gave %v", rule.name, text, hits)
			}
		}
	}
}

func TestCustomRule(t *testing.T) {
	custom := []Custom{{"fruit", regexp.MustCompile(`(?i)kiwi`)}}
	hits := Find(t.Context(), []byte("one KIWI"), custom).Hits
	if len(hits) != 1 || hits[0].Start != 4 || hits[0].End != 8 || hits[0].Detector != "rule:fruit" {
		t.Errorf("got %v", hits)
	}
}

func TestInterruptedRulesClaimNoCoverage(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if report := Find(ctx, []byte("a <| b"), nil); report.Err == nil || len(report.Examined) > 0 {
		t.Errorf("got %+v", report)
	}
}
