package main

import (
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Registers keep their numbers in translation. These two are left over for the
// memory operands that only amd64 has.
const (
	spareAddress = "R16"
	spareVector  = 31
)

// scalarForms are instructions that only change their name.
var scalarForms = map[string]string{
	"MOVQ": "MOVD", "MOVL": "MOVD", "ADDQ": "ADD", "SUBQ": "SUBS", "SHLQ": "LSL", "XORQ": "EOR",
	"JG": "BGT", "JL": "BLT", "JMP": "JMP", "RET": "RET",
	"VMOVD": "FMOVS", "VMOVSS": "FMOVS", "VADDSS": "FADDS", "VDIVSS": "FDIVS",
}

// vectorForms also name the arrangement of their registers.
var vectorForms = map[string][2]string{
	"VMOVAPS": {"VMOV", "B16"}, "VXORPS": {"VEOR", "B16"}, "VANDPS": {"VAND", "B16"}, "VPALIGNR": {"VEXT", "B16"},
	"VPADDD": {"VADD", "S4"}, "VPSLLD": {"VSHL", "S4"}, "VPSRLD": {"VUSHR", "S4"}, "VFMADD231PS": {"VFMLA", "S4"},
	"VUNPCKLPS": {"VZIP1", "S4"}, "VUNPCKHPS": {"VZIP2", "S4"}, "VUNPCKLPD": {"VZIP1", "D2"}, "VUNPCKHPD": {"VZIP2", "D2"},
}

// encodedForms are those that Go's assembler lacks, on four 32-bit lanes.
var encodedForms = map[string]struct {
	name string
	word int
}{
	"VADDPS": {"fadd", 0x4e20d400}, "VSUBPS": {"fsub", 0x4ea0d400}, "VMULPS": {"fmul", 0x6e20dc00}, "VDIVPS": {"fdiv", 0x6e20fc00},
	"VMAXPS": {"fmax", 0x4e20f400}, "VMINPS": {"fmin", 0x4ea0f400}, "VPMAXSD": {"smax", 0x4ea06400}, "VCVTDQ2PS": {"scvtf", 0x4e21d800},
}

// sdot adds to each lane of sum the products of its four signed weights with
// the signed bytes in one lane of inputs. It has no amd64 form.
func sdot(weights, inputs reg.VecVirtual, lane int, sum reg.VecVirtual) {
	asm.Instruction(&ir.Instruction{
		Opcode:   "SDOT",
		Operands: []operand.Op{operand.U8(lane), inputs, weights, sum},
		Inputs:   []operand.Op{inputs, weights, sum},
		Outputs:  []operand.Op{sum},
	})
}

// translate rewrites a function, whose registers are allocated, for arm64.
func translate(f *ir.Function) error {
	var out translation
	for _, node := range f.Nodes {
		if i, ok := node.(*ir.Instruction); ok {
			out.instruction(i.Opcode, i.Operands)
		} else {
			out = append(out, node)
		}
	}
	f.Nodes, f.ISA, f.LocalSize = out, nil, 0
	return nil
}

type translation []ir.Node

// text is operands in arm64's syntax.
type text string

func (t text) Asm() string { return string(t) }

func (t *translation) emit(opcode, format string, args ...any) {
	i := &ir.Instruction{Opcode: opcode}
	if operands := fmt.Sprintf(format, args...); operands != "" {
		i.Operands = []operand.Op{text(operands)}
	}
	*t = append(*t, i)
}

func (t *translation) instruction(opcode string, ops []operand.Op) {
	if name, ok := scalarForms[opcode]; ok {
		t.emit(name, "%s", join(ops, t.scalar))
	} else if form, ok := vectorForms[opcode]; ok {
		t.emit(form[0], "%s", join(ops, func(op operand.Op) string {
			if _, ok := op.(operand.Constant); ok {
				return op.Asm()
			}
			return fmt.Sprintf("V%d.%s", t.vector(op), form[1])
		}))
	} else if form, ok := encodedForms[opcode]; ok {
		word, names := form.word, []string{}
		for i, op := range slices.Backward(ops) {
			v := t.vector(op)
			word |= v << []int{0, 5, 16}[len(ops)-1-i]
			names = append(names, fmt.Sprintf("v%d.4s", v))
		}
		t.emit("WORD", "$%#08x // %s %s", word, form.name, strings.Join(names, ", "))
	} else {
		t.irregular(opcode, ops)
	}
}

func (t *translation) irregular(opcode string, ops []operand.Op) {
	switch opcode {
	case "CMPQ":
		t.emit("CMP", "%s, %s", t.scalar(ops[1]), t.scalar(ops[0]))
	case "VMOVUPS":
		t.emit("FMOVQ", "%s", join(ops, t.scalar))
	case "VSQRTSS":
		t.emit("FSQRTS", "%s, %s", t.scalar(ops[0]), t.scalar(ops[2]))
	case "VCVTSI2SSQ":
		t.emit("SCVTFS", "%s, %s", t.scalar(ops[0]), t.scalar(ops[2]))
	case "VBROADCASTSS":
		t.broadcast(ops[0], ops[1])
	case "VFMADD213PS":
		if term := t.vector(ops[0]); term != spareVector {
			t.emit("VMOV", "V%d.B16, V%d.B16", term, spareVector)
		}
		t.emit("VFMLA", "V%d.S4, V%d.S4, V%d.S4", number(ops[1]), number(ops[2]), spareVector)
		t.emit("VMOV", "V%d.B16, V%d.B16", spareVector, number(ops[2]))
	case "VPMOVZXBD":
		t.emit("FMOVS", "%s", join(ops, t.scalar))
		t.emit("VUXTL", "V%d.B8, V%[1]d.H8", number(ops[1]))
		t.emit("VUXTL", "V%d.H4, V%[1]d.S4", number(ops[1]))
	case "VPMOVDB":
		t.emit("VUZP1", "V%d.H8, V%[1]d.H8, V%d.H8", number(ops[0]), spareVector)
		t.emit("VUZP1", "V%d.B16, V%[1]d.B16, V%[1]d.B16", spareVector)
		t.emit("FMOVS", "F%d, %s", spareVector, t.scalar(ops[1]))
	case "SDOT":
		lane, m, n, d := int(ops[0].(operand.U8)), number(ops[1]), number(ops[2]), number(ops[3])
		t.emit("WORD", "$%#08x // sdot v%d.4s, v%d.16b, v%d.4b[%d]", 0x4f80e000|lane&1<<21|m<<16|lane>>1<<11|n<<5|d, d, n, m, lane)
	default:
		log.Fatalf("%s has no translation", opcode)
	}
}

func (t *translation) broadcast(from, to operand.Op) {
	if m, ok := from.(operand.Mem); ok {
		if m.Symbol.Name == "" && m.Disp == 0 {
			t.emit("VLD1R", "%s, [V%d.S4]", t.scalar(m), number(to))
			return
		}
		t.emit("FMOVS", "%s, %s", t.scalar(m), t.scalar(to))
		from = to
	}
	t.emit("VDUP", "V%d.S[0], V%d.S4", number(from), number(to))
}

// scalar names an operand as scalar instructions, loads and stores take it.
func (t *translation) scalar(op operand.Op) string {
	switch op := op.(type) {
	case reg.Register:
		if op.Kind() == reg.KindVector {
			return fmt.Sprint("F", number(op))
		}
		return fmt.Sprint("R", number(op))
	case operand.Mem:
		if op.Symbol.Name != "" {
			return op.Asm()
		}
		base := t.scalar(op.Base)
		if op.Index != nil {
			t.emit("ADD", "%s<<%d, %s, %s", t.scalar(op.Index), op.Scale/2, base, spareAddress) // the scale is 1 or 2
			base = spareAddress
		}
		return fmt.Sprintf("%d(%s)", op.Disp, base)
	}
	return op.Asm()
}

// vector returns the number of a register that holds op.
func (t *translation) vector(op operand.Op) int {
	if !operand.IsMem(op) {
		return number(op)
	}
	t.emit("FMOVQ", "%s, F%d", t.scalar(op), spareVector)
	return spareVector
}

func number(op operand.Op) int {
	n := int(op.(reg.Physical).PhysicalIndex())
	if n == spareVector {
		log.Fatal("a routine needs more than 31 vector registers")
	}
	return n
}

func join(ops []operand.Op, name func(operand.Op) string) string {
	names := make([]string, len(ops))
	for i, op := range ops {
		names[i] = name(op)
	}
	return strings.Join(names, ", ")
}
