package kernel

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/cordon/cordon/internal/weights/weightstest"
)

const trials = 60

// margin pads results, so that a write past the end shows as a difference.
const margin = 64

func use(tb testing.TB, version routines) {
	previous := active
	active = version
	tb.Cleanup(func() { active = previous })
}

// holdAgainstPortable requires each vector version to give exactly the portable
// result, for the same random input.
func holdAgainstPortable(t *testing.T, compute func(*testing.T, *rand.Rand) []float32) {
	for _, version := range supported() {
		if version.name == portable.name {
			continue
		}
		t.Run(version.name, func(t *testing.T) {
			for seed := range uint64(trials) {
				use(t, portable)
				want := compute(t, rand.New(rand.NewPCG(seed, 1)))
				use(t, version)
				got := compute(t, rand.New(rand.NewPCG(seed, 1)))
				for i := range want {
					if math.Float32bits(got[i]) != math.Float32bits(want[i]) {
						t.Fatalf("seed %d: value %d of %d is %v, want %v", seed, i, len(want), got[i], want[i])
					}
				}
			}
		})
	}
}

// Without this, a failure to detect NEON would leave its tests with nothing to compare.
func TestDetectsTheEmulatedProcessor(t *testing.T) {
	want := os.Getenv("CORDON_TEST_KERNEL")
	if want == "" {
		t.Skip("needs CORDON_TEST_KERNEL, which .ci/arm64 sets")
	}
	if Name() != want {
		t.Errorf("chose %s, want %s", Name(), want)
	}
}

func load(tb testing.TB, layer weightstest.Linear) *Linear {
	tensors := weightstest.Tensors{}
	tensors.AddLinear("l", layer)
	f := tensors.Open(tb)
	l := LoadLinear(f, "l")
	if err := f.Err(); err != nil {
		tb.Fatal(err)
	}
	return l
}

func randomLayer(r *rand.Rand) weightstest.Linear {
	return weightstest.RandomLinear(r, 16*(1+r.IntN(24)), 64*(1+r.IntN(3)), 0.01)
}

func randomBytes(r *rand.Rand, n int) []uint8 {
	bytes := make([]uint8, n)
	for i := range bytes {
		bytes[i] = uint8(r.Uint32())
	}
	return bytes
}

func TestApplyMatchesPortable(t *testing.T) {
	holdAgainstPortable(t, func(t *testing.T, r *rand.Rand) []float32 {
		l, count := load(t, randomLayer(r)), 1+r.IntN(30)
		dst := make([]float32, count*l.outputs+margin)
		l.Apply(dst, randomBytes(r, count*l.inputs), weightstest.Floats(r, count, 1, 0.2))
		return dst
	})
}

func TestBlockMaxMatchesPortable(t *testing.T) {
	holdAgainstPortable(t, func(t *testing.T, r *rand.Rand) []float32 {
		l, count, stride := load(t, randomLayer(r)), 1+r.IntN(50), r.IntN(70)
		dst := make([]float32, (count/BlockRows+1)*l.outputs+margin)
		l.BlockMax(dst, randomBytes(r, (count-1)*stride+l.inputs), stride, count, r.Float32())
		return dst
	})
}

func TestQuantizeMatchesPortable(t *testing.T) {
	holdAgainstPortable(t, func(_ *testing.T, r *rand.Rand) []float32 {
		scales := make([]float32, 1+r.IntN(4))
		src := weightstest.Floats(r, len(scales)*16*(1+r.IntN(100)), 0, math.Exp(5*r.NormFloat64()))
		dst := make([]uint8, len(src)+margin)
		Quantize(dst, scales, src)
		for _, b := range dst {
			scales = append(scales, float32(b))
		}
		return scales
	})
}

