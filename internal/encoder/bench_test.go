//go:build linux || darwin

package encoder

import (
	"fmt"
	"math"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cordon/cordon/internal/kernel"
)

func cpuTime(b *testing.B) time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now); err != nil {
		b.Fatal(err)
	}
	return time.Duration(now.Nano())
}

// BenchmarkScore runs a model of the shipped shape. GODEBUG picks the kernels.
// The rate counts the two markers, and is that of the call that took the least
// CPU time, which other work on the core disturbs the least.
func BenchmarkScore(b *testing.B) {
	e := newReference(384, 8).load(b)
	for _, tokens := range []int{18, 42, maxRows} {
		b.Run(fmt.Sprintf("%s/%d", kernel.Name(), tokens), func(b *testing.B) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			ids, best := randomIDs(tokens-2), time.Duration(math.MaxInt64)
			for b.Loop() {
				start := cpuTime(b)
				e.Score(ids, 0, true, nil)
				best = min(best, cpuTime(b)-start)
			}
			b.ReportMetric(float64(tokens)/best.Seconds(), "tokens/s")
		})
	}
}
