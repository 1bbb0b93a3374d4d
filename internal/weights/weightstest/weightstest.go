// Package weightstest builds model files for tests.
package weightstest

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cordon/cordon/internal/weights"
)

// Tensor is a slice of numbers with its safetensors type and shape.
type Tensor struct {
	Type  string
	Shape []int
	Data  any
}

// Tensors is the content of a model file, by name.
type Tensors map[string]Tensor

// Seal frames a header and a body and appends their checksum.
func Seal(header string, body []byte) string {
	file := binary.LittleEndian.AppendUint64(nil, uint64(len(header)))
	file = append(append(file, header...), body...)
	return string(binary.LittleEndian.AppendUint32(file, crc32.ChecksumIEEE(file)))
}

// Open writes the tensors as a model file and opens it.
func (ts Tensors) Open(tb testing.TB) *weights.File {
	tb.Helper()
	var body []byte
	entries := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(ts)) {
		t, start := ts[name], len(body)
		var err error
		if body, err = binary.Append(body, binary.LittleEndian, t.Data); err != nil {
			tb.Fatal(err)
		}
		entries[name] = map[string]any{"dtype": t.Type, "shape": t.Shape, "data_offsets": []int{start, len(body)}}
	}
	header, err := json.Marshal(entries)
	if err != nil {
		tb.Fatal(err)
	}
	f, err := weights.Open(Seal(string(header), body))
	if err != nil {
		tb.Fatal(err)
	}
	return f
}

// Floats returns n normally distributed numbers.
func Floats(r *rand.Rand, n int, mean, deviation float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(mean + deviation*r.NormFloat64())
	}
	return values
}

// AddFloats adds a normally distributed tensor and returns its values.
func (ts Tensors) AddFloats(r *rand.Rand, name string, mean, deviation float64, shape ...int) []float32 {
	n := 1
	for _, size := range shape {
		n *= size
	}
	values := Floats(r, n, mean, deviation)
	ts[name] = Tensor{"F32", shape, values}
	return values
}

// Linear is a quantised linear layer before packing.
type Linear struct {
	Weight      [][]int8 // by output, then input
	Scale, Bias []float32
}

// RandomLinear returns a layer whose scales are near scale.
func RandomLinear(r *rand.Rand, inputs, outputs int, scale float64) Linear {
	l := Linear{make([][]int8, outputs), Floats(r, outputs, scale, scale/10), Floats(r, outputs, 0, 0.1)}
	for n := range l.Weight {
		l.Weight[n] = make([]int8, inputs)
		for k := range inputs {
			l.Weight[n][k] = int8(r.IntN(127) - 63)
		}
	}
	return l
}

// AddLinear adds l in the packed form that the kernels read.
func (ts Tensors) AddLinear(name string, l Linear) {
	outputs, inputs := len(l.Weight), len(l.Weight[0])
	packed, sums := make([]int8, outputs*inputs), make([]int32, outputs)
	for n, row := range l.Weight {
		for k, w := range row {
			packed[n/16*16*inputs+k/4*64+n%16*4+k%4] = w
			sums[n] += int32(w)
		}
	}
	ts[name+".weight"] = Tensor{"I8", []int{outputs / 16, inputs / 4, 16, 4}, packed}
	ts[name+".sum"] = Tensor{"I32", []int{outputs}, sums}
	ts[name+".scale"] = Tensor{"F32", []int{outputs}, l.Scale}
	ts[name+".bias"] = Tensor{"F32", []int{outputs}, l.Bias}
}
