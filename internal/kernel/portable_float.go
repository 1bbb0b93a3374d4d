package kernel

import (
	"math"
	"runtime"
)

// Variables, so that the assembly reads the same numbers.
var (
	// Adding rounder leaves the nearest integer in a float's low bits.
	rounder       float32 = 3 << 22
	quantizedZero float32 = 3<<22 + zeroPoint
	quantizedPeak float32 = 127
	// leastPeak keeps a row of zeros from dividing by zero.
	leastPeak   float32 = 1e-20
	normEpsilon float32 = 1e-12
	// exp2Limits keep results and their products clear of subnormals, which are slow.
	exp2Limits = [2]float32{-60, 60}
	// exp2Terms approximate 2^x on [-0.5, 0.5] to 4e-6, highest power first.
	exp2Terms = [5]float32{0.009582853, 0.055906426, 0.24024099, 0.6931242, 1}
	// GELU(x) is x / (1 + 2^(geluTerms[0]*x³ + geluTerms[1]*x)).
	geluTerms = [2]float32{0.044715 * geluSlope, geluSlope}
	// scoreScale is 1/sqrt(HeadSize), for a softmax in base 2.
	scoreScale float32 = math.Log2E / (4 * math.Sqrt2)
)

const geluSlope = -2 * math.Sqrt2 / math.SqrtPi * math.Log2E

// fma returns a*b+c without rounding the product, as the vector code does.
// Elsewhere in this package, float32(a*b) stops the compiler from doing that.
func fma(a, b, c float32) float32 {
	if runtime.GOARCH == "arm64" {
		return a*b + c // compiled to one fused instruction
	}
	return float32(float64(a)*float64(b) + float64(c))
}

func exp2(x float32) float32 {
	x = min(max(x, exp2Limits[0]), exp2Limits[1])
	whole := x + rounder
	fraction := x - (whole - rounder)
	power := exp2Terms[0]
	for _, term := range exp2Terms[1:] {
		power = fma(power, fraction, term)
	}
	return math.Float32frombits(math.Float32bits(power) + math.Float32bits(whole)<<23)
}

func gelu(x []float32) {
	for i, v := range x {
		x[i] = v / (1 + exp2(float32(v*fma(v*v, geluTerms[0], geluTerms[1]))))
	}
}

// addNorm replaces row by the layer normalisation of row+residual.
func addNorm(row, residual, weight, bias []float32) {
	var sums, squares [lanes]float32
	for i := range row {
		row[i] += residual[i]
		sums[i%lanes] += row[i]
	}
	mean := sumLanes(sums) / float32(len(row))
	for i := range row {
		row[i] -= mean
		squares[i%lanes] = fma(row[i], row[i], squares[i%lanes])
	}
	factor := 1 / float32(math.Sqrt(float64(sumLanes(squares)/float32(len(row))+normEpsilon)))
	for i, x := range row {
		row[i] = fma(x*factor, weight[i], bias[i])
	}
}

func dot(a, b []float32) float32 {
	var sums [lanes]float32
	for i, x := range a {
		sums[i%lanes] = fma(x, b[i], sums[i%lanes])
	}
	return sumLanes(sums)
}

func raise(dst, x []float32) {
	for i := range dst {
		dst[i] = max(dst[i], x[i])
	}
}

func sumLanes(x [lanes]float32) float32 {
	for half := lanes / 2; half > 0; half /= 2 {
		for i := range half {
			x[i] += x[i+half]
		}
	}
	return x[0]
}

// transpose turns 16 rows of HeadSize values into HeadSize rows of 16.
func transpose(dst, src []float32, stride int) {
	for i := range lanes {
		for d, x := range src[i*stride:][:HeadSize] {
			dst[d*lanes+i] = x
		}
	}
}

// product multiplies a, count by depth with elements aStep apart in a row, by
// b, depth by 16. Neither count nor depth may be zero.
func product(dst []float32, dstStride int, a []float32, aStride, aStep int, b []float32, bStride, count, depth int) {
	for i := range count {
		var sums [lanes]float32
		for k := range depth {
			factor := a[i*aStride+k*aStep]
			for n, x := range (*[lanes]float32)(b[k*bStride:]) {
				sums[n] = fma(factor, x, sums[n])
			}
		}
		copy(dst[i*dstStride:], sums[:])
	}
}

// softmax turns each of 16 columns of attention scores into weights.
func softmax(x []float32) {
	for lane := range lanes {
		peak, sum := x[lane], float32(0)
		for i := lane; i < len(x); i += lanes {
			peak = max(peak, x[i])
		}
		for i := lane; i < len(x); i += lanes {
			x[i] = exp2(float32((x[i] - peak) * scoreScale))
			sum += x[i]
		}
		factor := 1 / sum
		for i := lane; i < len(x); i += lanes {
			x[i] *= factor
		}
	}
}
