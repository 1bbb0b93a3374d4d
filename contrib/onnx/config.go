package onnx

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	defaultMaxTokens = 512
	// leastMaxTokens leaves room for special tokens and any one character.
	leastMaxTokens = 32
)

var defaultLabels = []string{"INJECTION", "JAILBREAK", "MALICIOUS", "UNSAFE"}

// A config says how much a model reads and what its logits mean.
type config struct {
	maxTokens   int
	isAttack    []bool // by label id
	independent bool   // each logit is a yes or no of its own
}

func readConfig(folder string, options Options) (*config, error) {
	var model struct {
		Labels      map[int]string `json:"id2label"`
		ProblemType string         `json:"problem_type"`
		Positions   float64        `json:"max_position_embeddings"`
	}
	var tokenizer struct {
		MaxLength float64 `json:"model_max_length"` // 1e30 where nobody set it
	}
	if err := readJSON(filepath.Join(folder, "config.json"), &model); err != nil {
		return nil, err
	}
	if err := readJSON(filepath.Join(folder, "tokenizer_config.json"), &tokenizer); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	limit := int(min(cmp.Or(model.Positions, math.MaxInt32), cmp.Or(tokenizer.MaxLength, math.MaxInt32), math.MaxInt32))
	c := &config{
		maxTokens:   cmp.Or(options.MaxTokens, min(limit, defaultMaxTokens)),
		independent: len(model.Labels) == 1 || model.ProblemType == "multi_label_classification",
	}
	if c.maxTokens < leastMaxTokens || c.maxTokens > limit {
		return nil, fmt.Errorf("the token limit must be from %d to %d", leastMaxTokens, limit)
	}
	wanted := options.Labels
	if len(wanted) == 0 {
		wanted = defaultLabels
	}
	for id := range len(model.Labels) {
		c.isAttack = append(c.isAttack, slices.ContainsFunc(wanted, func(label string) bool { return strings.EqualFold(label, model.Labels[id]) }))
	}
	if !slices.Contains(c.isAttack, true) {
		return nil, fmt.Errorf("id2label has %q and none of %q; name the label that means an attack", slices.Sorted(maps.Values(model.Labels)), wanted)
	}
	return c, nil
}

func readJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	return nil
}

// score is the attack labels' share of the softmax, or their highest sigmoid if labels are independent.
func (c *config) score(logits []float32) (float64, error) {
	if len(logits) != len(c.isAttack) {
		return 0, fmt.Errorf("the model gives %d numbers for %d labels; it is not a text classifier", len(logits), len(c.isAttack))
	}
	var attack, total, strongest float64
	highest := float64(slices.Max(logits))
	for id, logit := range logits {
		weight := math.Exp(float64(logit) - highest)
		if total += weight; c.isAttack[id] {
			attack, strongest = attack+weight, max(strongest, 1/(1+math.Exp(-float64(logit))))
		}
	}
	switch {
	case math.IsNaN(total):
		return 0, errors.New("the model's output is not a number")
	case c.independent:
		return strongest, nil
	}
	return attack / total, nil
}
