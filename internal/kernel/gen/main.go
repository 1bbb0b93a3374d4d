// Command gen writes the vector routines of package kernel. The portable
// routines there state what each must do, down to the order of additions.
//
// Each routine is written once, in amd64 instructions for any width of
// register. The NEON version is the 128-bit one, translated.
package main

import (
	"log"
	"os"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

const (
	lanes     = 16
	headSize  = 32
	floatSize = 4
	// groupSize is the size in bytes of 16 floats, and of 16 by 4 weights.
	groupSize = lanes * floatSize
)

// asm collects the instructions of the file being generated.
var asm *build.Context

func main() {
	generate("../vector_amd64", pass.InstructionPass(encodeAVXVNNI), func() {
		avx2.routines()
		avx2.transpose()
		avxVNNI.multiply()
		avxVNNI.maximum()
		avx512.routines()
	})
	generate("../vector_arm64", pass.FunctionPass(translate), func() {
		neon.routines()
		neon.transpose()
	})
}

func (t target) routines() {
	t.multiply()
	t.maximum()
	t.quantize()
	t.unpack()
	t.addNorm()
	t.gelu()
	t.product()
	t.softmax()
	t.dot()
	t.raise()
}

// generate writes routines to path.s, and their declarations to path.go. It
// runs rewrite once registers are allocated.
func generate(path string, rewrite pass.Interface, routines func()) {
	asm, labels = build.NewContext(), 0
	routines()
	file, err := asm.Result()
	check(err)
	check(pass.Concat(pass.Compile, rewrite).Execute(file))
	for extension, newPrinter := range map[string]printer.Builder{".s": printer.NewGoAsm, ".go": printer.NewStubs} {
		text, err := newPrinter(printer.Config{Name: "internal/kernel/gen", Pkg: "kernel"}).Print(file)
		check(err)
		check(os.WriteFile(path+extension, text, 0o644))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
