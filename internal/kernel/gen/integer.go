package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const layerParameters = "inputs int, weight []int8, sum []int32, scale, bias []float32"

// columns is the number of registers across an integer tile.
func (t target) columns() int { return t.strip * floatSize / t.size }

// panelSize loads the size in bytes of the weights of 16 outputs.
func panelSize() reg.Register {
	size := integer("inputs")
	build.SHLQ(operand.U8(4), size)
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
	accumulate := t.accumulator()
	countDown(integer("inputs"), 4, func() {
		weights := make([]reg.VecVirtual, t.columns())
		for c := range weights {
			weights[c] = t.load(panels.row(c / t.parts()).Offset(c % t.parts() * t.size))
		}
		for row := range sums {
			four := t.vector()
			build.VPBROADCASTD(inputs.row(row), four)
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

// accumulator returns code that adds four products of bytes to each lane of sum.
func (t target) accumulator() func(weights, inputs, sum reg.VecVirtual) {
	if t.vnni {
		return func(weights, inputs, sum reg.VecVirtual) { build.VPDPBUSD(weights, inputs, sum) }
	}
	ones := t.bits(0x00010001)
	return func(weights, inputs, sum reg.VecVirtual) {
		pairs := t.vector()
		build.VPMADDUBSW(weights, inputs, pairs)
		build.VPMADDWD(ones, pairs, pairs)
		build.VPADDD(pairs, sum, sum)
	}
}

// dequantize turns dots into outputs in place. rowScale gives each row's scale.
func (t target) dequantize(dots [][]reg.VecVirtual, rowScale func(row int) operand.Op) {
	sum, scale, bias := pointer("sum"), pointer("scale"), pointer("bias")
	for c := range t.columns() {
		offset := t.load(sum.Offset(c * t.size))
		build.VPSLLD(operand.U8(7), offset, offset)
		scales, biases := t.load(scale.Offset(c*t.size)), t.load(bias.Offset(c*t.size))
		for row := range dots {
			v := dots[row][c]
			build.VPSUBD(offset, v, v)
			build.VCVTDQ2PS(v, v)
			build.VMULPS(t.broadcast(rowScale(row)), v, v)
			build.VFMADD213PS(biases, scales, v)
		}
	}
}

func (t target) store(row []reg.VecVirtual, dst operand.Mem) {
	for c, v := range row {
		build.VMOVUPS(v, dst.Offset(c*t.size))
	}
}

func (t target) storeRows(rows [][]reg.VecVirtual, dst operand.Mem) {
	stride := floatStride("dstStride")
	for _, row := range rows {
		t.store(row, dst)
		build.ADDQ(stride, dst.Base)
	}
}

func (t target) multiply() {
	t.function("multiply", "func(dst []float32, dstStride int, rows []uint8, rowScales []float32, "+layerParameters+")", func() {
		dst, next, rowScales, stride := pointer("dst"), pointer("rows"), pointer("rowScales"), integer("inputs")
		// A model outgrows the cache, so fetch the next strip during this one.
		ahead := pointer("weight")
		build.ADDQ(stripSize(t), ahead.Base)
		eachTile(length("rowScales"), t.multiplyRows, func(rows int) {
			dots := t.dots(next, stride, rows, func() {
				build.PREFETCHT1(ahead)
				build.ADDQ(operand.U8(t.strip), ahead.Base)
			})
			t.dequantize(dots, func(row int) operand.Op { return rowScales.Offset(row * floatSize) })
			t.storeRows(dots, dst)
			build.ADDQ(operand.U8(rows*floatSize), rowScales.Base)
		})
	})
}

func stripSize(t target) reg.Register {
	size := integer("inputs")
	build.IMUL3Q(operand.U8(t.strip), size, size)
	return size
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
					build.VPMAXSD(dot, best[c], best[c])
				}
			}
		})
		rowScale, err := build.Param("rowScale").Resolve()
		if err != nil {
			panic(err)
		}
		t.dequantize([][]reg.VecVirtual{best}, func(int) operand.Op { return rowScale.Addr })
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
			build.VANDPS(at(row), magnitude, v)
			build.VPMAXSD(v, peaks[part], peaks[part])
		})
		peak, limit := t.broadcast(t.reduce(peaks, build.VPMAXSD)), t.broadcast(global("quantizedPeak", 0))
		factor, scale := t.vector(), build.XMM()
		build.VDIVPS(peak, limit, factor)
		build.VDIVSS(limit.AsX(), peak.AsX(), scale)
		result, err := build.ReturnIndex(0).Resolve()
		if err != nil {
			panic(err)
		}
		build.VMOVSS(scale, result.Addr)

		rounder := t.broadcast(global("quantizedZero", 0))
		// Moves the low byte of each float to the front of its half register.
		lowBytes := t.bits(0x0c080400)
		t.eachVector(n, func(at func(operand.Mem) operand.Mem, _ int) {
			v := t.load(at(row))
			build.VFMADD213PS(rounder, factor, v)
			if t.vnni {
				build.VPMOVDB(v, dst)
			} else {
				upper := build.XMM()
				build.VPSHUFB(lowBytes, v, v)
				build.VEXTRACTI128(operand.U8(1), v, upper)
				build.VPUNPCKLDQ(upper, v.AsX(), upper)
				build.VMOVQ(upper, dst)
			}
			build.ADDQ(operand.U8(t.size/floatSize), dst.Base)
		})
	})
}
