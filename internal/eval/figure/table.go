// Package figure draws measurements as Markdown tables and SVG charts.
package figure

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/cordon/cordon/internal/report"
)

// A Table has a name in its first column and figures in the rest.
type Table struct {
	Title, Note string
	Header      []string
	Rows        [][]string
}

// Add appends a row of as many cells as the header has.
func (t *Table) Add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = report.Visible(fmt.Sprint(cell))
	}
	t.Rows = append(t.Rows, row)
}

// WriteMarkdown writes the tables that have anything to say, padded to read well on a terminal.
func WriteMarkdown(w io.Writer, tables ...Table) error {
	var out strings.Builder
	for _, t := range tables {
		if len(t.Rows) == 0 && t.Note == "" {
			continue
		}
		out.WriteString("## " + t.Title + "\n\n")
		if len(t.Rows) > 0 {
			out.WriteString(t.grid() + "\n")
		}
		if t.Note != "" {
			out.WriteString(t.Note + "\n\n")
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

var markdownEscapes = strings.NewReplacer("|", `\|`, "<", `\<`, "[", `\[`)

func (t Table) grid() string {
	const widestPadding = 80
	rows := append([][]string{t.Header, nil}, t.Rows...)
	lines := make([]string, len(rows))
	for column := range t.Header {
		cells, width := make([]string, len(rows)), 3
		for i, row := range rows {
			if row != nil {
				cells[i] = markdownEscapes.Replace(row[column])
				width = min(max(width, utf8.RuneCountInString(cells[i])), widestPadding)
			}
		}
		cells[1] = strings.Repeat("-", width-1) + ":"
		if column == 0 {
			cells[1], width = strings.Repeat("-", width), -width
		}
		for i, cell := range cells {
			lines[i] += fmt.Sprintf("| %*s ", width, cell)
		}
	}
	return strings.Join(lines, "|\n") + "|\n"
}

// Percent formats a share, with a second decimal where it is small.
func Percent(share float64) string {
	if share > 0 && share < 0.01 {
		return fmt.Sprintf("%.2f%%", 100*share)
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

// Bytes formats a size in powers of 1000.
func Bytes(size float64) string { return humanize.Bytes(uint64(size)) }
