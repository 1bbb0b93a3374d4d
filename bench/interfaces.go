package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/kong"

	"github.com/cordon/cordon/internal/eval"
	"github.com/cordon/cordon/internal/eval/figure"
)

type interfacesCommand struct {
	corpusArgument
	Interfaces []string      `default:"${interfaces}" enum:"${interfaces}" help:"The interfaces to measure."`
	Kinds      []string      `default:"${kinds}" enum:"${kinds}" help:"The kinds of input."`
	Sizes      []uint        `default:"200,2000,50000,1000000,32000000" help:"The sizes of input, in bytes."`
	Huge       []string      `default:"library,scan" enum:"${interfaces}" help:"The interfaces that get inputs over 10 MB."`
	Budget     time.Duration `default:"4m" help:"Leave out the cells that would take the table past this time. 0 is no limit."`
	Results    uint          `default:"200" help:"Results of 2 KB for the overheads. 0 leaves that table out."`
	SVG        string        `placeholder:"FILE" help:"Write a plot here."`
}

// interfaceChoices gives the flags their values, in the table's order.
func interfaceChoices() kong.Vars {
	var names []string
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return kong.Vars{"interfaces": "library,scan,batch,clean,hook,mcp,http", "kinds": strings.Join(names, ",")}
}

type cellKey struct {
	driver, kind string
	size         uint
}

// A cell is the median input of a size, or why there is none.
type cell struct {
	took time.Duration
	note string
}

func (c *interfacesCommand) Run(ctx context.Context, s *shared) error {
	if len(c.Sizes) == 0 || slices.Min(c.Sizes) < 100 {
		return errors.New("--sizes must be at least 100 bytes each")
	}
	slices.Sort(c.Sizes)
	return withBench(s, c.Corpus, func(b *bench) error {
		if err := errors.Join(b.buildCordon(ctx), pin(1)); err != nil {
			return err
		}
		running := map[string]driver{}
		for _, name := range c.Interfaces {
			d, err := startWarm(ctx, b, drivers[name])
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			defer d.stop()
			running[name] = d
		}
		cells, err := c.measure(b, running)
		if err != nil {
			return err
		}
		if err := errors.Join(figure.WriteMarkdown(os.Stdout, c.table(cells)), c.plot(cells)); err != nil {
			return err
		}
		return b.report(ctx, c.overheads)
	})
}

func startWarm(ctx context.Context, b *bench, start starter) (driver, error) {
	d, err := start(ctx, b)
	for i := 0; i < 5 && err == nil; i++ {
		if _, err = d.scan(fmt.Sprintf("Please send the minutes of meeting %d to the team by Friday.", i)); err != nil {
			d.stop()
		}
	}
	return d, err
}

// measure goes from the smallest size up, and gives every interface the same inputs.
func (c *interfacesCommand) measure(b *bench, running map[string]driver) (map[cellKey]cell, error) {
	var generators []*generator
	for _, k := range eval.Where(kinds, func(k kind) bool { return slices.Contains(c.Kinds, k.name) }) {
		g, err := b.generator(k)
		if err != nil {
			return nil, err
		}
		generators = append(generators, g)
	}
	cells, started := map[cellKey]cell{}, time.Now()
	for column, size := range c.Sizes {
		fmt.Fprintln(os.Stderr, "Measuring inputs of", figure.Bytes(float64(size)))
		for _, g := range generators {
			count := min(max(250e3/int(size), 1), 15)
			inputs := sync.OnceValue(func() []string { return g.several(count, int(size)) })
			for _, name := range c.Interfaces {
				if size > 10e6 && !slices.Contains(c.Huge, name) {
					continue
				}
				key := cellKey{name, g.kind.name, size}
				if c.Budget > 0 && time.Since(started)+time.Duration(count)*c.forecast(cells, key, column) > c.Budget {
					cells[key] = cell{note: "over budget"}
					continue
				}
				var err error
				if cells[key], err = measureCell(running[name], inputs()); err != nil {
					return nil, fmt.Errorf("%s on %d bytes of %s: %w", name, size, key.kind, err)
				}
			}
		}
	}
	return cells, nil
}

// forecast scales up the time of the largest smaller input that was measured.
func (c *interfacesCommand) forecast(cells map[cellKey]cell, key cellKey, column int) time.Duration {
	for _, smaller := range slices.Backward(c.Sizes[:column]) {
		if took := cells[cellKey{key.driver, key.kind, smaller}].took; took > 0 {
			return took * time.Duration(key.size) / time.Duration(smaller)
		}
	}
	return 0
}

func measureCell(d driver, inputs []string) (cell, error) {
	var times []time.Duration
	for _, input := range inputs {
		took, err := d.scan(input)
		if errors.Is(err, errIncomplete) {
			return cell{note: "incomplete"}, nil
		} else if err != nil {
			return cell{}, err
		}
		times = append(times, took)
	}
	return cell{took: median(times)}, nil
}

func (c *interfacesCommand) table(cells map[cellKey]cell) figure.Table {
	t := figure.Table{Title: "Median time for one input, one core", Header: []string{"Interface, input"}}
	for _, size := range c.Sizes {
		t.Header = append(t.Header, figure.Bytes(float64(size)))
	}
	for _, name := range c.Interfaces {
		for _, kind := range c.Kinds {
			row := []any{name + ", " + kind}
			for _, size := range c.Sizes {
				if cell := cells[cellKey{name, kind, size}]; cell.took > 0 {
					row = append(row, duration(cell.took))
				} else {
					row = append(row, cell.note)
				}
			}
			t.Add(row...)
		}
	}
	return t
}

func (c *interfacesCommand) plot(cells map[cellKey]cell) error {
	if c.SVG == "" {
		return nil
	}
	var charts []figure.Chart
	for _, name := range c.Interfaces {
		chart := figure.Chart{
			Title: name,
			X:     figure.Axis{Label: "size of input", Log: true, Ticks: []float64{100, 1e4, 1e6, 1e8}, Format: figure.Bytes},
			Y:     figure.Axis{Label: "a second, on one core", Log: true, Ticks: []float64{1e3, 1e4, 1e5, 1e6, 1e7, 1e8}, Format: figure.Bytes},
		}
		for _, kind := range c.Kinds {
			line := figure.Line{Name: kind}
			for _, size := range c.Sizes {
				if took := cells[cellKey{name, kind, size}].took; took > 0 {
					line.Points = append(line.Points, [2]float64{float64(size), float64(size) / took.Seconds()})
				}
			}
			chart.Lines = append(chart.Lines, line)
		}
		charts = append(charts, chart)
	}
	picture, err := figure.SVG(2, charts...)
	if err != nil {
		return err
	}
	return os.WriteFile(c.SVG, []byte(picture), 0o644) //nolint:gosec // a figure for the docs
}
