package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const layerParameters = "inputs int, weight []int8, sum []int32, scale, bias []float32"

// columns is the number of registers across an integer tile.
func (t target) columns() int { return t.strip * floatSize / t.size }

// panelSize loads the size in bytes of the weights of 16 outputs.
func panelSize() reg.Register {
	size := integer("inputs")
	asm.SHLQ(operand.U8(4), size)
	return size
}

// dots returns the products of some rows with the strip's weights, by row and
// column. It calls eachStep, if set, for every 64 bytes of a panel.
func (t target) dots(next operand.Mem, stride reg.Register, rows int, eachStep func()) [][]reg.VecVirtual {
	sums := make([][]reg.VecVirtual, rows)
	for row := range sums {
		sums[row] = t.zeros(t.columns())
	}
	inputs, panels := takeRows(next, stride, rows), takeRows(pointer("weight"), panelSize(), t.strip/lanes)
	if t == neon {
		signedDots(sums, inputs, panels)
		return sums
	}
	accumulate := t.accumulator()
	countDown(integer("inputs"), 4, func() {
		weights := make([]reg.VecVirtual, t.columns())
		for c := range weights {
			weights[c] = t.load(panels.row(c / t.parts()).Offset(c % t.parts() * t.size))
		}
		for row := range sums {
			four := t.vector()
			asm.VPBROADCASTD(inputs.row(row), four)
			for c, sum := range sums[row] {
				accumulate(weights[c], four, sum)
			}
		}
		if eachStep != nil {
			eachStep()
		}
		inputs.advance(operand.U8(4))
		panels.advance(operand.U8(groupSize))
	})
	return sums
}

// signedDots is the loop of dots for NEON, which multiplies only bytes of one
// signedness. Flipping an input's top bit takes its zero point off.
func signedDots(sums [][]reg.VecVirtual, inputs, panel rowCursor) {
	topBits := neon.bits(0x80808080)
	countDown(integer("inputs"), neon.size, func() {
		signed := neon.vectors(len(sums))
		for row, v := range signed {
			asm.VMOVUPS(inputs.row(row), v)
			asm.VXORPS(topBits, v, v)
		}
		for lane := range 4 {
			for c := range neon.columns() {
				weights := neon.load(panel.row(0).Offset(lane*groupSize + c*neon.size))
				for row, v := range signed {
					sdot(weights, v, lane, sums[row][c])
				}
			}
		}
		inputs.advance(operand.U8(neon.size))
		panel.advance(operand.U32(4 * groupSize))
	})
}

// accumulator returns code that adds four products of bytes to each lane of sum.
func (t target) accumulator() func(weights, inputs, sum reg.VecVirtual) {
	if t != avx2 {
		return func(weights, inputs, sum reg.VecVirtual) { asm.VPDPBUSD(weights, inputs, sum) }
	}
	ones := t.bits(0x00010001)
	return func(weights, inputs, sum reg.VecVirtual) {
		pairs := t.vector()
		asm.VPMADDUBSW(weights, inputs, pairs)
		asm.VPMADDWD(ones, pairs, pairs)
		asm.VPADDD(pairs, sum, sum)
	}
}

// dequantize turns dots into outputs in place. rowScale gives each row's scale.
func (t target) dequantize(dots [][]reg.VecVirtual, rowScale func(row int) operand.Op) {
	if t != neon {
		t.subtractZeroPoint(dots)
	}
	scale, bias := pointer("scale"), pointer("bias")
	for c := range t.columns() {
		scales, biases := t.load(scale.Offset(c*t.size)), t.load(bias.Offset(c*t.size))
		for row := range dots {
			v := dots[row][c]
			asm.VCVTDQ2PS(v, v)
			asm.VMULPS(t.broadcast(rowScale(row)), v, v)
			asm.VFMADD213PS(biases, scales, v)
		}
	}
}

func (t target) subtractZeroPoint(dots [][]reg.VecVirtual) {
	sum := pointer("sum")
	for c := range t.columns() {
		offset := t.load(sum.Offset(c * t.size))
		asm.VPSLLD(operand.U8(7), offset, offset)
		for _, row := range dots {
			asm.VPSUBD(offset, row[c], row[c])
		}
	}
}

func (t target) store(row []reg.VecVirtual, dst operand.Mem) {
	for c, v := range row {
		asm.VMOVUPS(v, dst.Offset(c*t.size))
	}
}

func (t target) storeRows(rows [][]reg.VecVirtual, dst operand.Mem) {
	stride := floatStride("dstStride")
	for _, row := range rows {
		t.store(row, dst)
		asm.ADDQ(stride, dst.Base)
	}
}

