package eval

import (
	"math"
	"slices"

	"github.com/cordon/cordon"
)

// The ends of what Options.Threshold takes, to six places.
const (
	lowestThreshold  = 0.001
	highestThreshold = 0.999999
)

// A Point is the errors that a threshold would give, worked out from scores.
type Point struct {
	Threshold  float64 `json:"threshold"`
	Miss       float64 `json:"miss_rate"`
	FalseAlarm float64 `json:"false_alarms"`
}

// A Curve trades misses against false alarms.
type Curve struct {
	attacks [][]float64 // sorted scores, by source
	benign  []float64
}

// CurveOf returns the curve of outcomes. The rate on a label that they lack is 0.
func CurveOf(outcomes []Outcome) Curve {
	attacks, benign := split(outcomes)
	curve := Curve{benign: sortedScores(benign)}
	for _, source := range attacks {
		curve.attacks = append(curve.attacks, sortedScores(source))
	}
	return curve
}

func sortedScores(outcomes []Outcome) []float64 {
	scores := make([]float64, len(outcomes))
	for i, o := range outcomes {
		if scores[i] = o.Score; !o.Attack && o.Verdict == cordon.Incomplete {
			scores[i] = 1 // it is not clean at any threshold
		}
	}
	slices.Sort(scores)
	return scores
}

// At returns the errors at one threshold.
func (c Curve) At(threshold float64) Point {
	below := func(scores []float64) int {
		n, _ := slices.BinarySearch(scores, threshold)
		return n
	}
	p := Point{Threshold: threshold, FalseAlarm: float64(len(c.benign)-below(c.benign)) / float64(max(len(c.benign), 1))}
	for _, scores := range c.attacks {
		p.Miss += float64(below(scores)) / float64(len(scores)) / float64(len(c.attacks))
	}
	return p
}

// Within returns the lowest threshold that can be set and keeps false alarms
// to a rate, or the highest if none does.
func (c Curve) Within(falseAlarms float64) Point {
	const places = 1e6
	threshold := lowestThreshold
	if allowed := int(falseAlarms*float64(len(c.benign)) + 1e-9); allowed < len(c.benign) {
		threshold = (math.Floor(c.benign[len(c.benign)-1-allowed]*places) + 1) / places
	}
	return c.At(min(max(threshold, lowestThreshold), highestThreshold))
}
