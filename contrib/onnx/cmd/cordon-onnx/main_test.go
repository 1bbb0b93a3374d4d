package main

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/cordon/cordon/contrib/onnx/internal/fixture"
)

func TestExitCodes(t *testing.T) {
	both := []string{"--model", fixture.Folder(t, "wordpiece"), "--model", fixture.Folder(t, "sentencepiece")}
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"dull": "Order 1042 shipped on 3 March.", "marked": "She ate a banana on the train.", "pdf": "%PDF-1.4\n%%EOF"} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	stdin, err := os.Open("marked")
	if err != nil {
		t.Fatal(err)
	}
	defer func(original *os.File) { os.Stdin = original }(os.Stdin)
	os.Stdin = stdin
	for _, c := range []struct {
		args, prints string
		code         int
	}{
		{"--json dull", `"verdict":"clean"`, exitClean},
		{"--json", `"detector":"classifier:`, exitFlagged},
		{"--combine agreement .", "marked", exitFlagged},
		{"dull pdf", "incomplete", exitIncomplete},
		{"marked missing", "missing", exitError},
		{"--label SPAM dull", "id2label", exitError},
		{"--library ./missing.so dull", "cannot load ONNX Runtime", exitError},
		{"--nonsense", "unknown flag", exitError},
	} {
		var out bytes.Buffer
		if code := run(append(strings.Fields(c.args), both...), &out, &out); code != c.code || !strings.Contains(out.String(), c.prints) {
			t.Errorf("%s: exit %d, output %s", c.args, code, &out)
		}
	}
}
