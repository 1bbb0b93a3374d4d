package kernel

import "golang.org/x/sys/cpu"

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
	switch {
	case !x86.HasAVX2 || !x86.HasFMA:
		return []routines{portable}
	case x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL && x86.HasAVX512VNNI:
		return []routines{avx512, avx2, portable}
	default:
		return []routines{avx2, portable}
	}
}
