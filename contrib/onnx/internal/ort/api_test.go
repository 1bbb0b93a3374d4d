package ort

import (
	"os"
	"testing"

	"github.com/ebitengine/purego"
)

// Without cgo, Go's environment need not be the C library's, which is the one that ONNX Runtime reads.
func TestTelemetryIsOffBeforeTheLibraryLoads(t *testing.T) {
	t.Setenv("ORT_DISABLE_TELEMETRY", "0")
	if _, err := load(os.DevNull); err == nil {
		t.Fatal("an empty file loaded")
	}
	var getenv func(string) string
	purego.RegisterLibFunc(&getenv, purego.RTLD_DEFAULT, "getenv")
	if got := getenv("ORT_DISABLE_TELEMETRY"); got != "1" {
		t.Errorf("got %q", got)
	}
}
