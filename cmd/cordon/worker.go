package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"time"

	"github.com/cordon/cordon/internal/worker"
)

func init() { register("worker", "Scan jobs from a NATS JetStream queue.", &workerCommand{}) }

type workerCommand struct {
	Queue queueFlags    `embed:""`
	Jobs  uint16        `placeholder:"N" help:"The jobs held at once. By default two a core."`
	Lease time.Duration `default:"30s" placeholder:"30s" help:"How long a job stays with a worker that has gone silent."`
	Grace time.Duration `default:"25s" placeholder:"25s" help:"After SIGTERM, how long jobs may go on before they are handed back."`
}

func (c *workerCommand) Run(ctx context.Context, s *settings) error {
	if c.Lease < 2*time.Second {
		return errors.New("--lease must be 2s or more")
	}
	scanner, err := s.scanner()
	if err != nil {
		return err
	}
	queue, err := c.Queue.open(ctx, slog.NewJSONHandler(os.Stderr, nil))
	if err != nil {
		return err
	}
	defer queue.Close()
	w := worker.Worker{
		Queue: queue, Scanner: scanner, MaxBytes: s.largestInput(),
		Jobs: cmp.Or(int(c.Jobs), 2*runtime.GOMAXPROCS(0)), Lease: c.Lease, Grace: c.Grace,
	}
	return w.Run(ctx)
}

// queueFlags has no flag for a secret, which other users could read in the process list.
type queueFlags struct {
	URL   string `name:"nats" env:"CORDON_NATS_URL" default:"nats://127.0.0.1:4222" placeholder:"URL" help:"The NATS server, by default on this machine. A login comes from CORDON_NATS_TOKEN, or CORDON_NATS_USER and CORDON_NATS_PASSWORD."`
	Creds string `name:"nats-creds" env:"CORDON_NATS_CREDS" predictor:"file" placeholder:"FILE" help:"Log in with this NATS credentials file."`
	CA    string `name:"nats-ca" env:"CORDON_NATS_CA" predictor:"file" placeholder:"FILE" help:"Use TLS, and trust these certificates."`
	Name  string `name:"queue" env:"CORDON_QUEUE" default:"cordon" placeholder:"cordon" help:"The queue's name. Give all its workers the same settings."`
}

func (f queueFlags) open(ctx context.Context, log slog.Handler) (*worker.Queue, error) {
	return worker.Open(ctx, worker.Server{
		URL: f.URL, Queue: f.Name, CredentialsFile: f.Creds, CAFile: f.CA,
		User: os.Getenv("CORDON_NATS_USER"), Password: os.Getenv("CORDON_NATS_PASSWORD"), Token: os.Getenv("CORDON_NATS_TOKEN"),
	}, slog.New(log))
}
