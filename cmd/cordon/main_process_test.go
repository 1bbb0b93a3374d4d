//go:build unix

package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// startCordon runs the command between two pipes. The deadline only ends a test that hangs.
func startCordon(t *testing.T, args ...string) (*exec.Cmd, io.WriteCloser, io.ReadCloser) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(func() {
		if ctx.Err() == context.DeadlineExceeded { //nolint:errorlint // a context's error is never wrapped
			t.Error("the command did not end")
		}
		cancel()
	})
	cmd := exec.CommandContext(ctx, "cordon", args...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd, in, out
}

func writeForever(w io.Writer, text string) {
	for block := []byte(strings.Repeat(text, 1000)); ; {
		if _, err := w.Write(block); err != nil {
			return
		}
	}
}

func wantStatus(t *testing.T, cmd *exec.Cmd, want exitCode) {
	t.Helper()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != int(want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func TestBatchAnswersBeforeTheNextLineAndStopsOnInterrupt(t *testing.T) {
	cmd, in, out := startCordon(t, "scan", "--batch")
	answers := bufio.NewScanner(out)
	for _, id := range []string{"a", "b"} {
		if _, err := io.WriteString(in, `{"id":"`+id+`","text":"12"}`+"\n"); err != nil {
			t.Fatal(err)
		}
		if !answers.Scan() || !strings.HasPrefix(answers.Text(), `{"id":"`+id+`","verdict":"clean"`) {
			t.Fatalf("answer to %s: %q", id, answers.Text())
		}
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	wantStatus(t, cmd, exitIncomplete)
}

func TestClosedOutputEndsAnEndlessBatch(t *testing.T) {
	cmd, in, out := startCordon(t, "scan", "--batch")
	go writeForever(in, `{"text":"12"}`+"\n")
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	if err := out.Close(); err != nil {
		t.Fatal(err)
	}
	if cmd.Wait() == nil {
		t.Error("exit status 0, though results were lost")
	}
}

func TestEndlessAndStalledInputAreIncomplete(t *testing.T) {
	for _, command := range []string{"scan", "clean"} {
		cmd, in, _ := startCordon(t, command, "--max-bytes", "1MiB")
		go writeForever(in, "y\n")
		wantStatus(t, cmd, exitIncomplete)

		cmd, _, _ = startCordon(t, command, "--timeout", "20ms")
		wantStatus(t, cmd, exitIncomplete)
	}
}
