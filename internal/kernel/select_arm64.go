package kernel

import "golang.org/x/sys/cpu"

var neon = routines{
	name: "neon", strip: lanes,
	multiply: multiplyNEON, maximum: maximumNEON, quantize: quantizeNEON, unpack: unpackNEON,
	addNorm: addNormNEON, gelu: geluNEON, transpose: transposeNEON, product: productNEON, softmax: softmaxNEON,
	dot: dotNEON, raise: raiseNEON,
}

// supported lists the versions that this processor runs, fastest first.
func supported() []routines {
	if cpu.ARM64.HasASIMDDP { // the dot-product instructions
		return []routines{neon, portable}
	}
	return []routines{portable}
}
