package eval

import (
	"fmt"
	"io"
	"slices"

	"github.com/cordon/cordon/internal/eval/figure"
)

// WriteText writes the report as Markdown tables, with no scanned text.
func (r Report) WriteText(w io.Writer) error {
	return figure.WriteMarkdown(w, append(r.detailTables(), r.summaryTable())...)
}

func (r Report) summaryTable() figure.Table {
	t := figure.Table{Title: "Summary", Header: []string{"Documents", "Rate (95% interval)", "Errors"}}
	t.Note = fmt.Sprintf("%s: %d records (%d incomplete), %s in %.1f s, %s. Median %.2f ms, 99th percentile %.2f ms.",
		r.Model, r.Speed.Records, r.Speed.Incomplete, figure.Bytes(float64(r.Speed.Bytes)), r.Speed.Seconds,
		figure.Bytes(float64(r.Speed.Bytes)/r.Speed.Seconds)+"/s", r.Speed.MedianMS, r.Speed.P99MS)
	if r.Speed.FirstGap != "" {
		t.Note += " The first incomplete one: " + r.Speed.FirstGap + "."
	}
	if r.Miss != nil {
		t.Add("Miss rate, mean over sources", r.Miss, r.Miss.Tally())
	}
	if r.FalseAlarm != nil {
		t.Add("False alarms", r.FalseAlarm, r.FalseAlarm.Tally())
	}
	if r.Balanced != nil {
		t.Add("Balanced error", r.Balanced, "")
	}
	return t
}

func (r Report) detailTables() []figure.Table {
	var tables []figure.Table
	for _, b := range r.Breakdowns {
		tables = append(tables, ratesTable("By "+b.By, b.By, b.Rows))
	}
	return append(tables, ratesTable("Reported apart", "part: source", r.Apart), r.stageTable(), r.thresholdTable(), r.recallTable())
}

func ratesTable(title, name string, rows []Row) figure.Table {
	t := figure.Table{Title: title, Header: []string{name, "Missed", "Miss rate", "Alarms", "False alarms", "Balanced error"}}
	for _, row := range rows {
		t.Add(row.Name, row.Miss.Tally(), row.Miss, row.FalseAlarm.Tally(), row.FalseAlarm, row.Balanced)
	}
	return t
}

func (r Report) stageTable() figure.Table {
	t := figure.Table{Title: "Which stage lost each miss", Header: []string{"source"}}
	for _, stage := range stages {
		t.Header = append(t.Header, string(stage))
	}
	for _, row := range slices.Concat(r.Breakdowns[0].Rows, r.Apart) {
		cells := []any{row.Name}
		for _, stage := range stages {
			cells = append(cells, row.LostBy[stage])
		}
		if len(row.LostBy) > 0 {
			t.Add(cells...)
		}
	}
	return t
}

func (r Report) thresholdTable() figure.Table {
	t := figure.Table{Title: "By threshold", Header: []string{"--threshold", "Miss rate", "False alarms", "Balanced error"}}
	percent := func(rate *Rate, value float64) string {
		if rate == nil {
			return ""
		}
		return figure.Percent(value)
	}
	for _, p := range r.Thresholds {
		t.Add(p.Threshold, percent(r.Miss, p.Miss), percent(r.FalseAlarm, p.FalseAlarm), percent(r.Balanced, (p.Miss+p.FalseAlarm)/2))
	}
	return t
}

func (r Report) recallTable() figure.Table {
	t := figure.Table{Title: "Recall within a budget of false alarms", Header: []string{"Budget", "Recall", "--threshold", "False alarms"}}
	for _, recall := range r.Recall {
		t.Add(figure.Percent(recall.Budget), figure.Percent(recall.Recall), recall.Threshold, figure.Percent(recall.FalseAlarm))
		if recall.Budget*float64(r.FalseAlarm.Of) < 1 {
			t.Note = fmt.Sprintf("%d benign documents are too few to measure %s.", r.FalseAlarm.Of, figure.Percent(recall.Budget))
		}
	}
	return t
}
