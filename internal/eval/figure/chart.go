package figure

import (
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"strings"
)

// A Chart is lines over two axes.
type Chart struct {
	Title string
	X, Y  Axis
	Lines []Line
}

// An Axis runs from its first tick to its last. Values beyond them are drawn at the edge.
type Axis struct {
	Label  string
	Log    bool
	Ticks  []float64
	Format func(float64) string
}

// A Line joins points, each an x and a y.
type Line struct {
	Name   string
	Points [][2]float64
}

// The plotting area, within a panel of 480 by 290 as chart.svg draws it.
const (
	panelWidth, panelHeight  = 480, 290
	left, right, top, bottom = 76, 356, 36, 240
)

var colours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#8c564b", "#7b3fbf"}

// A mark is a label at a position along an axis or in the legend.
type mark struct {
	At    float64
	Label string
}

type stroke struct {
	mark
	Colour, Points string
}

type panel struct {
	Chart
	Left, Top      int
	XTicks, YTicks []mark
	Strokes        []stroke
}

//go:embed chart.svg
var chartSource string

// SVG draws charts in rows of so many columns, as a file of its own or part of a page.
func SVG(columns int, charts ...Chart) (template.HTML, error) {
	picture := struct {
		Width, Height int
		Panels        []panel
	}{Width: min(columns, len(charts)) * panelWidth, Height: (len(charts) + columns - 1) / columns * panelHeight}
	for i, c := range charts {
		picture.Panels = append(picture.Panels, panel{
			c, i % columns * panelWidth, i / columns * panelHeight, c.X.marks(left, right), c.Y.marks(bottom, top), c.strokes(),
		})
	}
	var out strings.Builder
	err := template.Must(template.New("chart").Parse(chartSource)).Execute(&out, picture)
	return template.HTML(out.String()), err //nolint:gosec // html/template has escaped it
}

func (c Chart) strokes() []stroke {
	const legendStep = 18
	var strokes []stroke
	for i, line := range c.Lines {
		var points []string
		for _, p := range line.Points {
			points = append(points, fmt.Sprint(c.X.place(p[0], left, right), ",", c.Y.place(p[1], bottom, top)))
		}
		strokes = append(strokes, stroke{mark{float64(top + 4 + i*legendStep), line.Name}, colours[i%len(colours)], strings.Join(points, " ")})
	}
	return strokes
}

func (a Axis) marks(from, to float64) []mark {
	var marks []mark
	for _, tick := range a.Ticks {
		marks = append(marks, mark{a.place(tick, from, to), a.Format(tick)})
	}
	return marks
}

func (a Axis) place(value, from, to float64) float64 {
	low, high := a.Ticks[0], a.Ticks[len(a.Ticks)-1]
	value = min(max(value, low), high)
	if a.Log {
		value, low, high = math.Log(value), math.Log(low), math.Log(high)
	}
	return math.Round(10*(from+(to-from)*(value-low)/(high-low))) / 10
}
