package mcpproxy

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/cordon/cordon"
)

// BenchmarkCleanResult times a 2 KB result through the library, and through the relay without a transport.
func BenchmarkCleanResult(b *testing.B) {
	scanner := newScanner(b, cordon.Options{})
	text := strings.Repeat("The depot shipped 12 crates of pears on Monday. ", 43)
	b.Run("library", func(b *testing.B) {
		for b.Loop() {
			if scanned, _ := scanner.Scan(b.Context(), text); !scanned.Allowed {
				b.Fatal(scanned.Notice)
			}
		}
	})
	b.Run("relay", func(b *testing.B) {
		r := New(scanner, 0, slog.New(slog.DiscardHandler)).newRelay()
		request, response := frame{text: call(1)}, frame{text: result(1, text)}
		for b.Loop() {
			r.fromClient(request)
			if d := r.fromServer(b.Context(), response); d.frame != response.text {
				b.Fatal(d.frame)
			}
		}
	})
}
