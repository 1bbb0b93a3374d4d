package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// target is an amd64 instruction set. Tile sizes are the largest that keep
// every sum in a register.
type target struct {
	name                                   string
	vector                                 func() reg.VecVirtual
	size                                   int // of a register, in bytes
	strip                                  int // outputs in an integer tile
	multiplyRows, maximumRows, productRows int
	vnni                                   bool
}

var (
	avx2   = target{name: "AVX2", vector: build.YMM, size: 32, strip: 16, multiplyRows: 4, maximumRows: 4, productRows: 6}
	avx512 = target{name: "AVX512", vector: build.ZMM, size: 64, strip: 64, multiplyRows: 6, maximumRows: 4, productRows: 9, vnni: true}
)

func (t target) function(name, signature string, body func()) {
	build.TEXT(name+t.name, build.NOSPLIT, signature)
	build.Pragma("noescape")
	body()
	build.VZEROUPPER()
	build.RET()
}

func (t target) vectors(n int) []reg.VecVirtual {
	vs := make([]reg.VecVirtual, n)
	for i := range vs {
		vs[i] = t.vector()
	}
	return vs
}

// parts is the number of registers that hold 16 floats.
func (t target) parts() int { return groupSize / t.size }

func (t target) zeros(n int) []reg.VecVirtual {
	vs := t.vectors(n)
	for _, v := range vs {
		build.VXORPS(v, v, v)
	}
	return vs
}

func (t target) load(m operand.Mem) reg.VecVirtual {
	v := t.vector()
	build.VMOVUPS(m, v)
	return v
}

func (t target) broadcast(from operand.Op) reg.VecVirtual {
	v := t.vector()
	build.VBROADCASTSS(from, v)
	return v
}

// bits fills a register with a 32-bit pattern.
func (t target) bits(pattern uint32) reg.VecVirtual {
	r, x := build.GP32(), build.XMM()
	build.MOVL(operand.U32(pattern), r)
	build.VMOVD(r, x)
	return t.broadcast(x)
}

// global is element i of a float32 variable of package kernel.
func global(name string, i int) operand.Mem {
	return operand.NewDataAddr(operand.Symbol{Name: "·" + name}, i*floatSize)
}

// reduce folds 16 lanes by halves with op and returns the result in lane 0.
func (t target) reduce(parts []reg.VecVirtual, op func(...operand.Op)) reg.VecVirtual {
	y, x := build.YMM(), build.XMM()
	if len(parts) == 1 {
		build.VEXTRACTF64X4(operand.U8(1), parts[0], y)
	} else {
		y = parts[1]
	}
	op(parts[0].AsY(), y, y)
	build.VEXTRACTF128(operand.U8(1), y, x)
	op(y.AsX(), x, x)
	for _, shuffle := range []operand.U8{0b1110, 0b01} {
		upper := build.XMM()
		build.VPERMILPS(shuffle, x, upper)
		op(upper, x, x)
	}
	return x
}

func pointer(name string) operand.Mem {
	return operand.Mem{Base: build.Load(build.Param(name).Base(), build.GP64())}
}

func length(name string) reg.Register { return build.Load(build.Param(name).Len(), build.GP64()) }

func integer(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// floatStride loads a parameter counted in floats as a count of bytes.
func floatStride(name string) reg.Register {
	r := integer(name)
	build.SHLQ(operand.U8(2), r)
	return r
}

func clone(r reg.Register) reg.Register {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}

var labels int

func newLabel(kind string) string {
	labels++
	return fmt.Sprintf("%s%d", kind, labels)
}

// countDown runs body, and again for as long as taking step from n leaves more than zero.
func countDown(n reg.Register, step int, body func()) {
	loop := newLabel("loop")
	build.Label(loop)
	body()
	build.SUBQ(operand.U32(step), n)
	build.JG(operand.LabelRef(loop))
}

// eachVector runs body on every register's worth of n floats. at gives the
// address of the current floats in a slice, and part their place among 16.
func (t target) eachVector(n reg.Register, body func(at func(operand.Mem) operand.Mem, part int)) {
	offset := build.GP64()
	build.XORQ(offset, offset)
	countDown(clone(n), lanes, func() {
		for part := range t.parts() {
			body(func(m operand.Mem) operand.Mem { return m.Idx(offset, 1).Offset(part * t.size) }, part)
		}
		build.ADDQ(operand.U8(groupSize), offset)
	})
}

// eachTile uses up count with tiles of the given height and one shorter tile.
func eachTile(count reg.Register, height int, tile func(rows int)) {
	for rows := height; rows > 0; rows-- {
		again, next := newLabel("tile"), newLabel("shorter")
		build.Label(again)
		build.CMPQ(count, operand.U8(rows))
		build.JL(operand.LabelRef(next))
		tile(rows)
		build.SUBQ(operand.U8(rows), count)
		build.JMP(operand.LabelRef(again))
		build.Label(next)
	}
}

// rowCursor addresses a tile's rows with one pointer for every three.
type rowCursor struct {
	pointers []reg.Register
	stride   reg.Register
}

// takeRows points at the rows from next on, and moves next past them.
func takeRows(next operand.Mem, stride reg.Register, rows int) rowCursor {
	c := rowCursor{stride: stride}
	for row := range rows {
		if row%3 == 0 {
			c.pointers = append(c.pointers, clone(next.Base))
		}
		build.ADDQ(stride, next.Base)
	}
	return c
}

func (c rowCursor) row(i int) operand.Mem {
	m := operand.Mem{Base: c.pointers[i/3]}
	if i%3 == 0 {
		return m
	}
	return m.Idx(c.stride, uint8(i%3))
}

func (c rowCursor) advance(bytes operand.Op) {
	for _, p := range c.pointers {
		build.ADDQ(bytes, p)
	}
}
