// Package kernel holds the arithmetic of the models: int8 linear layers and
// the float steps between them. Matrices are flat slices, row after row.
//
// Each routine has a portable version and vector versions, of which the best
// that the processor supports is chosen at start. GODEBUG turns them off, as
// docs/kernels.md shows. All versions round at the same steps and add in the
// same order, because quantisation would magnify a difference in the last bit
// into one that can move a verdict.
//
// Slices of the wrong size cause a panic, never a stray access.
package kernel

//go:generate go run -C gen .

// lanes is the number of floats that every routine handles as a unit, whatever
// the width of the processor's registers.
const lanes = 16

// routines is one version of the arithmetic. The portable functions state the
// contracts. The others check no bounds, so their callers must.
type routines struct {
	name string
	// strip is the number of outputs that multiply and maximum compute a call.
	strip     int
	multiply  func(dst []float32, dstStride int, rows []uint8, rowScales []float32, inputs int, weight []int8, sum []int32, scale, bias []float32)
	maximum   func(dst []float32, rows []uint8, stride, count int, rowScale float32, inputs int, weight []int8, sum []int32, scale, bias []float32)
	quantize  func(dst []uint8, row []float32) float32
	unpack    func(low, high []float32, packed []uint8, scale float32)
	addNorm   func(row, residual, weight, bias []float32)
	gelu      func(x []float32)
	transpose func(dst, src []float32, stride int)
	product   func(dst []float32, dstStride int, a []float32, aStride, aStep int, b []float32, bStride, count, depth int)
	softmax   func(x []float32)
	dot       func(a, b []float32) float32
	raise     func(dst, x []float32)
}

var active = supported()[0]

// Name names the version in use: avx512vnni, avxvnni, avx2, neon or portable.
func Name() string { return active.name }

func require(ok bool) {
	if !ok {
		panic("kernel: sizes do not agree")
	}
}
