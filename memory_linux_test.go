package cordon_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/cordon/cordon"
)

// BenchmarkPeakMemory reports the process's resident peak for 32 MB of each shape, the input included.
func BenchmarkPeakMemory(b *testing.B) {
	const (
		prose = "Some words of an article about rivers and lakes. "
		row   = `{"id":1007919,"url":"https://api.example.com/repos/acme/widgets/issues/1","title":"Crash when the cache is cold",` +
			`"user":{"login":"user1","site_admin":false},"labels":["bug","p2"],"state":"open","body":"It fails on start.\nSteps: clear the cache."},`
		block = `<div class="row"><p>Some words of an article, with <a href="/a/page">a link</a> among them.</p></div>`
	)
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	for _, c := range []struct {
		name, start, unit string
		options           cordon.Options
	}{
		{name: "prose", unit: prose},
		{name: "api", start: "[", unit: row},
		{name: "page", start: "<html>", unit: block},
		{name: "control-bytes", unit: "a\x00"},
		{name: "tiny-objects", start: "[", unit: `{"a":1},`},
		{name: "tiny-escaped-strings", start: "[", unit: `"a\n",`},
		{name: "deep-json", unit: `{"a":`},
		{name: "deep-html", unit: "<b>a"},
		{name: "headers", start: "From: a\nTo: b\n", unit: "A: b\n"},
		{name: "base64", unit: encode(prose[1:])},
		{name: "tiny-base64-runs", unit: encode("say it now please") + ", "},
		{"api-exempt-path", "[", row, cordon.Options{Exempt: cordon.Exemptions{Paths: []string{"$[*].title"}}}},
		{"page-strip-hidden", "<html>", block, cordon.Options{StripHidden: true}},
	} {
		b.Run(c.name, func(b *testing.B) {
			s, input := scannerWith(b, c.options), c.start+strings.Repeat(c.unit, 32e6/len(c.unit))
			debug.FreeOSMemory()
			const resetPeak = "5"
			if err := os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0); err != nil {
				b.Skip(err)
			}
			for b.Loop() {
				resultOf(b, s, input)
			}
			status, _ := os.ReadFile("/proc/self/status")
			_, peak, _ := strings.Cut(string(status), "VmHWM:")
			var kib float64
			if _, err := fmt.Sscan(peak, &kib); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(kib/1024, "peak-MiB")
		})
	}
}
