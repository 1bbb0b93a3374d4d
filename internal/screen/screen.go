// Package screen is the cheap model that reads every token. It nominates
// windows for the encoder: a convolution over embeddings, pooled by maximum.
package screen

import (
	"fmt"
	"slices"

	"github.com/cordon/cordon/internal/encoder"
	"github.com/cordon/cordon/internal/kernel"
	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/internal/tokenizer"
	"github.com/cordon/cordon/internal/weights"
)

const (
	width  = 32 // bytes of one token's embedding
	margin = 2  // tokens that the convolution sees on each side
)

// A Screen is a loaded model. It is safe for concurrent use.
type Screen struct {
	// Floor is, by mode, the logit from which a window is nominated.
	// BestFloor is the lower one for the best window of a stretch of text.
	Floor, BestFloor []float32
	// Share is how much of the screen's logit is added to the encoder's: the two err on different text.
	Share float32

	table        []uint8
	convolution  *kernel.Linear
	weight, bias []float32
}

// Load uses the screen in f in place.
func Load(f *weights.File) (*Screen, error) {
	s := &Screen{
		Floor:       f.F32("floor", encoder.Modes),
		BestFloor:   f.F32("floor.best", encoder.Modes),
		table:       f.U8("table", f.Dim("table", 0), width),
		convolution: kernel.LoadLinear(f, "convolution"),
		bias:        f.F32("head.bias", encoder.Modes),
	}
	s.weight = f.F32("head.weight", encoder.Modes, s.convolution.Outputs())
	share := f.F32("share", 1)
	if err := f.Err(); err != nil {
		return nil, fmt.Errorf("screen: %w", err)
	}
	s.Share = share[0]
	return s, nil
}

// Features is what the screen made of a run of tokens. The zero value is
// ready to use, and reusing it avoids allocation.
type Features struct {
	rows           []uint8
	blocks, pooled []float32
}

// Read fills f for ids.
func (s *Screen) Read(f *Features, ids []uint16) {
	f.rows = resize(f.rows, (len(ids)+2*margin)*width)
	put := func(row int, id uint16) {
		*(*[width]uint8)(f.rows[row*width:]) = [width]uint8(s.table[int(id)*width:])
	}
	for i := range margin {
		put(i, tokenizer.Pad)
		put(margin+len(ids)+i, tokenizer.Pad)
	}
	for i, id := range ids {
		put(margin+i, id)
	}
	f.blocks = resize(f.blocks, blocksFor(len(ids))*s.convolution.Outputs())
	s.convolution.BlockMax(f.blocks, f.rows, width, len(ids), 1.0/127)
}

// Logit scores a window of the tokens last read into f. The window must start
// on a multiple of kernel.BlockRows, and end on one or with the tokens.
func (s *Screen) Logit(f *Features, window span.Span, mode int) float32 {
	channels := s.convolution.Outputs()
	f.pooled = resize(f.pooled, channels)
	pooled := f.pooled
	clear(pooled)
	for block := window.Start / kernel.BlockRows; block < blocksFor(window.End); block++ {
		kernel.Raise(pooled, f.blocks[block*channels:][:channels])
	}
	return kernel.Dot(pooled, s.weight[mode*channels:][:channels]) + s.bias[mode]
}

func blocksFor(tokens int) int { return (tokens + kernel.BlockRows - 1) / kernel.BlockRows }

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
