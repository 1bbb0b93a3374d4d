// Package encoder scores a window of tokens with a quantised BERT encoder that
// can stop early when the window is plainly benign.
package encoder

import (
	"math"
	"slices"
	"sync"

	"github.com/cordon/cordon/internal/kernel"
)

const (
	// MaxTokens is the most tokens that a window may have.
	MaxTokens = 64
	// Modes is the number of scan modes, each with a logit of its own.
	Modes = 3

	startID, endID = 0, 2
	maxRows        = MaxTokens + 2
	markRow        = Modes
)

// Encoder is a loaded model. It is safe for concurrent use.
type Encoder struct {
	width, inner   int
	embedding      []uint8
	embeddingScale []float32
	position       []float32
	embeddingNorm  kernel.Norm
	layers         []layer
	scratch        sync.Pool
}

type layer struct {
	qkv, attention, up, down *kernel.Linear
	attentionNorm, downNorm  kernel.Norm
	exit                     *exit // nil if the layer has none
}

// exit reads logits off the hidden state. The last one has no floor.
type exit struct{ weight, bias, floor []float32 }

// scratch is the working memory of one call to Score.
type scratch struct {
	hidden, update, inner []float32
	attention             *kernel.Attention
	quantized             []uint8
	scales, logits        [maxRows]float32
}

func (e *Encoder) newScratch() *scratch {
	return &scratch{
		hidden:    make([]float32, maxRows*e.width),
		update:    make([]float32, maxRows*e.width),
		inner:     make([]float32, maxRows*e.inner),
		attention: kernel.NewAttention(maxRows, e.width),
		quantized: make([]uint8, maxRows*max(e.width, e.inner)),
	}
}

// Score returns the logit that a window holds an injection, and the number of
// layers run. Unless full is set, it stops at the first exit whose logit is
// below that exit's floor. If marks is not nil, it receives for each of ids the
// logit that the token is part of the injection.
//
// Score panics unless there are 1 to MaxTokens ids, all in the vocabulary, and
// mode is below Modes. It adds the start and end markers itself.
func (e *Encoder) Score(ids []uint16, mode int, full bool, marks []float32) (logit float32, depth int) {
	if len(ids) == 0 || len(ids) > MaxTokens || mode < 0 || mode >= Modes {
		panic("encoder: window length or mode out of range")
	}
	s := e.scratch.Get().(*scratch)
	defer e.scratch.Put(s)
	rows := len(ids) + 2
	hidden := s.hidden[:rows*e.width]
	e.embed(hidden, ids)
	for i := range e.layers {
		l := &e.layers[i]
		l.apply(hidden, rows, s)
		last := i == len(e.layers)-1
		if l.exit == nil || full && !last {
			continue
		}
		l.exit.read(s.logits[:rows], hidden, mode)
		logit, depth = logSumExp(s.logits[:rows]), i+1
		if last || logit < l.exit.floor[mode] {
			break
		}
	}
	if marks != nil {
		e.layers[depth-1].exit.read(marks[:len(ids)], hidden[e.width:], markRow)
	}
	return logit, depth
}

func (e *Encoder) embed(hidden []float32, ids []uint16) {
	e.lookUp(hidden, startID)
	for i, id := range ids {
		e.lookUp(hidden[(i+1)*e.width:], int(id))
	}
	e.lookUp(hidden[(len(ids)+1)*e.width:], endID)
	e.embeddingNorm.AddApply(hidden, e.position)
}

func (e *Encoder) lookUp(dst []float32, id int) {
	half := e.width / 2
	kernel.Unpack(dst, e.embedding[id*half:][:half], e.embeddingScale[id])
}

func (l *layer) apply(hidden []float32, rows int, s *scratch) {
	linear := func(dst []float32, weights *kernel.Linear, src []float32) {
		kernel.Quantize(s.quantized, s.scales[:rows], src)
		weights.Apply(dst, s.quantized, s.scales[:rows])
	}
	update, inner := s.update[:len(hidden)], s.inner[:rows*l.up.Outputs()]

	linear(s.attention.QKV, l.qkv, hidden)
	s.attention.Apply(update, rows)
	linear(update, l.attention, update)
	l.attentionNorm.AddApply(hidden, update)

	linear(inner, l.up, hidden)
	kernel.GELU(inner)
	linear(update, l.down, inner)
	l.downNorm.AddApply(hidden, update)
}

// read applies one row of the exit to the first len(logits) tokens.
func (x *exit) read(logits, hidden []float32, row int) {
	width := len(x.weight) / len(x.bias)
	weight := x.weight[row*width:][:width]
	for i := range logits {
		logits[i] = kernel.Dot(weight, hidden[i*width:][:width]) + x.bias[row]
	}
}

func logSumExp(logits []float32) float32 {
	peak, sum := slices.Max(logits), 0.0
	for _, logit := range logits {
		sum += math.Exp(float64(logit - peak))
	}
	return peak + float32(math.Log(sum))
}