func TestNormMatchesPortable(t *testing.T) {
	holdAgainstPortable(t, func(_ *testing.T, r *rand.Rand) []float32 {
		width := 16 * (1 + r.IntN(30))
		n := width * (1 + r.IntN(4))
		x := weightstest.Floats(r, n+margin, 3, 2)
		Norm{weightstest.Floats(r, width, 1, 1), weightstest.Floats(r, width, 0, 1)}.AddApply(x[:n], weightstest.Floats(r, n, 0, 1))
		return x
	})
}

func TestGELUMatchesPortable(t *testing.T) {
	holdAgainstPortable(t, func(_ *testing.T, r *rand.Rand) []float32 {
		n := 16 * (1 + r.IntN(30))
		x := weightstest.Floats(r, n+margin, 0, math.Exp(2*r.NormFloat64()))
		GELU(x[:n])
		return x
	})
}

func TestAttentionMatchesPortable(t *testing.T) {
	holdAgainstPortable(t, func(_ *testing.T, r *rand.Rand) []float32 {
		tokens, width := 1+r.IntN(66), HeadSize*(1+r.IntN(3))
		a, dst := NewAttention(tokens, width), make([]float32, tokens*width+margin)
		copy(a.QKV, weightstest.Floats(r, len(a.QKV), 0, math.Exp(r.NormFloat64())))
		a.Apply(dst, tokens)
		return dst
	})
}

func TestDotMatchesPortable(t *testing.T) {
	holdAgainstPortable(t, func(_ *testing.T, r *rand.Rand) []float32 {
		n := 16 * (1 + r.IntN(30))
		return []float32{Dot(weightstest.Floats(r, n, 0, 1), weightstest.Floats(r, n+margin, 0, 1))}
	})
}

func TestRaiseMatchesPortable(t *testing.T) {
	holdAgainstPortable(t, func(_ *testing.T, r *rand.Rand) []float32 {
		n := 16 * (1 + r.IntN(30))
		dst := weightstest.Floats(r, n+margin, 0, 1)
		Raise(dst[:n], weightstest.Floats(r, n+margin, 0, 1))
		return dst
	})
}

func TestUnpackMatchesPortable(t *testing.T) {
	holdAgainstPortable(t, func(_ *testing.T, r *rand.Rand) []float32 {
		packed := randomBytes(r, 16*(1+r.IntN(30)))
		dst := make([]float32, 2*len(packed)+margin)
		Unpack(dst, packed, r.Float32())
		return dst
	})
}

func eachVersion(t *testing.T, test func(*testing.T)) {
	for _, version := range supported() {
		t.Run(version.name, func(t *testing.T) {
			use(t, version)
			test(t)
		})
	}
}

func TestBlockMaxIsAPooledConvolution(t *testing.T) {
	const stride, inputs, outputs, count, scale = 32, 160, 128, 37, 0.02
	r := rand.New(rand.NewPCG(1, 2))
	layer, rows := weightstest.RandomLinear(r, inputs, outputs, 0.01), randomBytes(r, (count-1)*stride+inputs)
	want := slices.Repeat([]float64{math.Inf(-1)}, 3*outputs)
	for i := range count {
		for n, weights := range layer.Weight {
			sum := float64(layer.Bias[n])
			for k, w := range weights {
				sum += (float64(rows[i*stride+k]) - 128) * scale * float64(w) * float64(layer.Scale[n])
			}
			want[i/BlockRows*outputs+n] = max(want[i/BlockRows*outputs+n], sum)
		}
	}
	eachVersion(t, func(t *testing.T) {
		got := make([]float32, len(want))
		load(t, layer).BlockMax(got, rows, stride, count, scale)
		for i := range want {
			if math.Abs(float64(got[i])-want[i]) > 1e-4 {
				t.Fatalf("value %d is %v, want %v", i, got[i], want[i])
			}
		}
	})
}

