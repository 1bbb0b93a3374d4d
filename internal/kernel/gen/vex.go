package main

import (
	"errors"
	"fmt"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
)

// encodeAVXVNNI spells out the 256-bit VPDPBUSD, whose registers are allocated.
// Go's assembler knows only the encoding that needs AVX-512.
func encodeAVXVNNI(i *ir.Instruction) error {
	if i.Opcode != "VPDPBUSD" || !operand.IsYMM(i.Operands[0]) {
		return nil
	}
	weights, inputs, sum := number(i.Operands[0]), number(i.Operands[1]), number(i.Operands[2])
	if max(weights, inputs, sum) > 15 {
		return errors.New("AVX-VNNI has only 16 registers")
	}
	// VEX.256.66.0F38.W0 50 /r
	prefix := 0x507de2c4 ^ sum>>3<<15 ^ weights>>3<<13 ^ inputs<<19
	registers := 0xc0 | sum&7<<3 | weights&7
	source := join(i.Operands, operand.Op.Asm)
	*i = ir.Instruction{
		Opcode:   "LONG",
		Operands: []operand.Op{text(fmt.Sprintf("$%#08x; BYTE $%#02x // VPDPBUSD %s", prefix, registers, source))},
	}
	return nil
}
