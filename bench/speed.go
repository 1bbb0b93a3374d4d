package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/eval"
	"github.com/cordon/cordon/internal/eval/figure"
	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/model"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/tokenizer"
)

type speedFlags struct {
	Documents uint    `default:"150" help:"Benign documents to sample, and as many of up to 2 KB. 0 is all."`
	Starts    uint    `default:"3" help:"Times to start each side."`
	Scale     float64 `default:"1" help:"Multiplies the size of generated inputs."`
}

type speedCommand struct {
	corpusArgument
	speedFlags
}

func (c *speedCommand) Run(ctx context.Context, s *shared) error {
	return withBench(s, c.Corpus, func(b *bench) error { return c.measureSpeed(ctx, b) })
}

func (f *speedFlags) Validate() error {
	if f.Starts == 0 || f.Scale < 0.01 {
		return errors.New("--starts must be at least 1, and --scale at least 0.01")
	}
	return nil
}

func (f *speedFlags) scaled(size int) int { return int(f.Scale * float64(size)) }

func (f *speedFlags) measureSpeed(ctx context.Context, b *bench) error {
	peer, err := findPeer(ctx, b.Python)
	if err != nil {
		return err
	}
	if err := errors.Join(peer.install(ctx), b.buildCordon(ctx), pin(1)); err != nil {
		return err
	}
	if err := f.raceThePeer(ctx, b, peer); err != nil {
		return err
	}
	startUp := func(ctx context.Context, b *bench) (figure.Table, error) { return f.startUp(ctx, b, peer) }
	return b.report(ctx, startUp, f.stages, f.twoCores, f.growth, f.memory)
}

func (f *speedFlags) smallDocuments(b *bench) []eval.Record {
	return b.sample(eval.Where(b.documents(false), func(r eval.Record) bool { return len(r.Text) <= 2e3 }), f.Documents)
}

func (f *speedFlags) raceThePeer(ctx context.Context, b *bench, peer *peer) error {
	const warmUps = 10
	documents, small := b.sample(b.documents(false), f.Documents), f.smallDocuments(b)
	if len(small) == 0 {
		return errors.New("the corpus has no benign documents of up to 2 KB")
	}
	carriers, err := b.generator(prose)
	if err != nil {
		return err
	}
	warmUp := make([]eval.Record, warmUps)
	for i := range warmUp {
		warmUp[i].Text = carriers.altered(carriers.next(1e3))
	}
	running, err := peer.start(ctx)
	if err != nil {
		return err
	}
	defer running.stop()
	// The sides take turns on each record, so that a busy moment slows both.
	var p pair
	for _, r := range slices.Concat(warmUp, documents, small) {
		ours, err := eval.Scan(ctx, b.scanner, []eval.Record{r})
		if err != nil {
			return err
		}
		theirs, _, err := askPeer(running, r)
		if err != nil {
			return err
		}
		p = pair{append(p.ours, ours[0]), append(p.theirs, theirs.outcome(&r))}
	}
	end := warmUps + len(documents)
	rates := throughput(pair{p.ours[warmUps:end], p.theirs[warmUps:end]})
	rates.Note = "Target: 30 times overall, 10 in each format. The peer is " + peer.name() + ". It cuts long strings, and so reads less than Cordon does."
	return figure.WriteMarkdown(os.Stdout, rates, latency(pair{p.ours[end:], p.theirs[end:]}))
}

func throughput(p pair) figure.Table {
	t := figure.Table{Title: "Benign documents, one core", Header: []string{"Format", "Documents", "Size", "Cordon", "Peer", "Times the peer"}}
	add := func(name string, p pair) {
		var size int
		var ours, theirs time.Duration
		for i, o := range p.ours {
			size, ours, theirs = size+len(o.Text), ours+o.Took, theirs+p.theirs[i].Took
		}
		t.Add(name, len(p.ours), figure.Bytes(float64(size)), byteRate(size, ours), byteRate(size, theirs), ratio(theirs, ours))
	}
	for format := range eval.GroupBy(p.ours, func(o eval.Outcome) string { return o.Format }) {
		add(format, p.where(func(o eval.Outcome) bool { return o.Format == format }))
	}
	add("All", p)
	return t
}

