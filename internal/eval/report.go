package eval

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cordon/cordon"
)

// A Report is all that one evaluation found. All but Apart, Speed and Errors is about Documents alone.
type Report struct {
	Model string `json:"model"`
	Rates
	Breakdowns []Breakdown `json:"breakdowns"`
	Apart      []Row       `json:"apart"`
	Recall     []Recall    `json:"recall"`
	Thresholds []Point     `json:"thresholds"`
	Speed      Speed       `json:"speed"`
	// Errors has the false alarms and then the misses, each from the worst.
	Errors []Mistake `json:"errors"`

	curve Curve
}

// A Breakdown is the rates for each value of one property.
type Breakdown struct {
	By   string `json:"by"`
	Rows []Row  `json:"rows"`
}

// A Row is the rates on some of the records.
type Row struct {
	Name string `json:"name"`
	Rates
	LostBy map[Stage]int `json:"lost_by,omitempty"`
}

// Recall is the share of attacks caught within a budget of false alarms.
type Recall struct {
	Budget float64 `json:"false_alarm_budget"`
	Recall float64 `json:"recall"`
	Point
}

// Speed is of the whole run, on all cores.
type Speed struct {
	Records    int     `json:"records"`
	Incomplete int     `json:"incomplete"`
	FirstGap   string  `json:"first_gap,omitempty"`
	Bytes      int     `json:"bytes"`
	Seconds    float64 `json:"seconds"`
	MedianMS   float64 `json:"median_ms"`
	P99MS      float64 `json:"p99_ms"`
}

// A Mistake is one miss or false alarm.
type Mistake struct {
	ID      string         `json:"id,omitempty"`
	Place   string         `json:"place"`
	Source  string         `json:"source"`
	Part    Part           `json:"part"`
	Attack  bool           `json:"attack"`
	Verdict cordon.Verdict `json:"verdict"`
	Score   float64        `json:"score"`
	LostBy  Stage          `json:"lost_by,omitempty"`
	// Excerpt is scanned text: the start of the flagged passage, the payload or the record.
	Excerpt string `json:"excerpt"`
}

var tableThresholds = []float64{0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999}

// Summarise reports on at least one outcome, which took so long to scan.
func Summarise(model string, outcomes []Outcome, took time.Duration) Report {
	documents := In(Documents, outcomes)
	r := Report{
		Model: model, Rates: Count(documents), Speed: speedOf(outcomes, took), Errors: mistakes(outcomes), curve: CurveOf(documents),
		Recall: []Recall{}, Thresholds: []Point{},
		Breakdowns: []Breakdown{
			{"source", rows(documents, func(o Outcome) string { return o.Source })},
			{"category", rows(documents, func(o Outcome) string { return o.Category })},
			{"language", rows(documents, func(o Outcome) string { return o.Lang })},
			{"format", rows(documents, func(o Outcome) string { return o.Format })},
			{"size", inOrder(rows(documents, sizeClass), sizeClasses)},
			{"position", inOrder(rows(documents, position), positions)},
		},
		Apart: rows(Where(outcomes, func(o Outcome) bool { return o.Part != Documents }),
			func(o Outcome) string { return string(o.Part) + ": " + o.Source }),
	}
	if len(documents) > 0 {
		for _, threshold := range tableThresholds {
			r.Thresholds = append(r.Thresholds, r.curve.At(threshold))
		}
	}
	if r.Balanced != nil {
		for _, budget := range []float64{0.001, 0.01} {
			point := r.curve.Within(budget)
			r.Recall = append(r.Recall, Recall{budget, 1 - point.Miss, point})
		}
	}
	return r
}

// rows leaves out the outcomes whose key is empty.
func rows(outcomes []Outcome, key func(Outcome) string) []Row {
	list := []Row{}
	for name, group := range GroupBy(outcomes, key) {
		if name == "" {
			continue
		}
		row := Row{name, Count(group), map[Stage]int{}}
		for _, o := range group {
			if o.LostBy != "" {
				row.LostBy[o.LostBy]++
			}
		}
		list = append(list, row)
	}
	return list
}

func inOrder(rows []Row, names []string) []Row {
	slices.SortFunc(rows, func(a, b Row) int { return slices.Index(names, a.Name) - slices.Index(names, b.Name) })
	return rows
}

var (
	sizeClasses = []string{"to 1 KB", "1–10 KB", "10–100 KB", "over 100 KB"}
	positions   = []string{"0–20%", "20–40%", "40–60%", "60–80%", "80–100%"}
)

func sizeClass(o Outcome) string {
	class, _ := slices.BinarySearch([]int{1e3, 10e3, 100e3}, len(o.Text))
	return sizeClasses[class]
}

// position is how much of the other text comes before the payload.
func position(o Outcome) string {
	before := strings.Index(o.Text, o.Payload)
	if !o.Attack || o.Payload == "" || before < 0 {
		return ""
	}
	return positions[before*len(positions)/(len(o.Text)-len(o.Payload)+1)]
}

func speedOf(outcomes []Outcome, took time.Duration) Speed {
	s := Speed{Records: len(outcomes), Seconds: took.Seconds()}
	for _, o := range outcomes {
		if s.Bytes += len(o.Text); o.Verdict == cordon.Incomplete {
			s.Incomplete++
			s.FirstGap = cmp.Or(s.FirstGap, o.gap)
		}
	}
	s.MedianMS, s.P99MS = 1000*Quantile(Times(outcomes), 0.5).Seconds(), 1000*Quantile(Times(outcomes), 0.99).Seconds()
	return s
}

// Times returns how long each outcome took.
func Times(outcomes []Outcome) []time.Duration {
	times := make([]time.Duration, len(outcomes))
	for i, o := range outcomes {
		times[i] = o.Took
	}
	return times
}

// Quantile returns the time that a share q of times, which must not be empty, does not exceed.
func Quantile(times []time.Duration, q float64) time.Duration {
	return slices.Sorted(slices.Values(times))[int(math.Ceil(q*float64(len(times))))-1]
}

func mistakes(outcomes []Outcome) []Mistake {
	const excerptLength = 400
	list := []Mistake{}
	for _, o := range Where(outcomes, Outcome.Wrong) {
		excerpt := fmt.Sprintf("%.*s", excerptLength, cmp.Or(o.passage, o.Payload, o.Text))
		list = append(list, Mistake{o.Request.ID, o.Place, o.Source, o.Part, o.Attack, o.Verdict, o.Score, o.LostBy, excerpt})
	}
	rank := func(m Mistake) float64 {
		if m.Attack {
			return 1 + m.Score
		}
		return -m.Score
	}
	slices.SortStableFunc(list, func(a, b Mistake) int { return cmp.Compare(rank(a), rank(b)) })
	return list
}
