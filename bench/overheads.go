package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/eval/figure"
)

// overheads holds each interface against a baseline on the same clean results, one result at a time.
func (c *interfacesCommand) overheads(ctx context.Context, b *bench) (figure.Table, error) {
	t := figure.Table{Title: "Overhead on a clean 2 KB result, at the median", Header: []string{"Interface", "Time", "Baseline", "Overhead", "Target"}}
	results, err := b.cleanResults(ctx, int(c.Results))
	if err != nil || len(results) == 0 {
		return t, err
	}
	direct := func(ctx context.Context, b *bench) (driver, error) { return driveFileServer(ctx, b) }
	for _, row := range []struct {
		name   string
		floors []starter // what the interface cannot be quicker than, taken together
	}{
		{"mcp", []starter{driveLibrary, direct}},
		{"http", []starter{driveLibrary}},
		{"hook", []starter{driveLibrary, driveVersion}},
	} {
		if !slices.Contains(c.Interfaces, row.name) {
			continue
		}
		times, err := takeTurns(ctx, b, results, append(row.floors, drivers[row.name]))
		if err != nil {
			return t, fmt.Errorf("%s: %w", row.name, err)
		}
		var whole, baseline, added []time.Duration
		for _, turn := range times {
			var floor time.Duration
			for _, took := range turn[:len(row.floors)] {
				floor += took
			}
			took := turn[len(row.floors)]
			whole, baseline, added = append(whole, took), append(baseline, floor), append(added, took-floor)
		}
		overhead, target := duration(median(added)), "≤ 0.5 ms"
		if row.name == "hook" {
			overhead, target = ratio(median(whole), median(baseline))+" times", "≤ 3 times"
		}
		t.Add(row.name, duration(median(whole)), duration(median(baseline)), overhead, target)
	}
	t.Note = fmt.Sprintf("On %d results. The baseline is the library's scan, plus a call without the proxy for mcp, and cordon --version for hook.", len(results))
	return t, nil
}

// cleanResults returns the clean ones among n results of API JSON.
func (b *bench) cleanResults(ctx context.Context, n int) ([]string, error) {
	g, err := b.generator(apiJSON)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(g.several(n, 2e3), func(input string) bool {
		result, _ := b.scanner.Scan(ctx, input) // a failure is not clean
		return result.Verdict != cordon.Clean
	}), ctx.Err()
}

func driveVersion(ctx context.Context, b *bench) (driver, error) {
	return driver{scan: func(string) (time.Duration, error) { return b.timeProcess(ctx, nil, "--version") }}, nil
}

// takeTurns returns, for each input, the time of each driver.
func takeTurns(ctx context.Context, b *bench, inputs []string, starters []starter) ([][]time.Duration, error) {
	var running []driver
	for _, start := range starters {
		d, err := startWarm(ctx, b, start)
		if err != nil {
			return nil, err
		}
		defer d.stop()
		running = append(running, d)
	}
	times := make([][]time.Duration, len(inputs))
	for i, input := range inputs {
		for _, d := range running {
			took, err := d.scan(input)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took)
		}
	}
	return times, nil
}