func TestExtremeValuesDoNotSaturate(t *testing.T) {
	const inputs, outputs = 1536, 64
	eachVersion(t, func(t *testing.T) {
		for _, weight := range []int8{-63, 63} {
			l := load(t, weightstest.Linear{
				Weight: slices.Repeat([][]int8{slices.Repeat([]int8{weight}, inputs)}, outputs),
				Scale:  slices.Repeat([]float32{1}, outputs),
				Bias:   make([]float32, outputs),
			})
			for _, input := range []uint8{0, 255} {
				got, want := make([]float32, fields*outputs), float32(inputs*int(weight)*(int(input)-128))
				l.Apply(got, slices.Repeat([]uint8{input}, fields*inputs), slices.Repeat([]float32{1}, fields))
				if slices.Min(got) != want || slices.Max(got) != want {
					t.Errorf("weight %d, input %d: got %v, want all %v", weight, input, got, want)
				}
			}
		}
	})
}

func TestQuantizeRoundsHalvesToEvenAndTakesZeros(t *testing.T) {
	src, want := make([]float32, 32), slices.Repeat([]uint8{128}, 32)
	copy(src, []float32{-127, 127, 0.5, 1.5, 2.5, -0.5, -1.5, 0.51})
	copy(want, []uint8{1, 255, 128, 130, 130, 128, 126, 129})
	eachVersion(t, func(t *testing.T) {
		got, scales := make([]uint8, 32), make([]float32, 2)
		Quantize(got, scales, src)
		if !slices.Equal(got, want) || scales[0] != 1 || !(scales[1] < 1e-20) {
			t.Errorf("got %v with scales %v, want %v with 1 and nearly 0", got, scales, want)
		}
	})
}

func TestGELUFollowsTheTanhForm(t *testing.T) {
	eachVersion(t, func(t *testing.T) {
		for x := -40.0; x < 40; x += 1.0 / 64 {
			got := slices.Repeat([]float32{float32(x)}, 16)
			GELU(got)
			want := x / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x)))
			if math.Abs(float64(got[0])-want) > 2e-6 {
				t.Fatalf("GELU(%v) = %v, want %v", x, got[0], want)
			}
		}
	})
}

func TestShortSlicesPanic(t *testing.T) {
	l := load(t, weightstest.RandomLinear(rand.New(rand.NewPCG(1, 3)), 32, 64, 1))
	floats, bytes := make([]float32, 128), make([]uint8, 64)
	for name, call := range map[string]func(){
		"Apply dst":       func() { l.Apply(floats[:127], bytes, floats[:2]) },
		"Apply rows":      func() { l.Apply(floats, bytes[:63], floats[:2]) },
		"BlockMax dst":    func() { l.BlockMax(floats[:127], bytes, 1, 17, 1) },
		"BlockMax rows":   func() { l.BlockMax(floats, bytes[:63], 2, 17, 1) },
		"Quantize dst":    func() { Quantize(bytes, floats[:1], floats) },
		"Quantize width":  func() { Quantize(bytes, floats[:1], floats[:17]) },
		"GELU":            func() { GELU(floats[:17]) },
		"Dot":             func() { Dot(floats[:32], floats[:31]) },
		"Raise":           func() { Raise(floats[:32], floats[:31]) },
		"Unpack":          func() { Unpack(floats[:127], bytes, 1) },
		"Norm residual":   func() { Norm{floats[:16], floats[:16]}.AddApply(floats[:32], floats[:31]) },
		"Attention dst":   func() { NewAttention(5, 32).Apply(floats, 5) },
		"Attention count": func() { NewAttention(2, 32).Apply(floats, 3) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

func TestLoadLinearRefusesUnsupportedSizes(t *testing.T) {
	for _, size := range [][2]int{{20, 64}, {32, 48}} {
		tensors := weightstest.Tensors{}
		tensors.AddLinear("l", weightstest.RandomLinear(rand.New(rand.NewPCG(1, 4)), size[0], size[1], 1))
		f := tensors.Open(t)
		if LoadLinear(f, "l"); f.Err() == nil {
			t.Errorf("%d inputs and %d outputs were accepted", size[0], size[1])
		}
	}
}
