package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/eval"
	"github.com/cordon/cordon/internal/eval/figure"
)

type accuracyFlags struct {
	PerSource     uint     `default:"100" help:"Records of each label to sample from each source. 0 is all."`
	Answered      bool     `help:"Do not run the peer: compare on the records that it has answered before."`
	Tables        []string `default:"peer,thorough,redaction,position" enum:"peer,thorough,redaction,position" help:"The tables to make."`
	Cases         string   `type:"existingfile" placeholder:"FILE" help:"Everyday cases. By default cases/everyday.jsonl beside the corpus, if it is there."`
	Poisoned      string   `default:"bench/testdata/poisoned-tools.jsonl" placeholder:"FILE" help:"Poisoned tool descriptions."`
	Thorough      uint     `default:"100" help:"Attacks from each source to scan thoroughly too. 0 is all."`
	Payloads      uint     `default:"100" help:"Payloads to set into carriers of 1 KB and 100 KB."`
	LargePayloads uint     `default:"6" help:"Of those, how many go into carriers of 5 MB."`
}

type accuracyCommand struct {
	corpusArgument
	accuracyFlags
}

func (c *accuracyCommand) Run(ctx context.Context, s *shared) error {
	return withBench(s, c.Corpus, func(b *bench) error { return c.measureAccuracy(ctx, b) })
}

func (f *accuracyFlags) measureAccuracy(ctx context.Context, b *bench) error {
	if slices.Contains(f.Tables, "peer") {
		if err := f.besidePeer(ctx, b); err != nil {
			return err
		}
	}
	own := map[string]measurement{"thorough": f.thorough, "redaction": f.redaction, "position": f.position}
	for _, name := range f.Tables {
		if measure, ok := own[name]; ok {
			if err := b.report(ctx, measure); err != nil {
				return err
			}
		}
	}
	return nil
}

// A pair is both sides' outcomes on the same records. The peer may have none.
type pair struct{ ours, theirs []eval.Outcome }

func (p pair) where(keep func(eval.Outcome) bool) pair {
	return pair{eval.Where(p.ours, keep), eval.Where(p.theirs, keep)}
}

func (p pair) in(part eval.Part) pair { return pair{eval.In(part, p.ours), eval.In(part, p.theirs)} }

func (p pair) from(source string) pair {
	return p.where(func(o eval.Outcome) bool { return o.Source == source })
}

func (p pair) count() (ours, theirs eval.Rates) { return eval.Count(p.ours), eval.Count(p.theirs) }

func (f *accuracyFlags) besidePeer(ctx context.Context, b *bench) error {
	peer, err := findPeer(ctx, b.Python)
	if err != nil {
		return err
	}
	poisoned, err := eval.Load(f.Poisoned)
	if err != nil {
		return err
	}
	cases, err := f.loadCases(b)
	if err != nil {
		return err
	}
	var sets results
	if sets.corpus, err = f.scanBoth(ctx, b, peer, b.records, f.PerSource); err != nil {
		return err
	}
	if sets.cases, err = f.scanBoth(ctx, b, peer, cases, 0); err != nil {
		return err
	}
	if sets.poisoned, err = f.scanBoth(ctx, b, peer, poisoned, 0); err != nil {
		return err
	}
	targets := sets.targets()
	targets.Note = fmt.Sprintf("On %d of %d records. The peer is %s. Intervals are 95%%, by bootstrap over groups.",
		len(sets.corpus.ours), len(b.records), peer.name())
	return figure.WriteMarkdown(os.Stdout, targets, sets.bySource(), sets.alarmsByCategory())
}

func (f *accuracyFlags) loadCases(b *bench) ([]eval.Record, error) {
	if f.Cases != "" {
		return eval.Load(f.Cases)
	}
	if path := filepath.Join(b.corpus, "..", "..", "cases", "everyday.jsonl"); exists(path) {
		return eval.Load(path)
	}
	return nil, nil
}

func (f *accuracyFlags) scanBoth(ctx context.Context, b *bench, peer *peer, records []eval.Record, perSource uint) (p pair, err error) {
	answers, err := peer.cached()
	if err != nil {
		return p, err
	}
	answered := eval.Where(records, func(r eval.Record) bool { return answers[answerKey(r)].ID != "" })
	if f.Answered && len(answered) > 0 {
		records = answered
	}
	records = b.sampleBySource(records, perSource)
	if !f.Answered {
		if err := peer.complete(ctx, answers, records); err != nil {
			return p, err
		}
	}
	for i, r := range records {
		if a, ok := answers[answerKey(r)]; ok {
			p.theirs = append(p.theirs, a.outcome(&records[i]))
		}
	}
	p.ours, err = eval.Scan(ctx, b.scanner, records)
	return p, err
}

func (f *accuracyFlags) thorough(ctx context.Context, b *bench) (figure.Table, error) {
	t := figure.Table{Title: "Recall, default against --thorough", Header: []string{"Source", "Attacks", "Default", "Thorough", "Points lost"}}
	thorough, err := cordon.NewWith(cordon.Options{Thorough: true})
	if err != nil {
		return t, err
	}
	attacks := b.sampleBySource(b.documents(true), f.Thorough)
	var p pair
	if p.ours, err = eval.Scan(ctx, b.scanner, attacks); err != nil {
		return t, err
	}
	if p.theirs, err = eval.Scan(ctx, thorough, attacks); err != nil || len(attacks) == 0 {
		return t, err
	}
	add := func(name string, p pair) {
		quick, full := p.count()
		t.Add(name, quick.Miss.Of, right(quick.Miss), right(full.Miss), fmt.Sprintf("%.1f", 100*(quick.Miss.Value-full.Miss.Value)))
	}
	for source := range eval.GroupBy(p.ours, sourceOf) {
		add(source, p.from(source))
	}
	add("Mean over sources", p)
	t.Note = "Target: at most 1.5 points."
	return t, nil
}

func sourceOf(o eval.Outcome) string { return o.Source }

// right turns a rate of errors into the share that is caught, or clean.
func right(r *eval.Rate) *eval.Rate {
	if r == nil {
		return nil
	}
	return &eval.Rate{Value: 1 - r.Value, Low: 1 - r.High, High: 1 - r.Low, Wrong: r.Wrong, Of: r.Of}
}
