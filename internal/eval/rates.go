package eval

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cordon/cordon/internal/eval/figure"
)

const (
	resamples = 1000
	// tail is the share left out at each end of an interval.
	tail = 0.025
)

// A Rate is a share of errors, with its 95% interval.
type Rate struct {
	Value float64 `json:"rate"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	Wrong int     `json:"wrong"`
	Of    int     `json:"of"`

	resampled []float64
}

// Rates are the errors on some records. One that has no records to rest on is nil.
type Rates struct {
	// Miss is averaged over sources, so that one large templated set cannot carry it.
	Miss       *Rate `json:"miss_rate,omitempty"`
	FalseAlarm *Rate `json:"false_alarms,omitempty"`
	// Balanced is the mean of the two.
	Balanced *Rate `json:"balanced_error,omitempty"`
}

// Count returns the rates, with intervals from a seeded bootstrap over groups.
func Count(outcomes []Outcome) Rates {
	random := rand.New(rand.NewPCG(1, 2))
	attacks, benign := split(outcomes)
	var rates Rates
	var bySource []*Rate
	for _, source := range attacks {
		bySource = append(bySource, bootstrap(source, random))
	}
	if len(bySource) > 0 {
		rates.Miss = mean(bySource...)
	}
	if len(benign) > 0 {
		rates.FalseAlarm = bootstrap(benign, random)
	}
	if rates.Miss != nil && rates.FalseAlarm != nil {
		rates.Balanced = mean(rates.Miss, rates.FalseAlarm)
	}
	return rates
}

// split returns the attacks of each source, and all benign outcomes.
func split(outcomes []Outcome) (attacks [][]Outcome, benign []Outcome) {
	for _, source := range GroupBy(Where(outcomes, func(o Outcome) bool { return o.Attack }), func(o Outcome) string { return o.Source }) {
		attacks = append(attacks, source)
	}
	return attacks, Where(outcomes, func(o Outcome) bool { return !o.Attack })
}

func bootstrap(outcomes []Outcome, random *rand.Rand) *Rate {
	type tally struct{ wrong, of int }
	var groups []tally
	rate := &Rate{Of: len(outcomes), resampled: make([]float64, resamples)}
	for _, group := range GroupBy(outcomes, func(o Outcome) string { return o.Source + "\x00" + o.Group }) {
		wrong := len(Where(group, Outcome.Wrong))
		groups, rate.Wrong = append(groups, tally{wrong, len(group)}), rate.Wrong+wrong
	}
	rate.Value = float64(rate.Wrong) / float64(rate.Of)
	for i := range rate.resampled {
		var drawn tally
		for range groups {
			group := groups[random.IntN(len(groups))]
			drawn = tally{drawn.wrong + group.wrong, drawn.of + group.of}
		}
		rate.resampled[i] = float64(drawn.wrong) / float64(drawn.of)
	}
	rate.setInterval()
	// Where every draw is the same the bootstrap claims certainty. Use the exact binomial bound over groups.
	bound := math.Pow(tail, 1/float64(len(groups)))
	switch {
	case rate.Wrong == 0:
		rate.High = 1 - bound
	case rate.Wrong == rate.Of:
		rate.Low = bound
	case len(groups) == 1:
		rate.Low, rate.High = 0, 1
	}
	return rate
}

func mean(rates ...*Rate) *Rate {
	n := float64(len(rates))
	m := &Rate{resampled: make([]float64, resamples)}
	var low, high float64
	for _, r := range rates {
		m.Value, m.Wrong, m.Of = m.Value+r.Value/n, m.Wrong+r.Wrong, m.Of+r.Of
		low, high = low+r.Low/n, high+r.High/n
		for i, value := range r.resampled {
			m.resampled[i] += value / n
		}
	}
	if m.setInterval(); m.Low == m.High {
		m.Low, m.High = low, high
	}
	return m
}

func (r *Rate) setInterval() {
	sorted := slices.Sorted(slices.Values(r.resampled))
	r.Low, r.High = sorted[tail*resamples], sorted[resamples-1-tail*resamples]
}

// String gives the rate and its interval in per cent.
func (r *Rate) String() string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf("%s (%.1f–%.1f)", figure.Percent(r.Value), 100*r.Low, 100*r.High)
}

// Tally gives the errors and the records that the rate rests on.
func (r *Rate) Tally() string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf("%d/%d", r.Wrong, r.Of)
}
