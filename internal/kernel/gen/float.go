package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const exp2Terms = 5

// exp2 loads constants and returns code that raises 2 to x, which it destroys.
func (t target) exp2() func(x reg.VecVirtual) reg.VecVirtual {
	low, high := t.broadcast(global("exp2Limits", 0)), t.broadcast(global("exp2Limits", 1))
	rounder, terms := t.broadcast(global("rounder", 0)), make([]reg.VecVirtual, exp2Terms)
	for i := range terms {
		terms[i] = t.broadcast(global("exp2Terms", i))
	}
	return func(x reg.VecVirtual) reg.VecVirtual {
		whole, power := t.vector(), t.vector()
		build.VMAXPS(x, low, x)
		build.VMINPS(x, high, x)
		build.VADDPS(rounder, x, whole)
		build.VSUBPS(rounder, whole, power)
		build.VSUBPS(power, x, x)
		build.VMOVAPS(terms[0], power)
		for _, term := range terms[1:] {
			build.VFMADD213PS(term, x, power)
		}
		build.VPSLLD(operand.U8(23), whole, whole)
		build.VPADDD(whole, power, power)
		return power
	}
}

func (t target) one() reg.VecVirtual { return t.bits(math.Float32bits(1)) }

func (t target) gelu() {
	t.function("gelu", "func(x []float32)", func() {
		x, exp2, one := pointer("x"), t.exp2(), t.one()
		cubic, linear := t.broadcast(global("geluTerms", 0)), t.broadcast(global("geluTerms", 1))
		t.eachVector(length("x"), func(at func(operand.Mem) operand.Mem, _ int) {
			v, exponent := t.load(at(x)), t.vector()
			build.VMULPS(v, v, exponent)
			build.VFMADD213PS(linear, cubic, exponent)
			build.VMULPS(v, exponent, exponent)
			divisor := exp2(exponent)
			build.VADDPS(one, divisor, divisor)
			build.VDIVPS(divisor, v, v)
			build.VMOVUPS(v, at(x))
		})
	})
}

func (t target) addNorm() {
	t.function("addNorm", "func(row, residual, weight, bias []float32)", func() {
		row, residual, weight, bias, n := pointer("row"), pointer("residual"), pointer("weight"), pointer("bias"), length("row")
		width := build.XMM()
		build.VXORPS(width, width, width)
		build.VCVTSI2SSQ(n, width, width)
		average := func(sums []reg.VecVirtual) reg.VecVirtual {
			sum := t.reduce(sums, build.VADDPS)
			build.VDIVSS(width, sum, sum)
			return sum
		}

		sums := t.zeros(t.parts())
		t.eachVector(n, func(at func(operand.Mem) operand.Mem, part int) {
			v := t.load(at(row))
			build.VADDPS(at(residual), v, v)
			build.VMOVUPS(v, at(row))
			build.VADDPS(v, sums[part], sums[part])
		})
		mean, squares := t.broadcast(average(sums)), t.zeros(t.parts())
		t.eachVector(n, func(at func(operand.Mem) operand.Mem, part int) {
			v := t.load(at(row))
			build.VSUBPS(mean, v, v)
			build.VMOVUPS(v, at(row))
			build.VFMADD231PS(v, v, squares[part])
		})
		x := average(squares)
		build.VADDSS(global("normEpsilon", 0), x, x)
		build.VSQRTSS(x, x, x)
		build.VDIVSS(x, t.one().AsX(), x)
		factor := t.broadcast(x)
		t.eachVector(n, func(at func(operand.Mem) operand.Mem, _ int) {
			v := t.vector()
			build.VMULPS(at(row), factor, v)
			build.VFMADD213PS(at(bias), t.load(at(weight)), v)
			build.VMOVUPS(v, at(row))
		})
	})
}

func (t target) softmax() {
	t.function("softmax", "func(x []float32)", func() {
		x, n, peaks := pointer("x"), length("x"), make([]reg.VecVirtual, t.parts())
		for part := range peaks {
			peaks[part] = t.load(x.Offset(part * t.size))
		}
		t.eachVector(n, func(at func(operand.Mem) operand.Mem, part int) {
			build.VMAXPS(at(x), peaks[part], peaks[part])
		})
		exp2, scale, sums := t.exp2(), t.broadcast(global("scoreScale", 0)), t.zeros(t.parts())
		t.eachVector(n, func(at func(operand.Mem) operand.Mem, part int) {
			v := t.load(at(x))
			build.VSUBPS(peaks[part], v, v)
			build.VMULPS(scale, v, v)
			v = exp2(v)
			build.VMOVUPS(v, at(x))
			build.VADDPS(v, sums[part], sums[part])
		})
		one := t.one()
		for _, sum := range sums {
			build.VDIVPS(sum, one, sum)
		}
		t.eachVector(n, func(at func(operand.Mem) operand.Mem, part int) {
			v := t.vector()
			build.VMULPS(at(x), sums[part], v)
			build.VMOVUPS(v, at(x))
		})
	})
}

func (t target) product() {
	t.function("product", "func(dst []float32, dstStride int, a []float32, aStride, aStep int, b []float32, bStride, count, depth int)", func() {
		dst, next := pointer("dst"), pointer("a")
		aStride, aStep, bStride := floatStride("aStride"), floatStride("aStep"), floatStride("bStride")
		eachTile(integer("count"), t.productRows, func(rows int) {
			a, b, sums := takeRows(next, aStride, rows), pointer("b"), make([][]reg.VecVirtual, rows)
			for row := range sums {
				sums[row] = t.zeros(t.parts())
			}
			countDown(integer("depth"), 1, func() {
				values := make([]reg.VecVirtual, t.parts())
				for part := range values {
					values[part] = t.load(b.Offset(part * t.size))
				}
				for row := range sums {
					factor := t.broadcast(a.row(row))
					for part, sum := range sums[row] {
						build.VFMADD231PS(values[part], factor, sum)
					}
				}
				a.advance(aStep)
				build.ADDQ(bStride, b.Base)
			})
			t.storeRows(sums, dst)
		})
	})
}

// transpose takes four columns of eight rows at a time: rows i and i+4 share a
// register, whose halves are then two 4 by 4 transposes.
func (t target) transpose() {
	t.function("transpose", "func(dst, src []float32, stride int)", func() {
		dst, next, stride := pointer("dst"), pointer("src"), floatStride("stride")
		for first := 0; first < lanes; first += 8 {
			src, out, left := takeRows(next, stride, 8), operand.Mem{Base: clone(dst.Base)}, build.GP64()
			build.MOVQ(operand.U32(headSize), left)
			countDown(left, 4, func() {
				rows, pairs := t.vectors(4), t.vectors(4)
				for i, row := range rows {
					half := build.XMM()
					build.VMOVUPS(src.row(i), half)
					build.VINSERTF128(operand.U8(1), src.row(i+4), half.AsY(), row)
				}
				for i := range 2 {
					build.VUNPCKLPS(rows[2*i+1], rows[2*i], pairs[i])
					build.VUNPCKHPS(rows[2*i+1], rows[2*i], pairs[2+i])
				}
				for i := range 2 {
					build.VUNPCKLPD(pairs[2*i+1], pairs[2*i], rows[2*i])
					build.VUNPCKHPD(pairs[2*i+1], pairs[2*i], rows[2*i+1])
				}
				for i, column := range rows {
					build.VMOVUPS(column, out.Offset(i*groupSize+first*floatSize))
				}
				src.advance(operand.U8(4 * floatSize))
				build.ADDQ(operand.U32(4*groupSize), out.Base)
			})
		}
	})
}
