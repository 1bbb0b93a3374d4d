//go:build !amd64 && !arm64

package kernel

// supported lists the versions that this processor runs, fastest first.
func supported() []routines { return []routines{portable} }
