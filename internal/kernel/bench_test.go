package kernel

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cordon/cordon/internal/weights/weightstest"
)

func benchmarkLayer(b *testing.B, inputs, outputs, count int, call func(l *Linear, dst []float32, rows []uint8)) {
	r := rand.New(rand.NewPCG(1, 5))
	l := load(b, weightstest.RandomLinear(r, inputs, outputs, 0.01))
	dst, rows := make([]float32, count*outputs), randomBytes(r, count*inputs)
	for _, version := range supported() {
		b.Run(fmt.Sprintf("%s/%dx%d", version.name, inputs, outputs), func(b *testing.B) {
			use(b, version)
			for b.Loop() {
				call(l, dst, rows)
			}
			rate := float64(b.N*count) / b.Elapsed().Seconds()
			b.ReportMetric(rate, "rows/s")
			b.ReportMetric(rate*float64(inputs*outputs)/1e9, "GMAC/s")
		})
	}
}

func BenchmarkApply(b *testing.B) {
	scales := weightstest.Floats(rand.New(rand.NewPCG(1, 6)), 64, 1, 0.1)
	for _, size := range [][2]int{{384, 1536}, {1536, 384}} {
		benchmarkLayer(b, size[0], size[1], len(scales), func(l *Linear, dst []float32, rows []uint8) { l.Apply(dst, rows, scales) })
	}
}

func BenchmarkBlockMax(b *testing.B) {
	const count = 4096
	for _, outputs := range []int{64, 128} {
		benchmarkLayer(b, 160, outputs, count, func(l *Linear, dst []float32, rows []uint8) { l.BlockMax(dst, rows, 32, count, 0.1) })
	}
}
