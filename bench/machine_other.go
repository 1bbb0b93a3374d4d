//go:build !linux

package main

import (
	"os"
	"runtime"
	"strconv"
)

// pin cannot choose cores here, so it only limits threads.
func pin(n int) error {
	runtime.GOMAXPROCS(n)
	return os.Setenv("GOMAXPROCS", strconv.Itoa(n))
}

// peakMemory is known only on Linux.
func peakMemory(int) int { return 0 }

func processor() string { return runtime.GOOS + "/" + runtime.GOARCH + ", not pinned" }
