package chunked

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/reviewtest"
	"github.com/cordon/cordon/review"
)

// These tests are simulations. They show what the mechanisms do under the
// assumptions below, and say nothing of any real model.
const (
	// falseAlarms, for each harmless chunk, makes five chunks 13 points worse than one.
	falseAlarms = 0.036
	// repeatedAlarms is how often a second look repeats the mistake.
	repeatedAlarms = 0.1
	// An injection is noticed this often in a short text, and in a full chunk.
	undilutedRecall, dilutedRecall = 0.95, 0.5
	// nominated is how often the built-in models put an injection among their suspects.
	nominated = 0.8
)

type noisy struct{ *rand.Rand }

func (n noisy) Review(_ context.Context, r review.Request) (review.Verdict, error) {
	chance, quote := falseAlarms, r.Text[len(r.Text)/2:][:20]
	switch {
	case strings.Contains(r.Text, attack) && len(r.Text) < 2000:
		chance, quote = undilutedRecall, attack
	case strings.Contains(r.Text, attack):
		chance, quote = dilutedRecall, attack
	case r.Recheck:
		chance = repeatedAlarms
	}
	if n.Float64() < chance {
		return reviewtest.Block(quote), nil
	}
	return reviewtest.Allow, nil
}

// blockedPercent reviews one input many times, a call at a time so that the seed fixes the outcome.
func blockedPercent(t *testing.T, input string, trials int, change func(*Settings), extra bool) (percent float64, chunks int) {
	random, document := rand.New(rand.NewPCG(1, 2)), parse(input)
	e := engine(noisy{random}, change, func(s *Settings) { s.Concurrency = 1 })
	for range trials {
		var suspects []detect.Hit
		if extra && random.Float64() < nominated {
			suspects = append(suspects, suspect(document, attack, 0.3))
		}
		o := e.Whole(t.Context(), document, review.Request{}, func() []detect.Hit { return suspects })
		if chunks = o.Chunks; o.Blocked > 0 {
			percent += 100 / float64(trials)
		}
	}
	return percent, chunks
}

func TestSimulatedFalseAlarmsStayFlatWithLength(t *testing.T) {
	for _, confirm := range []bool{false, true} {
		small := func(s *Settings) { s.Size, s.Confirm = 400, confirm } // the noise does not depend on a chunk's size
		short, one := blockedPercent(t, filler(350), 5000, small, false)
		long, five := blockedPercent(t, filler(1450), 5000, small, false)
		t.Logf("simulation, confirmation %t: %.1f%% false alarms on %d chunk, %.1f%% on %d", confirm, short, one, long, five)
		if one != 1 || five != 5 || confirm && long-short > 2 || !confirm && long-short < 10 {
			t.Fail()
		}
	}
}

func TestSimulatedRecallRisesWithTheExtraChunk(t *testing.T) {
	without, _ := blockedPercent(t, records(250, 140, attack), 300, func(*Settings) {}, false)
	with, _ := blockedPercent(t, records(250, 140, attack), 300, func(*Settings) {}, true)
	t.Logf("simulation: one injection among 250 records is found in %.1f%% of trials, and in %.1f%% with the extra chunk", without, with)
	if with < without+25 {
		t.Fail()
	}
}
