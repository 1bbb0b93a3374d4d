package main

import (
	"fmt"
	"time"

	"github.com/cordon/cordon/internal/eval"
	"github.com/cordon/cordon/internal/eval/figure"
)

func timed(work func()) time.Duration {
	started := time.Now()
	work()
	return time.Since(started)
}

func median(times []time.Duration) time.Duration { return eval.Quantile(times, 0.5) }

func duration(d time.Duration) string {
	if d.Abs() < 999*time.Millisecond {
		return fmt.Sprintf("%.3g ms", 1000*d.Seconds())
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

func byteRate(size int, took time.Duration) string {
	return figure.Bytes(float64(size)/took.Seconds()) + "/s"
}

func ratio(a, b time.Duration) string { return fmt.Sprintf("%.3g", a.Seconds()/b.Seconds()) }

func mebibytes(size int) string {
	if size == 0 {
		return "not measured"
	}
	return fmt.Sprintf("%d MiB", size>>20)
}