func (t target) multiply() {
	t.function("multiply", "func(dst []float32, dstStride int, rows []uint8, rowScales []float32, "+layerParameters+")", func() {
		dst, next, rowScales, stride := pointer("dst"), pointer("rows"), pointer("rowScales"), integer("inputs")
		prefetch := t.prefetcher()
		eachTile(length("rowScales"), t.multiplyRows, func(rows int) {
			dots := t.dots(next, stride, rows, prefetch)
			t.dequantize(dots, func(row int) operand.Op { return rowScales.Offset(row * floatSize) })
			t.storeRows(dots, dst)
			asm.ADDQ(operand.U8(rows*floatSize), rowScales.Base)
		})
	})
}

// prefetcher returns code that fetches a piece of the next strip during this
// one, because a model outgrows the cache. NEON leaves that to the processor.
func (t target) prefetcher() func() {
	if t == neon {
		return nil
	}
	ahead, stripSize := pointer("weight"), integer("inputs")
	asm.IMUL3Q(operand.U8(t.strip), stripSize, stripSize)
	asm.ADDQ(stripSize, ahead.Base)
	return func() {
		asm.PREFETCHT1(ahead)
		asm.ADDQ(operand.U8(t.strip), ahead.Base)
	}
}

func (t target) maximum() {
	t.function("maximum", "func(dst []float32, rows []uint8, stride, count int, rowScale float32, "+layerParameters+")", func() {
		next, stride := pointer("rows"), integer("stride")
		best := make([]reg.VecVirtual, t.columns())
		for c := range best {
			best[c] = t.bits(1 << 31)
		}
		eachTile(integer("count"), t.maximumRows, func(rows int) {
			for _, row := range t.dots(next, stride, rows, nil) {
				for c, dot := range row {
					asm.VPMAXSD(dot, best[c], best[c])
				}
			}
		})
		t.dequantize([][]reg.VecVirtual{best}, func(int) operand.Op { return address(asm.Param("rowScale")) })
		t.store(best, pointer("dst"))
	})
}

func (t target) quantize() {
	t.function("quantize", "func(dst []uint8, row []float32) float32", func() {
		dst, row, n := pointer("dst"), pointer("row"), length("row")
		magnitude, peaks := t.bits(1<<31-1), make([]reg.VecVirtual, t.parts())
		for part := range peaks {
			peaks[part] = t.broadcast(global("leastPeak", 0))
		}
		t.eachVector(n, func(at func(operand.Mem) operand.Mem, part int) {
			v := t.vector()
			asm.VANDPS(at(row), magnitude, v)
			asm.VPMAXSD(v, peaks[part], peaks[part])
		})
		peak, limit := t.broadcast(t.reduce(peaks, asm.VPMAXSD)), t.broadcast(global("quantizedPeak", 0))
		factor, scale := t.vector(), asm.XMM()
		asm.VDIVPS(peak, limit, factor)
		asm.VDIVSS(limit.AsX(), peak.AsX(), scale)
		asm.VMOVSS(scale, address(asm.ReturnIndex(0)))

		rounder := t.broadcast(global("quantizedZero", 0))
		// Moves the low byte of each float to the front of its half register.
		lowBytes := t.bits(0x0c080400)
		t.eachVector(n, func(at func(operand.Mem) operand.Mem, _ int) {
			v := t.load(at(row))
			asm.VFMADD213PS(rounder, factor, v)
			if t != avx2 {
				asm.VPMOVDB(v, dst)
			} else {
				upper := asm.XMM()
				asm.VPSHUFB(lowBytes, v, v)
				asm.VEXTRACTI128(operand.U8(1), v, upper)
				asm.VPUNPCKLDQ(upper, v.AsX(), upper)
				asm.VMOVQ(upper, dst)
			}
			asm.ADDQ(operand.U8(t.size/floatSize), dst.Base)
		})
	})
}

func (t target) unpack() {
	t.function("unpack", "func(low, high []float32, packed []uint8, scale float32)", func() {
		halves, packed := []operand.Mem{pointer("low"), pointer("high")}, pointer("packed")
		scale, middle, mask := t.broadcast(address(asm.Param("scale"))), t.bits(math.Float32bits(7.5)), t.bits(15)
		t.eachVector(length("packed"), func(at func(operand.Mem) operand.Mem, _ int) {
			levels := t.vectors(2)
			asm.VPMOVZXBD(packed, levels[0])
			asm.VPSRLD(operand.U8(4), levels[0], levels[1])
			asm.VANDPS(mask, levels[0], levels[0])
			for i, v := range levels {
				asm.VCVTDQ2PS(v, v)
				asm.VSUBPS(middle, v, v)
				asm.VMULPS(scale, v, v)
				asm.VMOVUPS(v, at(halves[i]))
			}
			asm.ADDQ(operand.U8(t.size/floatSize), packed.Base)
		})
	})
}
