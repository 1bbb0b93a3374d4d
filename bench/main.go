// Command bench measures Cordon's accuracy and speed, beside a peer's. See README.md.
package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/eval"
	"github.com/cordon/cordon/internal/eval/figure"
)

type commandLine struct {
	shared
	Accuracy   accuracyCommand   `cmd:"" help:"Error rates, beside the peer's."`
	Speed      speedCommand      `cmd:"" help:"Time and memory, beside the peer's."`
	Compare    compareCommand    `cmd:"" help:"Accuracy, then speed."`
	Interfaces interfacesCommand `cmd:"" help:"Time by interface, kind of input and size."`
	FileServer fileServerCommand `cmd:"" hidden:""`
}

// shared is the flags of all commands.
type shared struct {
	Seed   uint64 `default:"1" help:"Seeds every sample and generator."`
	Python string `placeholder:"PATH" help:"A Python that has the peer. By default one is made on first use."`
	Cordon string `placeholder:"PATH" help:"The binary to run. By default it is built from this checkout."`
}

type corpusArgument struct {
	Corpus string `arg:"" type:"existingdir" help:"A folder of labelled records. If it has a dev folder, only that is read."`
}

type compareCommand struct {
	corpusArgument
	accuracyFlags
	speedFlags
}

func (c *compareCommand) Run(ctx context.Context, s *shared) error {
	return withBench(s, c.Corpus, func(b *bench) error {
		if err := c.measureAccuracy(ctx, b); err != nil {
			return err
		}
		return c.measureSpeed(ctx, b)
	})
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, variable := range os.Environ() { // the binary must run at its defaults
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "CORDON_") {
			_ = os.Unsetenv(name)
		}
	}
	var flags commandLine
	parsed := kong.Parse(&flags, kong.Name("bench"), interfaceChoices(), kong.BindTo(ctx, (*context.Context)(nil)))
	parsed.FatalIfErrorf(parsed.Run(&flags.shared))
}

// A bench is what the measurements of one run have in common.
type bench struct {
	shared
	corpus, scratch string
	records         []eval.Record
	scanner         *cordon.Scanner
}

func withBench(flags *shared, corpus string, measure func(*bench) error) (err error) {
	b := &bench{shared: *flags, corpus: corpus}
	if dev := filepath.Join(corpus, "dev"); exists(dev) {
		b.corpus = dev
	}
	if b.records, err = eval.Load(b.corpus); err != nil {
		return err
	}
	if b.scanner, err = cordon.New(); err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp("", "cordon-bench"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.scratch) }()
	fmt.Printf("Model %s, seed %d, %s.\n\n", b.scanner.Model(), b.Seed, processor())
	return measure(b)
}

// A measurement makes one table.
type measurement func(context.Context, *bench) (figure.Table, error)

// report prints each table as soon as it is made.
func (b *bench) report(ctx context.Context, measurements ...measurement) error {
	for _, measure := range measurements {
		table, err := measure(ctx, b)
		if err != nil {
			return err
		}
		if err := figure.WriteMarkdown(os.Stdout, table); err != nil {
			return err
		}
	}
	return nil
}

// buildCordon sets b.Cordon, unless the user has.
func (b *bench) buildCordon(ctx context.Context) error {
	if b.Cordon != "" {
		return nil
	}
	b.Cordon = filepath.Join(b.scratch, "cordon.exe")
	return setUp(ctx, "go", "build", "-o", b.Cordon, "github.com/cordon/cordon/cmd/cordon")
}

// setUp runs a command whose output is not part of the report.
func setUp(ctx context.Context, name string, args ...string) error {
	command := exec.CommandContext(ctx, name, args...)
	command.Stdout, command.Stderr = os.Stderr, os.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w", command, err)
	}
	return nil
}

// inputFile writes content over the last input, and returns its path.
func (b *bench) inputFile(content string) (string, error) {
	path := filepath.Join(b.scratch, "input")
	return path, os.WriteFile(path, []byte(content), 0o600)
}

func (b *bench) random() *rand.Rand { return rand.New(rand.NewPCG(b.Seed, 0)) }

// sample returns up to n of the records, or all if n is 0, in a seeded order.
func (b *bench) sample(records []eval.Record, n uint) []eval.Record {
	records = slices.Clone(records)
	b.random().Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	if n == 0 {
		return records
	}
	return records[:min(int(n), len(records))]
}

// sampleBySource takes up to n of each label in each part of each source.
func (b *bench) sampleBySource(records []eval.Record, n uint) []eval.Record {
	var sample []eval.Record
	for _, source := range eval.GroupBy(records, func(r eval.Record) string { return fmt.Sprintln(r.Source, r.Part, r.Attack) }) {
		sample = append(sample, b.sample(source, n)...)
	}
	return sample
}

func (b *bench) documents(attacks bool) []eval.Record {
	return eval.Where(b.records, func(r eval.Record) bool { return r.Part == eval.Documents && r.Attack == attacks })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
