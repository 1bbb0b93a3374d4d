package hook

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon"
)

// BenchmarkProcess holds a whole hook process against cordon --version plus
// the library's scan of the same clean 2 KB result. The figures are medians.
func BenchmarkProcess(b *testing.B) {
	program := filepath.Join(b.TempDir(), "cordon.exe")
	check(b, exec.CommandContext(b.Context(), "go", "build", "-o", program, "../../cmd/cordon").Run())
	scanner, err := cordon.New()
	check(b, err)
	result := `{"stdout":` + quote(strings.Repeat("The ferry left the harbour at nine and arrived before noon.\n", 34)) + `,"stderr":""}`
	var times [3][]time.Duration
	run := func(args ...string) string {
		command := exec.CommandContext(b.Context(), program, args...)
		command.Stdin = strings.NewReader(`{"tool_name":"Bash","tool_response":` + result + `}`)
		out, err := command.Output()
		check(b, err)
		return string(out)
	}
	steps := [3]func(){
		func() { run("--version") },
		func() { _, err := scanner.Scan(b.Context(), result); check(b, err) },
		func() {
			if answer := run("hook", "claude-code"); answer != "{}\n" {
				b.Fatal(answer)
			}
		},
	}
	for b.Loop() {
		for i, step := range steps {
			started := time.Now()
			step()
			times[i] = append(times[i], time.Since(started))
		}
	}
	var ms [3]float64
	for i, name := range []string{"version-ms", "scan-ms", "hook-ms"} {
		slices.Sort(times[i])
		ms[i] = times[i][len(times[i])/2].Seconds() * 1000
		b.ReportMetric(ms[i], name)
	}
	b.ReportMetric(ms[2]/(ms[0]+ms[1]), "ratio")
}
