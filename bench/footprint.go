package main

import (
	"context"
	"fmt"
	"time"

	"github.com/cordon/cordon/internal/eval"
	"github.com/cordon/cordon/internal/eval/figure"
)

func (f *speedFlags) startUp(ctx context.Context, b *bench, peer *peer) (figure.Table, error) {
	t := figure.Table{
		Title: "Start to first verdict, on 1 KB", Header: []string{"Measure", "Cordon", "Peer", "Times the peer"},
		Note: fmt.Sprintf("Target: 30 times, in under 150 MiB. The median of %d starts. Cordon's time runs to its exit.", f.Starts),
	}
	g, err := b.generator(prose)
	if err != nil {
		return t, err
	}
	var input eval.Record
	input.Text = g.next(1e3)
	ourMemory, err := b.scanMemory(ctx, input.Text) // this also brings the binary into the page cache
	if err != nil {
		return t, err
	}
	var ours, theirs []time.Duration
	var theirMemory int
	for range f.Starts {
		took, err := b.timeOnFile(ctx, input.Text, "scan", "--json")
		if err != nil {
			return t, err
		}
		started := time.Now()
		running, err := peer.start(ctx)
		if err != nil {
			return t, err
		}
		_, _, err = askPeer(running, input)
		ours, theirs, theirMemory = append(ours, took), append(theirs, time.Since(started)), running.peakMemory()
		if running.stop(); err != nil {
			return t, err
		}
	}
	t.Add("Time", duration(median(ours)), duration(median(theirs)), ratio(median(theirs), median(ours)))
	t.Add("Peak memory", mebibytes(ourMemory), mebibytes(theirMemory), "")
	return t, nil
}

// scanMemory returns the peak memory of cordon scan on a file.
func (b *bench) scanMemory(ctx context.Context, input string) (int, error) {
	path, err := b.inputFile(input)
	if err != nil {
		return 0, err
	}
	// Standard input, as a second file, keeps the process alive to be measured.
	running, err := startProcess(ctx, b.Cordon, "scan", "--json", path, "-")
	if err != nil {
		return 0, err
	}
	defer running.stop()
	result, err := running.ask(nil)
	if err != nil {
		return 0, err
	}
	return running.peakMemory(), wholeScan(result)
}

func (f *speedFlags) memory(ctx context.Context, b *bench) (figure.Table, error) {
	t := figure.Table{Title: "Peak memory", Header: []string{"Work", "Peak", "Target"}}
	responses, err := b.generator(apiJSON)
	if err != nil {
		return t, err
	}
	large := responses.next(f.scaled(32e6))
	peak, err := b.scanMemory(ctx, large)
	if err != nil {
		return t, err
	}
	t.Add("scan, "+figure.Bytes(float64(len(large)))+" of API JSON", mebibytes(peak), "under "+mebibytes(100<<20+4*len(large)))
	for _, name := range []string{"batch", "http"} {
		if err := f.levelOff(ctx, b, &t, name, responses); err != nil {
			return t, err
		}
	}
	return t, nil
}

// levelOff adds the peak memory of an interface that keeps running, after some results and after ten times as many.
func (f *speedFlags) levelOff(ctx context.Context, b *bench, t *figure.Table, name string, g *generator) error {
	d, err := drivers[name](ctx, b)
	if err != nil {
		return err
	}
	defer d.stop()
	sent := 0
	for _, results := range []int{f.scaled(200), f.scaled(2000)} {
		for ; sent < results; sent++ {
			if _, err := d.scan(g.next(2e3)); err != nil {
				return err
			}
		}
		t.Add(fmt.Sprintf("%s, after %d results of 2 KB", name, sent), mebibytes(peakMemory(d.pid)), "levels off")
	}
	return nil
}
