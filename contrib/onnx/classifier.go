// Package onnx runs a Hugging Face text classifier as a cordon.Classifier, through ONNX Runtime and without cgo.
package onnx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/cordon/cordon/contrib/onnx/internal/ort"
	"github.com/cordon/cordon/contrib/onnx/internal/tokenize"
)

// Options configures Load. The zero value of every field is its default.
type Options struct {
	// Library is the path of ONNX Runtime's shared library. The default is
	// $CORDON_ONNX_LIBRARY, and then libonnxruntime wherever the system looks for libraries.
	Library string
	// Labels are those of id2label that mean an attack, in any case.
	// The default is INJECTION, JAILBREAK, MALICIOUS and UNSAFE.
	Labels []string
	// MaxTokens is the most tokens in a window. The default is 512, or the model's limit if that is lower.
	MaxTokens int
}

// A Classifier is a loaded model. It is safe for concurrent use.
type Classifier struct {
	config    *config
	tokenizer *tokenize.Tokenizer
	session   *ort.Session
	output    int
}

// Load reads config.json, tokenizer.json, and model.onnx or onnx/model.onnx from folder.
func Load(folder string, options Options) (*Classifier, error) {
	c, err := load(folder, options)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", folder, err)
	}
	return c, nil
}

func load(folder string, options Options) (*Classifier, error) {
	config, err := readConfig(folder, options)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(folder, "tokenizer.json"))
	if err != nil {
		return nil, err
	}
	tokenizer, err := tokenize.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("tokenizer.json: %w", err)
	}
	session, err := ort.Open(cmp.Or(options.Library, os.Getenv("CORDON_ONNX_LIBRARY"), systemLibrary()), graphPath(folder))
	if err != nil {
		return nil, err
	}
	c := &Classifier{config, tokenizer, session, max(0, slices.Index(session.Outputs, "logits"))}
	// A model that is no classifier fails now, and not on every scan.
	if _, _, err := c.Classify(context.Background(), "Hello"); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func systemLibrary() string {
	if runtime.GOOS == "darwin" {
		return "libonnxruntime.dylib"
	}
	return "libonnxruntime.so"
}

func graphPath(folder string) string {
	top, nested := filepath.Join(folder, "model.onnx"), filepath.Join(folder, "onnx", "model.onnx")
	for _, path := range []string{top, nested} {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return top
}

// Classify returns the probability of an attack in text[:read], which is as much as fits the token limit.
func (c *Classifier) Classify(ctx context.Context, text string) (score float64, read int, err error) {
	if err := context.Cause(ctx); err != nil {
		return 0, 0, err
	}
	ids, read := c.tokenizer.Fit(text, c.config.maxTokens)
	rows := make([][]int64, len(c.session.Inputs))
	for i, name := range c.session.Inputs {
		switch name {
		case "input_ids":
			rows[i] = ids
		case "attention_mask":
			rows[i] = slices.Repeat([]int64{1}, len(ids))
		case "token_type_ids":
			rows[i] = make([]int64, len(ids))
		default:
			return 0, 0, fmt.Errorf("the graph has the unknown input %q", name)
		}
	}
	logits, err := c.session.Run(ctx, rows, c.output)
	if err != nil {
		return 0, 0, err
	}
	score, err = c.config.score(logits)
	return score, read, err
}

// Close frees the model. Classify then returns an error.
func (c *Classifier) Close() error { return c.session.Close() }
