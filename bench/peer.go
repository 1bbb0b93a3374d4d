package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/eval"
	"github.com/cordon/cordon/internal/progress"
)

var (
	//go:embed peer.py
	peerScript string
	//go:embed requirements.txt
	peerRequirements string
)

// A peer is StackOne Defender, run by peer.py.
type peer struct {
	version string
	python  string // empty until the environment is needed
	cache   string // a folder
}

// An answer is a line of peer.py's output.
type answer struct {
	ID             string
	Flagged        bool
	Score, Seconds float64
}

func (a answer) outcome(r *eval.Record) eval.Outcome {
	o := eval.Outcome{Record: r, Verdict: cordon.Clean, Score: a.Score, Took: time.Duration(a.Seconds * float64(time.Second))}
	if a.Flagged {
		o.Verdict = cordon.Flagged
	}
	return o
}

func findPeer(ctx context.Context, python string) (*peer, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	p := &peer{python: python, cache: filepath.Join(cache, "cordon-bench")}
	p.version = regexp.MustCompile(`stackone-defender.*==(\S+)`).FindStringSubmatch(peerRequirements)[1]
	if python != "" {
		version, err := exec.CommandContext(ctx, python, "-c", "from importlib.metadata import version; print(version('stackone-defender'))").Output()
		if err != nil {
			return nil, fmt.Errorf("%s does not have stackone-defender: %w", python, err)
		}
		p.version = strings.TrimSpace(string(version))
	}
	return p, os.MkdirAll(p.cache, 0o700)
}

func (p *peer) name() string { return "stackone-defender " + p.version }

// install makes the peer's environment, unless there is one.
func (p *peer) install(ctx context.Context) error {
	if p.python != "" {
		return nil
	}
	environment := filepath.Join(p.cache, "venv-"+p.version)
	python, installed := filepath.Join(environment, "bin", "python"), filepath.Join(environment, "installed")
	if !exists(installed) {
		fmt.Fprintln(os.Stderr, "Installing", p.name(), "in", environment)
		if err := setUp(ctx, "python3", "-m", "venv", environment); err != nil {
			return err
		}
		if err := setUp(ctx, python, append([]string{"-m", "pip", "install", "--quiet"}, strings.Fields(peerRequirements)...)...); err != nil {
			return err
		}
	}
	p.python = python
	return os.WriteFile(installed, nil, 0o600)
}

func (p *peer) start(ctx context.Context) (*process, error) {
	if err := p.install(ctx); err != nil {
		return nil, err
	}
	// ONNX Runtime's wheels upload usage events unless told not to.
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return nil, err
	}
	return startProcess(ctx, p.python, "-c", peerScript)
}

// answerKey names a record in the cache.
func answerKey(r eval.Record) string {
	if r.Request.ID != "" {
		return r.Request.ID
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(r.Format+"\n"+r.Text)))
}

// askPeer returns the answer, and the line that held it.
func askPeer(running *process, r eval.Record) (a answer, line []byte, err error) {
	if line, err = running.ask(jsonLine(object{"id": answerKey(r), "text": r.Text, "format": r.Format})); err != nil {
		return a, nil, err
	}
	return a, line, json.Unmarshal(line, &a)
}

func (p *peer) answersFile() string { return filepath.Join(p.cache, "answers-"+p.version+".jsonl") }

// cached returns the answers of earlier runs. A line that an interrupted run cut short is no answer.
func (p *peer) cached() (map[string]answer, error) {
	content, err := os.ReadFile(p.answersFile())
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	answers := map[string]answer{}
	for line := range bytes.Lines(content) {
		if a := (answer{}); json.Unmarshal(line, &a) == nil {
			answers[a.ID] = a
		}
	}
	return answers, nil
}

// complete adds to answers, and to the cache, those that records lack.
func (p *peer) complete(ctx context.Context, answers map[string]answer, records []eval.Record) error {
	records = eval.Where(records, func(r eval.Record) bool { return answers[answerKey(r)].ID == "" })
	if len(records) == 0 {
		return nil
	}
	cache, err := os.OpenFile(p.answersFile(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = cache.Close() }()
	running, err := p.start(ctx)
	if err != nil {
		return err
	}
	defer running.stop()
	fmt.Fprintf(os.Stderr, "Asking the peer about %d records.\n", len(records))
	bar := progress.Start(int64(eval.Size(records)))
	defer bar.Stop()
	for _, r := range records {
		a, line, err := askPeer(running, r)
		if err != nil {
			return fmt.Errorf("%s: %w", r.Place, err)
		}
		if _, err := cache.Write(line); err != nil {
			return err
		}
		answers[a.ID] = a
		bar.Part(int64(len(r.Text)))(1)
	}
	return nil
}
