package kernel

import (
	"slices"

	"golang.org/x/sys/cpu"
)

var (
	avx2 = routines{
		name: "avx2", strip: lanes,
		multiply: multiplyAVX2, maximum: maximumAVX2, quantize: quantizeAVX2, unpack: unpackAVX2,
		addNorm: addNormAVX2, gelu: geluAVX2, transpose: transposeAVX2, product: productAVX2, softmax: softmaxAVX2,
		dot: dotAVX2, raise: raiseAVX2,
	}
	avx512 = routines{
		name: "avx512vnni", strip: widestStrip,
		multiply: multiplyAVX512, maximum: maximumAVX512, quantize: quantizeAVX512, unpack: unpackAVX512,
		addNorm: addNormAVX512, gelu: geluAVX512, transpose: transposeAVX2, product: productAVX512, softmax: softmaxAVX512,
		dot: dotAVX512, raise: raiseAVX512,
	}
)

// supported lists the versions that this processor runs, fastest first.
func supported() []routines {
	x86 := &cpu.X86
	versions := []routines{portable}
	if !x86.HasAVX2 || !x86.HasFMA {
		return versions
	}
	versions = slices.Insert(versions, 0, avx2)
	if x86.HasAVXVNNI {
		avxVNNI := avx2
		avxVNNI.name, avxVNNI.multiply, avxVNNI.maximum = "avxvnni", multiplyAVXVNNI, maximumAVXVNNI
		versions = slices.Insert(versions, 0, avxVNNI)
	}
	if x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL && x86.HasAVX512VNNI {
		versions = slices.Insert(versions, 0, avx512)
	}
	return versions
}
