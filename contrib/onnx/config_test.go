package onnx

import (
	"math"
	"os"
	"path/filepath"
	"testing"
)

func TestConfig(t *testing.T) {
	const two, three = `"id2label": {"0": "injection", "1": "LEGIT"}`, `"id2label": {"0": "BENIGN", "1": "INJECTION", "2": "JAILBREAK"}`
	for name, c := range map[string]struct {
		json      string
		options   Options
		logits    []float32
		score     float64
		maxTokens int // 0 if there must be an error
	}{
		"attack first":   {two, Options{}, []float32{1000, 0}, 1, 512},
		"two attacks":    {three + `, "max_position_embeddings": 128`, Options{}, []float32{0, 0, 0}, 2.0 / 3, 128},
		"chosen label":   {three, Options{Labels: []string{"jailbreak"}, MaxTokens: 1024}, []float32{0, 0, 0}, 1.0 / 3, 1024},
		"independent":    {three + `, "problem_type": "multi_label_classification"`, Options{}, []float32{9, 0, -9}, 0.5, 512},
		"one logit":      {`"id2label": {"0": "UNSAFE"}`, Options{}, []float32{0}, 0.5, 512},
		"unknown labels": {json: `"id2label": {"0": "LABEL_0", "1": "LABEL_1"}`, logits: []float32{0, 0}},
		"past the limit": {json: two + `, "max_position_embeddings": 512`, options: Options{MaxTokens: 513}, logits: []float32{0, 0}},
		"no classifier":  {json: two, logits: make([]float32, 384)},
		"not a number":   {json: two, logits: []float32{0, float32(math.NaN())}},
	} {
		folder := t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, "config.json"), []byte("{"+c.json+"}"), 0o600); err != nil {
			t.Fatal(err)
		}
		var score float64
		config, err := readConfig(folder, c.options)
		if err == nil {
			score, err = config.score(c.logits)
		}
		if (err != nil) != (c.maxTokens == 0) || err == nil && (config.maxTokens != c.maxTokens || math.Abs(score-c.score) > 1e-9) {
			t.Errorf("%s: got %+v, score %v, error %v", name, config, score, err)
		}
	}
}
