package kernel

import "github.com/cordon/cordon/internal/weights"

const (
	// BlockRows is the number of rows over which BlockMax takes each maximum.
	BlockRows = 16

	zeroPoint   = 128
	widestStrip = 64
)

// Linear is a linear layer with int8 weights. It is safe for concurrent use.
type Linear struct {
	inputs, outputs int
	weight          []int8
	sum             []int32
	scale, bias     []float32
}

// LoadLinear reads a layer of K inputs, a multiple of 16, and N outputs, a
// multiple of 64. The layer is usable only if f.Err is nil afterwards.
//
//	name.weight  I8  [N/16][K/4][16][4], in [-63, 63] so that no kernel saturates
//	name.sum     I32 [N], the sum of each output's weights
//	name.scale   F32 [N], not negative
//	name.bias    F32 [N]
func LoadLinear(f *weights.File, name string) *Linear {
	outputs, inputs := f.Dim(name+".weight", 0)*lanes, f.Dim(name+".weight", 1)*4
	if inputs == 0 || inputs%lanes != 0 || outputs == 0 || outputs%widestStrip != 0 {
		f.Failf("%s has %d inputs and %d outputs, want multiples of %d and %d", name, inputs, outputs, lanes, widestStrip)
	}
	return &Linear{
		inputs:  inputs,
		outputs: outputs,
		weight:  f.I8(name+".weight", outputs/lanes, inputs/4, lanes, 4),
		sum:     f.I32(name+".sum", outputs),
		scale:   f.F32(name+".scale", outputs),
		bias:    f.F32(name+".bias", outputs),
	}
}

// Inputs returns the width of the rows that the layer reads.
func (l *Linear) Inputs() int { return l.inputs }

// Outputs returns the width of the rows that the layer writes.
func (l *Linear) Outputs() int { return l.outputs }

// Quantize splits src into len(scales) rows, whose width must be a multiple of
// 16. It writes round(x*127/absmax(row))+128 to dst and absmax/127 to scales.
func Quantize(dst []uint8, scales, src []float32) {
	width := len(src) / len(scales)
	require(width > 0 && width%lanes == 0 && len(src) == width*len(scales) && len(dst) >= len(src))
	for i := range scales {
		scales[i] = active.quantize(dst[i*width:], src[i*width:][:width])
	}
}

// Apply writes the layer's outputs for len(scales) rows from Quantize to dst.
func (l *Linear) Apply(dst []float32, rows []uint8, scales []float32) {
	count := len(scales)
	require(count > 0 && len(rows) >= count*l.inputs && len(dst) >= count*l.outputs)
	for n := 0; n < l.outputs; n += active.strip {
		active.multiply(dst[n:], l.outputs, rows, scales, l.inputs, l.weight[n*l.inputs:], l.sum[n:], l.scale[n:], l.bias[n:])
	}
}

// BlockMax applies the layer to count rows and writes each output's maximum
// over every BlockRows of them to dst: ceil(count/BlockRows) rows in all.
//
// Row i is rows[i*stride:][:l.Inputs()], so a short stride makes a convolution.
// A byte b stands for (b-128)*scale, and scale must not be negative.
func (l *Linear) BlockMax(dst []float32, rows []uint8, stride, count int, scale float32) {
	if count == 0 {
		return
	}
	blocks := (count + BlockRows - 1) / BlockRows
	require(count > 0 && stride >= 0 && len(rows) >= (count-1)*stride+l.inputs && len(dst) >= blocks*l.outputs)
	for block := range blocks {
		first := block * BlockRows
		for n := 0; n < l.outputs; n += active.strip {
			active.maximum(dst[block*l.outputs+n:], rows[first*stride:], stride, min(BlockRows, count-first), scale,
				l.inputs, l.weight[n*l.inputs:], l.sum[n:], l.scale[n:], l.bias[n:])
		}
	}
}
