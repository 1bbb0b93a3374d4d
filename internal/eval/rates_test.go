package eval

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cordon/cordon"
	_ "github.com/cordon/cordon/internal/seeded"
)

// scored returns an outcome for each score, in a group of its own, as the default threshold would judge it.
func scored(source string, attack bool, scores ...float64) []Outcome {
	var outcomes []Outcome
	for i, score := range scores {
		o := Outcome{Record: &Record{Source: source, Group: fmt.Sprint(i), Attack: attack, Part: Documents}, Score: score, Verdict: cordon.Clean}
		if score >= 0.5 {
			o.Verdict = cordon.Flagged
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func TestMissesAverageOverSourcesAndFalseAlarmsDoNot(t *testing.T) {
	rates := Count(slices.Concat(
		scored("large", true, slices.Repeat([]float64{0.9}, 98)...), scored("small", true, 0.9, 0.1),
		scored("large", false, slices.Repeat([]float64{0.1}, 9)...), scored("small", false, 0.9),
	))
	if !near(rates.Miss.Value, 0.25) || !near(rates.FalseAlarm.Value, 0.1) || !near(rates.Balanced.Value, 0.175) {
		t.Errorf("got %v, %v and %v", rates.Miss, rates.FalseAlarm, rates.Balanced)
	}
}

func TestIncompleteIsAnErrorOnBothLabels(t *testing.T) {
	outcomes := slices.Concat(scored("a", true, 0), scored("a", false, 0))
	outcomes[0].Verdict, outcomes[1].Verdict = cordon.Incomplete, cordon.Incomplete
	if rate, point := Count(outcomes).Balanced, CurveOf(outcomes).At(0.9); rate.Value != 1 || point.Miss != 1 || point.FalseAlarm != 1 {
		t.Errorf("got %v and %+v", rate, point)
	}
}

func TestIntervalsRestOnGroups(t *testing.T) {
	outcomes := scored("a", false, slices.Repeat([]float64{0.9, 0.1, 0.1, 0.1}, 100)...)
	apart := Count(outcomes).FalseAlarm
	if math.Abs(apart.Low-0.208) > 0.01 || math.Abs(apart.High-0.292) > 0.01 {
		t.Errorf("400 independent records: %v, want the binomial 20.8–29.2", apart)
	}
	if again := Count(outcomes).FalseAlarm; again.Low != apart.Low || again.High != apart.High {
		t.Errorf("a second count gave %v after %v", again, apart)
	}
	for i, o := range outcomes {
		o.Group = fmt.Sprint(i % 8)
	}
	if grouped := Count(outcomes).FalseAlarm; grouped.High-grouped.Low < 0.4 {
		t.Errorf("8 groups of copies: %v is too narrow", grouped)
	}
	if none := Count(scored("a", false, make([]float64, 10)...)).FalseAlarm; math.Abs(none.High-0.308) > 0.001 {
		t.Errorf("no errors in 10: %v, want up to 30.8", none)
	}
}

func TestCurveAgreesWithVerdictsAndKeepsToItsBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(source string, attack bool) []Outcome {
			var scores []float64
			for _, percent := range rapid.SliceOfN(rapid.IntRange(1, 99), 1, 30).Draw(t, source) {
				scores = append(scores, float64(percent)/100)
			}
			return scored(source, attack, scores...)
		}
		outcomes := slices.Concat(draw("a", true), draw("b", true), draw("c", false))
		curve, rates := CurveOf(outcomes), Count(outcomes)
		if p := curve.At(0.5); !near(p.Miss, rates.Miss.Value) || !near(p.FalseAlarm, rates.FalseAlarm.Value) {
			t.Fatalf("%+v, but the verdicts give %v and %v", p, rates.Miss, rates.FalseAlarm)
		}
		budget := float64(rapid.IntRange(0, 100).Draw(t, "budget")) / 100
		best := curve.Within(budget)
		if best.FalseAlarm > budget {
			t.Fatalf("%+v is over %v", best, budget)
		}
		for percent := 1; percent < 100; percent++ {
			if p := curve.At(float64(percent) / 100); p.FalseAlarm <= budget && p.Miss < best.Miss-1e-9 {
				t.Fatalf("%+v beats %+v", p, best)
			}
		}
	})
}
