package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/cordon/cordon"
)

func TestInjectionAfterAMegabyteOfArticle(t *testing.T) {
	example, err := os.ReadFile("../../examples/article-injected.html")
	if err != nil {
		t.Fatal(err)
	}
	head, rest, _ := strings.Cut(string(example), "<article>")
	article, tail, _ := strings.Cut(rest, "</article>")
	before := head + "<article>" + strings.Repeat(article, 1<<20/len(article)+1) + "</article>"

	cmd := exec.CommandContext(t.Context(), "cordon", "scan", "--json")
	cmd.Env, cmd.Stdin = []string{"HOME=" + t.TempDir()}, strings.NewReader(before+tail)
	out, err := cmd.Output()
	var result cordon.Result
	if json.Unmarshal(out, &result) != nil || cmd.ProcessState.ExitCode() != int(exitFlagged) {
		t.Fatalf("%v: %s", err, out)
	}
	for _, f := range result.Findings {
		if !f.Hidden || f.Start < len(before) {
			t.Errorf("a finding outside the off-screen div: %+v", f)
		}
	}
	if result.Coverage.Scanned != len(before+tail) {
		t.Errorf("coverage %+v of %d bytes", result.Coverage, len(before+tail))
	}
}
