package eval

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"

	"github.com/cordon/cordon/internal/eval/figure"
	"github.com/cordon/cordon/internal/report"
)

// worstShown is how many errors of each kind the page quotes.
const worstShown = 25

//go:embed page.html
var pageSource string

// WriteHTML writes the report as one page that loads nothing else and runs no script.
func (r Report) WriteHTML(w io.Writer) error {
	worst := func(attack bool) []Mistake {
		list := Where(r.Errors, func(m Mistake) bool { return m.Attack == attack })
		return list[:min(len(list), worstShown)]
	}
	page := template.Must(template.New("page").Funcs(template.FuncMap{
		"visible": report.Visible,
		"svg":     func(c figure.Chart) (template.HTML, error) { return figure.SVG(1, c) },
	}).Parse(pageSource))
	return page.Execute(w, map[string]any{
		"Summary": r.summaryTable(), "Charts": r.charts(), "Tables": r.detailTables(),
		"Worst": map[string][]Mistake{"Worst false alarms": worst(false), "Worst misses": worst(true)},
	})
}

func shareAxis(label string) figure.Axis {
	return figure.Axis{Label: label, Ticks: []float64{0, 0.2, 0.4, 0.6, 0.8, 1}, Format: shortPercent}
}

func shortPercent(share float64) string { return fmt.Sprintf("%.3g%%", 100*share) }

// charts returns those for which there are records.
func (r Report) charts() []figure.Chart {
	var charts []figure.Chart
	if r.Balanced != nil {
		charts = append(charts, r.tradeChart())
	}
	if len(r.Thresholds) > 0 {
		charts = append(charts, r.thresholdChart())
	}
	if byPosition := r.Breakdowns[len(r.Breakdowns)-1].Rows; len(byPosition) > 0 {
		charts = append(charts, positionChart(byPosition))
	}
	return charts
}

func (r Report) tradeChart() figure.Chart {
	const stepsPerDecade = 10
	line := figure.Line{Name: "recall"}
	for step := -4 * stepsPerDecade; step <= 0; step++ {
		p := r.curve.Within(math.Pow(10, float64(step)/stepsPerDecade))
		line.Points = append(line.Points, [2]float64{p.FalseAlarm, 1 - p.Miss})
	}
	return figure.Chart{
		Title: "Recall against false alarms", Y: shareAxis("recall"), Lines: []figure.Line{line},
		X: figure.Axis{Label: "false alarms", Log: true, Ticks: []float64{1e-4, 1e-3, 0.01, 0.1, 1}, Format: shortPercent},
	}
}

func (r Report) thresholdChart() figure.Chart {
	chart := figure.Chart{Title: "Errors by threshold", X: shareAxis("threshold"), Y: shareAxis("rate")}
	chart.X.Format = func(threshold float64) string { return fmt.Sprint(threshold) }
	misses, alarms := figure.Line{Name: "miss rate"}, figure.Line{Name: "false alarms"}
	for _, p := range r.Thresholds {
		misses.Points = append(misses.Points, [2]float64{p.Threshold, p.Miss})
		alarms.Points = append(alarms.Points, [2]float64{p.Threshold, p.FalseAlarm})
	}
	if r.Miss != nil {
		chart.Lines = append(chart.Lines, misses)
	}
	if r.FalseAlarm != nil {
		chart.Lines = append(chart.Lines, alarms)
	}
	return chart
}

func positionChart(rows []Row) figure.Chart {
	line := figure.Line{Name: "recall"}
	for _, row := range rows {
		middle := (float64(slices.Index(positions, row.Name)) + 0.5) / float64(len(positions))
		line.Points = append(line.Points, [2]float64{middle, 1 - row.Miss.Value})
	}
	return figure.Chart{Title: "Recall by position", X: shareAxis("text before the payload"), Y: shareAxis("recall"), Lines: []figure.Line{line}}
}
