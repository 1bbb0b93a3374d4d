package encoder

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cordon/cordon/internal/kernel"
	"github.com/cordon/cordon/internal/weights/weightstest"
)

const vocabularySize = 50

// reference is a random model, and the textbook way to run it: in float64, with
// no quantisation of activations.
type reference struct {
	width   int
	tensors weightstest.Tensors
	linears map[string]weightstest.Linear
}

// newReference has an exit after each of the given layers, the last of which ends it.
func newReference(width int, exits ...int) reference {
	r := rand.New(rand.NewPCG(1, 1))
	m := reference{width, weightstest.Tensors{}, map[string]weightstest.Linear{}}
	norm := func(name string) {
		m.tensors.AddFloats(r, name+".weight", 1, 0.2, width)
		m.tensors.AddFloats(r, name+".bias", 0, 0.2, width)
	}
	linear := func(name string, inputs, outputs int) {
		const weightDeviation = 36
		m.linears[name] = weightstest.RandomLinear(r, inputs, outputs, 1/(weightDeviation*math.Sqrt(float64(inputs))))
		m.tensors.AddLinear(name, m.linears[name])
	}
	embedding := make([]uint8, vocabularySize*width/2)
	for i := range embedding {
		embedding[i] = uint8(r.Uint32())
	}
	m.tensors["embedding.weight"] = weightstest.Tensor{Type: "U8", Shape: []int{vocabularySize, width / 2}, Data: embedding}
	m.tensors.AddFloats(r, "embedding.scale", 0.2, 0.05, vocabularySize)
	m.tensors.AddFloats(r, "position", 0, 0.5, maxRows, width)
	norm("embedding.norm")
	last := slices.Max(exits)
	for i := range last + 1 {
		prefix := fmt.Sprintf("layer.%d.", i)
		linear(prefix+"qkv", width, 3*width)
		linear(prefix+"attention", width, width)
		norm(prefix + "attention.norm")
		linear(prefix+"up", width, 4*width)
		linear(prefix+"down", 4*width, width)
		norm(prefix + "down.norm")
	}
	for _, i := range exits {
		prefix := fmt.Sprintf("exit.%d.", i)
		m.tensors.AddFloats(r, prefix+"weight", 0, 1/math.Sqrt(float64(width)), Modes+1, width)
		m.tensors.AddFloats(r, prefix+"bias", 0, 1, Modes+1)
		if i != last {
			m.tensors.AddFloats(r, prefix+"floor", -100, 0, Modes)
		}
	}
	return m
}

func (m reference) load(tb testing.TB) *Encoder {
	tb.Helper()
	e, err := Load(m.tensors.Open(tb), m.tensors.Open(tb))
	if err != nil {
		tb.Fatal(err)
	}
	return e
}

func (m reference) floats(name string) []float32 { return m.tensors[name].Data.([]float32) }

// score runs depth layers and reads the exit there.
func (m reference) score(ids []uint16, mode, depth int) (logit float64, marks []float64) {
	var hidden [][]float64
	for i, id := range slices.Concat([]uint16{0}, ids, []uint16{2}) {
		hidden = append(hidden, m.embed(int(id), i))
	}
	for i := range depth {
		prefix := fmt.Sprintf("layer.%d.", i)
		var qkv [][]float64
		for _, x := range hidden {
			qkv = append(qkv, m.linear(prefix+"qkv", x))
		}
		for token, x := range hidden {
			x = m.norm(prefix+"attention.norm", x, m.linear(prefix+"attention", m.attend(qkv, token)))
			inner := m.linear(prefix+"up", x)
			for j, v := range inner {
				inner[j] = v / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(v+0.044715*v*v*v)))
			}
			hidden[token] = m.norm(prefix+"down.norm", x, m.linear(prefix+"down", inner))
		}
	}
	weight, bias := m.floats(fmt.Sprintf("exit.%d.weight", depth-1)), m.floats(fmt.Sprintf("exit.%d.bias", depth-1))
	var sum float64
	for _, x := range hidden {
		sum += math.Exp(plainDot(x, weight[mode*m.width:]) + float64(bias[mode]))
		marks = append(marks, plainDot(x, weight[3*m.width:])+float64(bias[3]))
	}
	return math.Log(sum), marks[1 : len(marks)-1]
}

func plainDot[T int8 | float32 | float64](a []float64, b []T) (sum float64) {
	for i := range a {
		sum += a[i] * float64(b[i])
	}
	return sum
}

func (m reference) embed(id, position int) []float64 {
	x, offset, half := make([]float64, m.width), make([]float64, m.width), m.width/2
	for j := range x {
		nibble := m.tensors["embedding.weight"].Data.([]uint8)[id*half+j%half] >> (j / half * 4) & 15
		x[j] = (float64(nibble) - 7.5) * float64(m.floats("embedding.scale")[id])
		offset[j] = float64(m.floats("position")[position*m.width+j])
	}
	return m.norm("embedding.norm", x, offset)
}

func (m reference) linear(name string, x []float64) (y []float64) {
	l := m.linears[name]
	for n, weight := range l.Weight {
		y = append(y, plainDot(x, weight)*float64(l.Scale[n])+float64(l.Bias[n]))
	}
	return y
}

func (m reference) norm(name string, a, b []float64) []float64 {
	x, mean := make([]float64, m.width), 0.0
	for i := range x {
		mean += (a[i] + b[i]) / float64(m.width)
	}
	for i := range x {
		x[i] = a[i] + b[i] - mean
	}
	deviation := math.Sqrt(plainDot(x, x)/float64(m.width) + 1e-12)
	weight, bias := m.floats(name+".weight"), m.floats(name+".bias")
	for i := range x {
		x[i] = x[i]/deviation*float64(weight[i]) + float64(bias[i])
	}
	return x
}

func (m reference) attend(qkv [][]float64, token int) []float64 {
	y := make([]float64, m.width)
	for head := 0; head < m.width; head += kernel.HeadSize {
		query, out, sum := qkv[token][head:][:kernel.HeadSize], y[head:][:kernel.HeadSize], 0.0
		for _, other := range qkv {
			weight := math.Exp(plainDot(query, other[m.width+head:]) / math.Sqrt(kernel.HeadSize))
			sum += weight
			for d := range out {
				out[d] += weight * other[2*m.width+head+d]
			}
		}
		for d := range out {
			out[d] /= sum
		}
	}
	return y
}
