// Package model holds the embedded weights, and uses them in place.
package model

import (
	_ "embed"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"

	"github.com/cordon/cordon/internal/encoder"
	"github.com/cordon/cordon/internal/screen"
	"github.com/cordon/cordon/internal/tokenizer"
	"github.com/cordon/cordon/internal/weights"
)

// Both models were trained on windows of this many tokens, with this overlap.
const (
	Window  = encoder.MaxTokens
	Overlap = Window / 2
)

// The modes, in the order of the models' outputs.
const (
	Data = iota
	Instructions
	Prompt
)

var (
	//go:embed vocabulary.weights
	vocabularyFile string
	//go:embed screen.weights
	screenFile string
	//go:embed encoder.weights
	encoderFile string
)

// A Model is the parts that were trained together.
type Model struct {
	// Name changes whenever any weight does.
	Name       string
	Vocabulary *tokenizer.Vocabulary
	Screen     *screen.Screen
	Encoder    *encoder.Encoder
	// Threshold is, by mode, the encoder's logit that makes a score of one half.
	Threshold []float32
}

// Embedded returns the built-in model, or an error if its weights are damaged.
var Embedded = sync.OnceValues(func() (*Model, error) {
	return load(vocabularyFile, screenFile, encoderFile)
})

func load(vocabularyData, screenData, encoderData string) (*Model, error) {
	var (
		files     [3]*weights.File
		checksums []byte
		errs      [3]error
	)
	for i, data := range []string{vocabularyData, screenData, encoderData} {
		file, err := weights.Open(data)
		if err != nil {
			return nil, fmt.Errorf("the model is damaged: %w", err)
		}
		files[i], checksums = file, append(checksums, data[len(data)-crc32.Size:]...)
	}
	m := &Model{
		Name:      fmt.Sprintf("cordon-minilm-%08x", crc32.ChecksumIEEE(checksums)),
		Threshold: files[2].F32("threshold", encoder.Modes),
	}
	m.Vocabulary, errs[0] = tokenizer.Load(files[0])
	m.Screen, errs[1] = screen.Load(files[1])
	m.Encoder, errs[2] = encoder.Load(files[0], files[2])
	if err := errors.Join(errs[:]...); err != nil {
		return nil, fmt.Errorf("the model is damaged: %w", err)
	}
	return m, nil
}
