package main

import (
	"math"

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
		asm.VMAXPS(x, low, x)
		asm.VMINPS(x, high, x)
		asm.VADDPS(rounder, x, whole)
		asm.VSUBPS(rounder, whole, power)
		asm.VSUBPS(power, x, x)
		asm.VMOVAPS(terms[0], power)
		for _, term := range terms[1:] {
			asm.VFMADD213PS(term, x, power)
		}
		asm.VPSLLD(operand.U8(23), whole, whole)
		asm.VPADDD(whole, power, power)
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
			asm.VMULPS(v, v, exponent)
			asm.VFMADD213PS(linear, cubic, exponent)
			asm.VMULPS(v, exponent, exponent)
			divisor := exp2(exponent)
			asm.VADDPS(one, divisor, divisor)
			asm.VDIVPS(divisor, v, v)
			asm.VMOVUPS(v, at(x))
		})
	})
}

func (t target) addNorm() {
	t.function("addNorm", "func(row, residual, weight, bias []float32)", func() {
		row, residual, weight, bias, n := pointer("row"), pointer("residual"), pointer("weight"), pointer("bias"), length("row")
		width := asm.XMM()
		asm.VXORPS(width, width, width)
		asm.VCVTSI2SSQ(n, width, width)
		average := func(sums []reg.VecVirtual) reg.VecVirtual {
			sum := t.reduce(sums, asm.VADDPS)
			asm.VDIVSS(width, sum, sum)
			return sum
		}

		sums := t.zeros(t.parts())
		t.eachVector(n, func(at func(operand.Mem) operand.Mem, part int) {
			v := t.load(at(row))
			asm.VADDPS(at(residual), v, v)
			asm.VMOVUPS(v, at(row))
			asm.VADDPS(v, sums[part], sums[part])
		})
		mean, squares := t.broadcast(average(sums)), t.zeros(t.parts())
		t.eachVector(n, func(at func(operand.Mem) operand.Mem, part int) {
			v := t.load(at(row))
			asm.VSUBPS(mean, v, v)
			asm.VMOVUPS(v, at(row))
			asm.VFMADD231PS(v, v, squares[part])
		})
		x := average(squares)
		asm.VADDSS(t.broadcast(global("normEpsilon", 0)).AsX(), x, x)
		asm.VSQRTSS(x, x, x)
		asm.VDIVSS(x, t.one().AsX(), x)
		factor := t.broadcast(x)
		t.eachVector(n, func(at func(operand.Mem) operand.Mem, _ int) {
			v := t.vector()
			asm.VMULPS(at(row), factor, v)
			asm.VFMADD213PS(at(bias), t.load(at(weight)), v)
			asm.VMOVUPS(v, at(row))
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
			asm.VMAXPS(at(x), peaks[part], peaks[part])
		})
		exp2, scale, sums := t.exp2(), t.broadcast(global("scoreScale", 0)), t.zeros(t.parts())
		t.eachVector(n, func(at func(operand.Mem) operand.Mem, part int) {
			v := t.load(at(x))
			asm.VSUBPS(peaks[part], v, v)
			asm.VMULPS(scale, v, v)
			v = exp2(v)
			asm.VMOVUPS(v, at(x))
			asm.VADDPS(v, sums[part], sums[part])
		})
		one := t.one()
		for _, sum := range sums {
			asm.VDIVPS(sum, one, sum)
		}
		t.eachVector(n, func(at func(operand.Mem) operand.Mem, part int) {
			v := t.vector()
			asm.VMULPS(at(x), sums[part], v)
			asm.VMOVUPS(v, at(x))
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
						asm.VFMADD231PS(values[part], factor, sum)
					}
				}
				a.advance(aStep)
				asm.ADDQ(bStride, b.Base)
			})
			t.storeRows(sums, dst)
		})
	})
}

func (t target) dot() {
	t.function("dot", "func(a, b []float32) float32", func() {
		a, b, sums := pointer("a"), pointer("b"), t.zeros(t.parts())
		t.eachVector(length("a"), func(at func(operand.Mem) operand.Mem, part int) {
			asm.VFMADD231PS(at(a), t.load(at(b)), sums[part])
		})
		asm.VMOVSS(t.reduce(sums, asm.VADDPS), address(asm.ReturnIndex(0)))
	})
}

func (t target) raise() {
	t.function("raise", "func(dst, x []float32)", func() {
		dst, x := pointer("dst"), pointer("x")
		t.eachVector(length("dst"), func(at func(operand.Mem) operand.Mem, _ int) {
			v := t.load(at(dst))
			asm.VMAXPS(at(x), v, v)
			asm.VMOVUPS(v, at(dst))
		})
	})
}

// transpose takes four columns at a time. In a 256-bit register, rows i and i+4
// are side by side, so that its halves are two 4 by 4 transposes.
func (t target) transpose() {
	t.function("transpose", "func(dst, src []float32, stride int)", func() {
		dst, next, stride := pointer("dst"), pointer("src"), floatStride("stride")
		height := t.size / floatSize
		for first := 0; first < lanes; first += height {
			src, out, left := takeRows(next, stride, height), operand.Mem{Base: clone(dst.Base)}, asm.GP64()
			asm.MOVQ(operand.U32(headSize), left)
			countDown(left, 4, func() {
				rows, pairs := t.vectors(4), t.vectors(4)
				for i, row := range rows {
					if t == neon {
						asm.VMOVUPS(src.row(i), row)
						continue
					}
					half := asm.XMM()
					asm.VMOVUPS(src.row(i), half)
					asm.VINSERTF128(operand.U8(1), src.row(i+4), half.AsY(), row)
				}
				for i := range 2 {
					asm.VUNPCKLPS(rows[2*i+1], rows[2*i], pairs[i])
					asm.VUNPCKHPS(rows[2*i+1], rows[2*i], pairs[2+i])
				}
				for i := range 2 {
					asm.VUNPCKLPD(pairs[2*i+1], pairs[2*i], rows[2*i])
					asm.VUNPCKHPD(pairs[2*i+1], pairs[2*i], rows[2*i+1])
				}
				for i, column := range rows {
					asm.VMOVUPS(column, out.Offset(i*groupSize+first*floatSize))
				}
				src.advance(operand.U8(4 * floatSize))
				asm.ADDQ(operand.U32(4*groupSize), out.Base)
			})
		}
	})
}
