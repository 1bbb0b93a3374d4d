// Command gen writes the vector routines of package kernel. The portable
// routines there state what each must do, down to the order of additions.
package main

import "github.com/mmcloughlin/avo/build"

const (
	lanes     = 16
	headSize  = 32
	floatSize = 4
	// groupSize is the size in bytes of 16 floats, and of 16 by 4 weights.
	groupSize = lanes * floatSize
)

func main() {
	for _, t := range []target{avx2, avx512} {
		t.multiply()
		t.maximum()
		t.quantize()
		t.addNorm()
		t.gelu()
		t.product()
		t.softmax()
	}
	avx2.transpose()
	build.Generate()
}
