package kernel

import "math"

var portable = routines{
	name: "portable", strip: lanes,
	multiply: multiply, maximum: maximum, quantize: quantize,
	addNorm: addNorm, gelu: gelu, transpose: transpose, product: product, softmax: softmax,
}

// multiply computes the first strip of outputs for len(rowScales) rows.
func multiply(dst []float32, dstStride int, rows []uint8, rowScales []float32, inputs int, weight []int8, sum []int32, scale, bias []float32) {
	for i, rowScale := range rowScales {
		dots := dotStrip(rows[i*inputs:][:inputs], weight)
		dequantize(dst[i*dstStride:], &dots, rowScale, sum, scale, bias)
	}
}

// maximum computes the first strip of outputs for count rows, at least one, and
// keeps the highest of each.
func maximum(dst []float32, rows []uint8, stride, count int, rowScale float32, inputs int, weight []int8, sum []int32, scale, bias []float32) {
	best := dotStrip(rows[:inputs], weight)
	for i := 1; i < count; i++ {
		for n, dot := range dotStrip(rows[i*stride:][:inputs], weight) {
			best[n] = max(best[n], dot)
		}
	}
	dequantize(dst, &best, rowScale, sum, scale, bias)
}

func dotStrip(row []uint8, weight []int8) (dots [lanes]int32) {
	for k := 0; k < len(row); k += 4 {
		a, b, c, d := int32(row[k]), int32(row[k+1]), int32(row[k+2]), int32(row[k+3])
		w := (*[4 * lanes]int8)(weight[k*lanes:])
		for n := range lanes {
			dots[n] += a*int32(w[4*n]) + b*int32(w[4*n+1]) + c*int32(w[4*n+2]) + d*int32(w[4*n+3])
		}
	}
	return dots
}

func dequantize(dst []float32, dots *[lanes]int32, rowScale float32, sum []int32, scale, bias []float32) {
	for n, dot := range dots {
		dst[n] = fma(float32(dot-zeroPoint*sum[n])*rowScale, scale[n], bias[n])
	}
}

// quantize quantises one row and returns its scale.
func quantize(dst []uint8, row []float32) float32 {
	peak := math.Float32bits(leastPeak)
	for _, x := range row {
		peak = max(peak, math.Float32bits(x)&^(1<<31))
	}
	factor := quantizedPeak / math.Float32frombits(peak)
	for i, x := range row {
		dst[i] = uint8(math.Float32bits(fma(x, factor, quantizedZero)))
	}
	return math.Float32frombits(peak) / quantizedPeak
}
