package kernel

import "math"

var portable = routines{
	name: "portable", strip: widestStrip,
	multiply: multiply, maximum: maximum, quantize: quantize, unpack: unpack,
	addNorm: addNorm, gelu: gelu, transpose: transpose, product: product, softmax: softmax,
	dot: dot, raise: raise,
}

// One 64-bit multiplication serves three rows, each in a signed field of 21
// bits. A field holds the sum of 128 products, since 128*128*63 < 1<<20.
const (
	fields     = 3
	fieldBits  = 21
	fieldTerms = 128
)

// stripDots is one row's products with a strip's weights.
type stripDots [widestStrip]int32

// multiply computes the first strip of outputs for len(rowScales) rows.
func multiply(dst []float32, dstStride int, rows []uint8, rowScales []float32, inputs int, weight []int8, _ []int32, scale, bias []float32) {
	eachRow(rows, inputs, len(rowScales), inputs, weight, func(i int, dots stripDots) {
		dequantize(dst[i*dstStride:], &dots, rowScales[i], scale, bias)
	})
}

// maximum computes the first strip of outputs for count rows, at least one, and
// keeps the highest of each.
func maximum(dst []float32, rows []uint8, stride, count int, rowScale float32, inputs int, weight []int8, _ []int32, scale, bias []float32) {
	var best stripDots
	eachRow(rows, stride, count, inputs, weight, func(i int, dots stripDots) {
		if i == 0 {
			best = dots
		}
		for n := range dots {
			best[n] = max(best[n], dots[n])
		}
	})
	dequantize(dst, &best, rowScale, scale, bias)
}

// eachRow yields the products of each row, less its zero point, with the first strip.
func eachRow(rows []uint8, stride, count, inputs int, weight []int8, yield func(int, stripDots)) {
	for first := 0; first < count; first += fields {
		var dots [fields]stripDots
		height := min(fields, count-first)
		for k := 0; k < inputs; k += fieldTerms {
			var buffer [fieldTerms]int64
			packed := buffer[:min(fieldTerms, inputs-k)]
			for i := range height {
				for j, b := range rows[(first+i)*stride+k:][:len(packed)] {
					packed[j] += (int64(b) - zeroPoint) << (i * fieldBits)
				}
			}
			for n := range widestStrip {
				sums := dotPacked(packed, weight[n/lanes*lanes*inputs+k*lanes+n%lanes*4:])
				for i := range fields {
					field := sums << (64 - fieldBits) >> (64 - fieldBits)
					dots[i][n] += int32(field)
					sums = (sums - field) >> fieldBits
				}
			}
		}
		for i := range height {
			yield(first+i, dots[i])
		}
	}
}

// dotPacked multiplies by one output's weights, which lie in fours 64 bytes apart.
func dotPacked(packed []int64, weight []int8) (sum int64) {
	for k := 0; k+16 <= len(packed); k += 16 {
		x, w := (*[16]int64)(packed[k:]), (*[3*64 + 4]int8)(weight[k*lanes:])
		sum += x[0]*int64(w[0]) + x[1]*int64(w[1]) + x[2]*int64(w[2]) + x[3]*int64(w[3])
		sum += x[4]*int64(w[64]) + x[5]*int64(w[65]) + x[6]*int64(w[66]) + x[7]*int64(w[67])
		sum += x[8]*int64(w[128]) + x[9]*int64(w[129]) + x[10]*int64(w[130]) + x[11]*int64(w[131])
		sum += x[12]*int64(w[192]) + x[13]*int64(w[193]) + x[14]*int64(w[194]) + x[15]*int64(w[195])
	}
	return sum
}

func dequantize(dst []float32, dots *stripDots, rowScale float32, scale, bias []float32) {
	for n, dot := range dots {
		dst[n] = fma(float32(dot)*rowScale, scale[n], bias[n])
	}
}

func unpack(low, high []float32, packed []uint8, scale float32) {
	for i, b := range packed {
		low[i], high[i] = (float32(b&15)-7.5)*scale, (float32(b>>4)-7.5)*scale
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