func latency(p pair) figure.Table {
	t := figure.Table{
		Title: "Results of up to 2 KB", Header: []string{"Time", "Cordon", "Peer", "Times the peer"},
		Note: fmt.Sprintf("Target: 5 times. On %d documents.", len(p.ours)),
	}
	add := func(name string, quantile float64) {
		ours, theirs := eval.Quantile(eval.Times(p.ours), quantile), eval.Quantile(eval.Times(p.theirs), quantile)
		t.Add(name, duration(ours), duration(theirs), ratio(theirs, ours))
	}
	add("Median", 0.5)
	add("99th percentile", 0.99)
	return t
}

// stages times the pipeline with a screen that nominates nothing, and then the encoder alone.
func (f *speedFlags) stages(ctx context.Context, b *bench) (figure.Table, error) {
	const rounds = 5
	t := figure.Table{Title: "Stages", Header: []string{"Stage", "Speed"}, Note: "Target: a third of json.Valid's speed without the encoder."}
	full, err := model.Embedded()
	if err != nil {
		return t, err
	}
	responses, err := b.generator(apiJSON)
	if err != nil {
		return t, err
	}
	screenOnly, screen := *full, *full.Screen
	screen.Floor = slices.Repeat([]float32{math.MaxFloat32}, len(screen.Floor))
	screen.BestFloor, screenOnly.Screen = screen.Floor, &screen
	input := []byte(responses.next(f.scaled(4e6)))
	var ours, valid []time.Duration
	for range rounds {
		valid = append(valid, timed(func() { json.Valid(input) }))
		ours = append(ours, timed(func() {
			text := extract.Parse(ctx, input, extract.Auto).Text
			err = errors.Join(err, rules.Find(ctx, text, nil).Err, detect.Models(ctx, &screenOnly, text, detect.Settings{Threshold: 0.5}).Err)
		}))
	}
	t.Add("json.Valid on API JSON", byteRate(len(input), median(valid)))
	t.Add("Everything but the encoder, on the same", byteRate(len(input), median(ours)))
	t.Add("As a share of json.Valid's speed", ratio(median(valid), median(ours)))

	var tokens tokenizer.Tokens
	full.Vocabulary.Append(&tokens, input, 0, len(input), f.scaled(20e3))
	took := timed(func() {
		for window := range slices.Chunk(tokens.IDs, model.Window) {
			full.Encoder.Score(window, model.Data, true, nil)
		}
	})
	t.Add(fmt.Sprintf("The encoder, all layers, windows of %d", model.Window), fmt.Sprintf("%.0f tokens/s", float64(len(tokens.IDs))/took.Seconds()))
	return t, err
}

func (f *speedFlags) twoCores(ctx context.Context, b *bench) (figure.Table, error) {
	t := figure.Table{Title: "Two cores against one", Header: []string{"Input", "One", "Two", "Times one core"}, Note: "Target: 1.8 times."}
	if runtime.NumCPU() < 2 {
		t.Note = "Not measured: this process may use only one core."
		return t, nil
	}
	responses, err := b.generator(apiJSON)
	if err != nil {
		return t, err
	}
	large := make([]eval.Record, 1)
	large[0].Text = responses.next(f.scaled(4e6))
	for _, records := range [][]eval.Record{large, f.smallDocuments(b)} {
		const rounds = 3
		took := map[int][]time.Duration{}
		for _, cores := range slices.Repeat([]int{2, 1}, rounds) {
			if err := pin(cores); err != nil {
				return t, err
			}
			if took[cores] = append(took[cores], timed(func() { _, err = eval.Scan(ctx, b.scanner, records) })); err != nil {
				return t, err
			}
		}
		one, two := median(took[1]), median(took[2])
		t.Add(fmt.Sprintf("%s in %d", figure.Bytes(float64(eval.Size(records))), len(records)), duration(one), duration(two), ratio(one, two))
	}
	return t, nil
}
