package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// allowedCores is those that the process started with.
var allowedCores = sync.OnceValues(func() (set unix.CPUSet, err error) {
	err = unix.SchedGetaffinity(0, &set)
	return set, err
})

// pin keeps this process, and those that it starts, to n cores.
func pin(n int) error {
	allowed, err := allowedCores()
	if err != nil {
		return err
	}
	var chosen unix.CPUSet
	for core := 0; chosen.Count() < min(n, allowed.Count()); core++ {
		if allowed.IsSet(core) {
			chosen.Set(core)
		}
	}
	runtime.GOMAXPROCS(n)
	threads, err := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		if err := unix.SchedSetaffinity(id, &chosen); err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
	return err
}

// peakMemory returns a running process's largest resident size in bytes, or 0 if it
// is not known. The figure from wait would include what its parent held at the fork.
func peakMemory(pid int) int {
	kibibytes, _ := strconv.Atoi(procField(fmt.Sprintf("/proc/%d/status", pid), `VmHWM:\s*(\d+)`))
	return kibibytes << 10
}

func processor() string {
	return procField("/proc/cpuinfo", `model name\s*: (.*)`) + " (" + runtime.GOARCH + ")"
}

func procField(path, pattern string) string {
	content, _ := os.ReadFile(path)
	if match := regexp.MustCompile(pattern).FindSubmatch(content); match != nil {
		return string(match[1])
	}
	return ""
}
