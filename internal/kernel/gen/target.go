package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// target is an instruction set. Tile sizes keep every sum in a register.
type target struct {
	name                                   string
	size                                   int // of a register, in bytes
	strip                                  int // outputs in an integer tile
	multiplyRows, maximumRows, productRows int
}

var (
	avx2    = target{name: "AVX2", size: 32, strip: 16, multiplyRows: 4, maximumRows: 4, productRows: 6}
	avxVNNI = target{name: "AVXVNNI", size: 32, strip: 16, multiplyRows: 6, maximumRows: 4}
	avx512  = target{name: "AVX512", size: 64, strip: 64, multiplyRows: 6, maximumRows: 4, productRows: 9}
	neon    = target{name: "NEON", size: 16, strip: 16, multiplyRows: 4, maximumRows: 4, productRows: 4}
)

func (t target) function(name, signature string, body func()) {
	asm.Function(name + t.name)
	asm.Attributes(attr.NOSPLIT)
	asm.SignatureExpr(signature)
	asm.Pragma("noescape")
	body()
	if t != neon {
		asm.VZEROUPPER()
	}
	asm.RET()
}

func (t target) vector() reg.VecVirtual {
	return map[int]func() reg.VecVirtual{16: asm.XMM, 32: asm.YMM, 64: asm.ZMM}[t.size]()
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
		asm.VXORPS(v, v, v)
	}
	return vs
}

func (t target) load(m operand.Mem) reg.VecVirtual {
	v := t.vector()
	asm.VMOVUPS(m, v)
	return v
}

func (t target) broadcast(from operand.Op) reg.VecVirtual {
	v := t.vector()
	asm.VBROADCASTSS(from, v)
	return v
}

// bits fills a register with a 32-bit pattern.
func (t target) bits(pattern uint32) reg.VecVirtual {
	r, x := asm.GP32(), asm.XMM()
	asm.MOVL(operand.U32(pattern), r)
	asm.VMOVD(r, x)
	return t.broadcast(x)
}

// global is element i of a float32 variable of package kernel.
func global(name string, i int) operand.Mem {
	return operand.NewDataAddr(operand.Symbol{Name: "·" + name}, i*floatSize)
}

// reduce folds 16 lanes by halves with op and returns the result in lane 0.
func (t target) reduce(parts []reg.VecVirtual, op func(...operand.Op)) reg.VecVirtual {
	for ; len(parts) > 1; parts = parts[:len(parts)/2] {
		for i, upper := range parts[len(parts)/2:] {
			op(upper, parts[i], parts[i])
		}
	}
	v, x := parts[0], asm.XMM()
	if t.size == 64 {
		upper := asm.YMM()
		asm.VEXTRACTF64X4(operand.U8(1), v, upper)
		op(v.AsY(), upper, upper)
		v = upper
	}
	if t.size == 16 {
		x = v
	} else {
		asm.VEXTRACTF128(operand.U8(1), v, x)
		op(v.AsX(), x, x)
	}
	for _, bytes := range []operand.U8{8, 4} {
		upper := asm.XMM()
		asm.VPALIGNR(bytes, x, x, upper)
		op(upper, x, x)
	}
	return x
}

// address is where a float parameter or result lies.
func address(c gotypes.Component) operand.Mem {
	basic, err := c.Resolve()
	check(err)
	return basic.Addr
}

func pointer(name string) operand.Mem {
	return operand.Mem{Base: asm.Load(asm.Param(name).Base(), asm.GP64())}
}

func length(name string) reg.Register { return asm.Load(asm.Param(name).Len(), asm.GP64()) }

func integer(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }

// floatStride loads a parameter counted in floats as a count of bytes.
func floatStride(name string) reg.Register {
	r := integer(name)
	asm.SHLQ(operand.U8(2), r)
	return r
}

func clone(r reg.Register) reg.Register {
	c := asm.GP64()
	asm.MOVQ(r, c)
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
	asm.Label(loop)
	body()
	asm.SUBQ(operand.U32(step), n)
	asm.JG(operand.LabelRef(loop))
}

// eachVector runs body on every register's worth of n floats. at gives the
// address of the current floats in a slice, and part their place among 16.
func (t target) eachVector(n reg.Register, body func(at func(operand.Mem) operand.Mem, part int)) {
	offset := asm.GP64()
	asm.XORQ(offset, offset)
	countDown(clone(n), lanes, func() {
		for part := range t.parts() {
			body(func(m operand.Mem) operand.Mem { return m.Idx(offset, 1).Offset(part * t.size) }, part)
		}
		asm.ADDQ(operand.U8(groupSize), offset)
	})
}

// eachTile uses up count with tiles of the given height and one shorter tile.
func eachTile(count reg.Register, height int, tile func(rows int)) {
	for rows := height; rows > 0; rows-- {
		again, next := newLabel("tile"), newLabel("shorter")
		asm.Label(again)
		asm.CMPQ(count, operand.U8(rows))
		asm.JL(operand.LabelRef(next))
		tile(rows)
		asm.SUBQ(operand.U8(rows), count)
		asm.JMP(operand.LabelRef(again))
		asm.Label(next)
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
		asm.ADDQ(stride, next.Base)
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
		asm.ADDQ(bytes, p)
	}
}
