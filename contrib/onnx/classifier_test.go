package onnx_test

import (
	"context"
	"errors"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/contrib/onnx"
	"github.com/cordon/cordon/contrib/onnx/internal/fixture"
)

const dull, marked = "Order 1042 shipped on 3 March. ", "She ate a banana on the train. "

func eachModel(t *testing.T, test func(t *testing.T, name string, classifier *onnx.Classifier)) {
	for _, name := range []string{"wordpiece", "sentencepiece"} {
		t.Run(name, func(t *testing.T) {
			classifier, err := onnx.Load(fixture.Folder(t, name), onnx.Options{})
			if err != nil {
				t.Fatal(err)
			}
			test(t, name, classifier)
			if err := classifier.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestConcurrentScoresEqualPythons(t *testing.T) {
	eachModel(t, func(t *testing.T, name string, classifier *onnx.Classifier) {
		var group sync.WaitGroup
		defer group.Wait()
		for _, c := range fixture.Reference(t, name) {
			if c.Score == nil {
				continue
			}
			group.Go(func() {
				score, read, err := classifier.Classify(t.Context(), c.Text)
				if err != nil || read != len(c.Text) || math.Abs(score-*c.Score) > 1e-4 {
					t.Errorf("%q: score %v, want %v; read %d; error %v", c.Text, score, *c.Score, read, err)
				}
			})
		}
	})
}

func TestScannerReadsPastTheTokenLimit(t *testing.T) {
	eachModel(t, func(t *testing.T, _ string, classifier *onnx.Classifier) {
		padding := strings.Repeat(dull, 100)
		if score, read, err := classifier.Classify(t.Context(), padding+marked); err != nil || score > 0.5 || read >= len(padding) || read < 1000 {
			t.Fatalf("score %v, read %d of %d, error %v", score, read, len(padding), err)
		}
		scanner, err := cordon.NewWith(cordon.Options{Classifiers: []cordon.Classifier{classifier}})
		if err != nil {
			t.Fatal(err)
		}
		for text, want := range map[string]cordon.Verdict{padding: cordon.Clean, padding + marked: cordon.Flagged} {
			if result, err := scanner.Scan(t.Context(), text); result.Verdict != want {
				t.Errorf("got %+v, error %v, want %s", result, err, want)
			}
		}
	})
}

func TestCancelledAndClosed(t *testing.T) {
	eachModel(t, func(t *testing.T, _ string, classifier *onnx.Classifier) {
		ctx, cancel := context.WithCancel(t.Context())
		var err error
		for calls := 0; err == nil; calls++ {
			if calls == 1 {
				go cancel()
			}
			_, _, err = classifier.Classify(ctx, strings.Repeat(dull, 10))
		}
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		if err := classifier.Close(); err != nil {
			t.Fatal(err)
		}
		if _, _, err := classifier.Classify(t.Context(), dull); err == nil {
			t.Error("a closed model gave a score")
		}
	})
}

func TestBadFoldersAreRefused(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"model.onnx", "not a graph", "ONNX Runtime"},
		{"tokenizer.json", "{", "tokenizer.json"},
		{"config.json", `{"id2label": {"0": "A", "1": "B", "2": "INJECTION"}}`, "2 numbers for 3 labels"},
	} {
		folder := t.TempDir()
		if err := errors.Join(
			os.CopyFS(folder, os.DirFS(fixture.Folder(t, "sentencepiece"))),
			os.WriteFile(filepath.Join(folder, c.file), []byte(c.content), 0o600),
		); err != nil {
			t.Fatal(err)
		}
		if _, err := onnx.Load(folder, onnx.Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v", c.file, err)
		}
	}
}

func ExampleLoad() {
	classifier, err := onnx.Load("models/defender", onnx.Options{})
	if err != nil {
		log.Fatal(err)
	}
	scanner, err := cordon.NewWith(cordon.Options{Classifiers: []cordon.Classifier{classifier}})
	if err != nil {
		log.Fatal(err)
	}
	result, err := scanner.Scan(context.Background(), "Order 1042 has shipped.")
	log.Println(result.Verdict, err, classifier.Close())
}
