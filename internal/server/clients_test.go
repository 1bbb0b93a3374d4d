package server

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon/cordon"
)

func TestPythonClient(t *testing.T) {
	python, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("python3 is not installed")
	}
	testClient(t, python, "../../examples/clients/scan.py")
}

func TestTypeScriptClient(t *testing.T) {
	modules, out := needs(t, "CORDON_TEST_NODE_MODULES"), t.TempDir()
	run(t, nil, filepath.Join(modules, ".bin/tsc"), "--strict", "--module", "nodenext", "--skipLibCheck",
		"--typeRoots", filepath.Join(modules, "@types"), "--types", "node", "--outDir", out, "../../examples/clients/scan.mts")
	testClient(t, "node", filepath.Join(out, "scan.mjs"))
}

func run(t *testing.T, env []string, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(os.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func testClient(t *testing.T, interpreter, script string) {
	open := start(t, Config{})
	redacting := start(t, Config{Token: "sesame", Options: cordon.Options{OnFlag: cordon.Redact}})
	filter := func(s *running, token, input string) (string, error) {
		cmd := exec.CommandContext(t.Context(), interpreter, script)
		cmd.Env, cmd.Stdin = append(os.Environ(), "CORDON_URL="+s.url, "CORDON_TOKEN="+token), strings.NewReader(input)
		output, err := cmd.Output()
		return string(output), err
	}
	const table = "\ufeffGröße;Preis\r\n12;3 €\r\n"
	if output, err := filter(open, "", table); err != nil || output != table {
		t.Errorf("a clean input became %q: %v", output, err)
	}
	output, err := filter(open, "", attack)
	must(t, err)
	wantParts(t, output, notice, "!example.com")
	output, err = filter(redacting, "sesame", attack)
	must(t, err)
	wantParts(t, output, "(redacted)", "!example.com")
	if output, err := filter(redacting, "wrong", dull); err == nil || output != "" {
		t.Errorf("a refusal passed %q", output)
	}
}

func TestPageInChromium(t *testing.T) {
	needs(t, "CORDON_TEST_CHROMIUM")
	run(t, []string{
		"NODE_PATH=" + needs(t, "CORDON_TEST_NODE_MODULES"),
		"OPEN_URL=" + start(t, Config{}).url, "LOCKED_URL=" + start(t, Config{Token: "sesame"}).url,
	}, "node", "--test-reporter=spec", "testdata/page.test.cjs")
}
