package encoder

import (
	"errors"
	"fmt"

	"github.com/cordon/cordon/internal/kernel"
	"github.com/cordon/cordon/internal/weights"
)

// Load reads an encoder in place. With V tokens and a width of W, vocabulary holds
//
//	embedding.weight  U8  [V][W/2]: byte j has dimension j in its low half and W/2+j in its high half
//	embedding.scale   F32 [V]: a half n stands for (n-7.5)*scale
//
// and model holds, for each layer i from 0,
//
//	position                                F32 [MaxTokens+2][W], token type included
//	embedding.norm                          see kernel.LoadNorm
//	layer.i.attention.norm, .down.norm      likewise
//	layer.i.qkv, .attention, .up, .down     see kernel.LoadLinear
//	exit.i.weight, exit.i.bias              F32 [Modes+1][W] and [Modes+1]; optional but for the last layer
//	exit.i.floor                            F32 [Modes]; for every exit but the last
func Load(vocabulary, model *weights.File) (*Encoder, error) {
	width, tokens := model.Dim("position", 1), vocabulary.Dim("embedding.weight", 0)
	if tokens <= endID {
		vocabulary.Failf("the vocabulary has only %d tokens", tokens)
	}
	e := &Encoder{
		width:          width,
		embedding:      vocabulary.U8("embedding.weight", tokens, width/2),
		embeddingScale: vocabulary.F32("embedding.scale", tokens),
		position:       model.F32("position", maxRows, width),
		embeddingNorm:  kernel.LoadNorm(model, "embedding.norm", width),
		inner:          model.Dim("layer.0.up.bias", 0),
	}
	for i, last := 0, false; !last; i++ {
		last = !model.Has(fmt.Sprintf("layer.%d.", i+1))
		l := e.loadLayer(model, fmt.Sprintf("layer.%d.", i))
		l.exit = e.loadExit(model, fmt.Sprintf("exit.%d.", i), last)
		e.layers = append(e.layers, l)
	}
	if err := errors.Join(vocabulary.Err(), model.Err()); err != nil {
		return nil, fmt.Errorf("encoder: %w", err)
	}
	e.scratch.New = func() any { return e.newScratch() }
	return e, nil
}

func (e *Encoder) loadLayer(f *weights.File, prefix string) layer {
	linear := func(name string, inputs, outputs int) *kernel.Linear {
		l := kernel.LoadLinear(f, prefix+name)
		if l.Inputs() != inputs || l.Outputs() != outputs {
			f.Failf("%s maps %d to %d, want %d to %d", prefix+name, l.Inputs(), l.Outputs(), inputs, outputs)
		}
		return l
	}
	return layer{
		qkv:           linear("qkv", e.width, 3*e.width),
		attention:     linear("attention", e.width, e.width),
		attentionNorm: kernel.LoadNorm(f, prefix+"attention.norm", e.width),
		up:            linear("up", e.width, e.inner),
		down:          linear("down", e.inner, e.width),
		downNorm:      kernel.LoadNorm(f, prefix+"down.norm", e.width),
	}
}

func (e *Encoder) loadExit(f *weights.File, prefix string, last bool) *exit {
	if !last && !f.Has(prefix) {
		return nil
	}
	x := &exit{weight: f.F32(prefix+"weight", Modes+1, e.width), bias: f.F32(prefix+"bias", Modes+1)}
	if !last {
		x.floor = f.F32(prefix+"floor", Modes)
	}
	return x
}
