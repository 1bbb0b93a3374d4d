package kernel

import "github.com/cordon/cordon/internal/weights"

// HeadSize is the width of one attention head.
const HeadSize = 32

// Norm is a layer normalisation with an epsilon of 1e-12.
type Norm struct{ weight, bias []float32 }

// LoadNorm reads name.weight and name.bias. The width must be a multiple of 16.
// The result is usable only if f.Err is nil afterwards.
func LoadNorm(f *weights.File, name string, width int) Norm {
	if width == 0 || width%lanes != 0 {
		f.Failf("%s is %d wide, want a multiple of %d", name, width, lanes)
	}
	return Norm{f.F32(name+".weight", width), f.F32(name+".bias", width)}
}

// AddApply replaces each row of x by the normalised sum of it and residual's.
func (n Norm) AddApply(x, residual []float32) {
	width := len(n.weight)
	require(len(x)%width == 0 && len(residual) >= len(x))
	for i := 0; i < len(x); i += width {
		active.addNorm(x[i:i+width], residual[i:], n.weight, n.bias)
	}
}

// GELU applies the tanh form of GELU in place to a multiple of 16 values.
func GELU(x []float32) {
	require(len(x) > 0 && len(x)%lanes == 0)
	active.gelu(x)
}

// Attention is multi-head self-attention with its working memory. It is not
// safe for concurrent use.
type Attention struct {
	// QKV is the input: for each token its queries, then keys, then values.
	QKV []float32

	width   int
	queries []float32 // [HeadSize][lanes]
	scores  []float32 // [token][lanes]
}

// NewAttention makes room for maxTokens tokens. The width, that of all heads
// together, must be a multiple of HeadSize.
func NewAttention(maxTokens, width int) *Attention {
	require(width > 0 && width%HeadSize == 0)
	padded := (maxTokens + lanes - 1) / lanes * lanes
	return &Attention{
		QKV:     make([]float32, padded*3*width),
		width:   width,
		queries: make([]float32, HeadSize*lanes),
		scores:  make([]float32, maxTokens*lanes),
	}
}

// Apply attends over the first tokens rows of QKV and writes as many to dst.
//
// Each lane holds one query, so that softmax needs no mask and no sum across
// lanes. Lanes past the last token work on stale rows and are never read.
func (a *Attention) Apply(dst []float32, tokens int) {
	stride := 3 * a.width
	require(tokens > 0 && tokens*lanes <= len(a.scores) && len(dst) >= tokens*a.width &&
		len(a.QKV) >= (tokens+lanes-1)/lanes*lanes*stride)
	scores := a.scores[:tokens*lanes]
	for head := 0; head < a.width; head += HeadSize {
		keys, values := a.QKV[a.width+head:], a.QKV[2*a.width+head:]
		for first := 0; first < tokens; first += lanes {
			active.transpose(a.queries, a.QKV[first*stride+head:], stride)
			active.product(scores, lanes, keys, stride, 1, a.queries, lanes, tokens, HeadSize)
			active.softmax(scores)
			for d := 0; d < HeadSize; d += lanes {
				active.product(dst[first*a.width+head+d:], a.width, scores, 1, lanes, values[d:], stride, min(lanes, tokens-first), tokens)
			}
		}
	}
}

// Dot multiplies two vectors of one length, a multiple of 16.
func Dot(a, b []float32) float32 {
	require(len(a) > 0 && len(a)%lanes == 0 && len(b) >= len(a))
	return active.dot(a, b)
}

// Raise replaces each value of dst, a multiple of 16, by x's if that is higher.
func Raise(dst, x []float32) {
	require(len(dst) > 0 && len(dst)%lanes == 0 && len(x) >= len(dst))
	active.raise(dst, x)
}

// Unpack expands a multiple of 16 bytes: their low halves to the first
// len(packed) values of dst, and their high halves to the next. A half n
// stands for (n-7.5)*scale.
func Unpack(dst []float32, packed []uint8, scale float32) {
	require(len(packed) > 0 && len(packed)%lanes == 0 && len(dst) >= 2*len(packed))
	active.unpack(dst, dst[len(packed):], packed, scale)
}
