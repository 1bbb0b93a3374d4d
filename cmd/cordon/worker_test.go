//go:build unix

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/cordon/cordon/internal/worker/natstest"
)

// A testQueue runs commands in one folder, against a server that needs a token.
type testQueue struct {
	*natstest.Server
	t   *testing.T
	dir string
}

const (
	natsToken = "open-sesame"
	queueRule = "--rule=canary=CANARY"
)

func startQueue(t *testing.T) testQueue {
	return testQueue{natstest.Start(t, func(o *server.Options) { o.Authorization = natsToken }), t, t.TempDir()}
}

// command's deadline only ends a test that hangs.
func (q testQueue) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(q.t.Context(), 9*time.Minute)
	q.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = q.dir, q.t.Output()
	cmd.Env = []string{"HOME=" + q.t.TempDir(), "PATH=" + os.Getenv("PATH"), "CORDON_NATS_URL=" + q.URL, "CORDON_NATS_TOKEN=" + natsToken}
	return cmd
}

func (q testQueue) startWorker(args ...string) *exec.Cmd {
	cmd, log := q.command("cordon", append([]string{"worker", queueRule}, args...)...), new(bytes.Buffer)
	cmd.Stderr = log
	check(q.t, cmd.Start())
	q.t.Cleanup(func() {
		_ = cmd.Wait()
		if q.t.Log(log); strings.Contains(log.String(), natsToken) || strings.Contains(log.String(), "CANARY") {
			q.t.Error("the log holds a token or scanned text")
		}
	})
	return cmd
}

func (q testQueue) write(name, text string) {
	path := filepath.Join(q.dir, name)
	check(q.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(q.t, os.WriteFile(path, []byte(text), 0o600))
}

func (q testQueue) run(args ...string) (output string, status exitCode) {
	cmd := q.command("cordon", args...)
	printed, _ := cmd.Output()
	return string(printed), exitCode(cmd.ProcessState.ExitCode())
}

func TestSubmitPrintsAndExitsAsScanDoes(t *testing.T) {
	q := startQueue(t)
	q.startWorker("--lease=5s")
	q.write("corpus/a.csv", "1182,17\n")
	q.write("corpus/b.txt", "caf\xe9\nCANARY\n")
	q.write("corpus/c/wide.txt", "\xff\xfeC\x00A\x00N\x00A\x00R\x00Y\x00")
	check(t, os.Symlink("nowhere", filepath.Join(q.dir, "corpus/c/link")))
	q.write("batch.jsonl", `{"id":1,"text":"12"}`+"\n\nnot JSON\n"+`{"id":1,"text":"13","format":"docx"}`)
	for args, want := range map[string]exitCode{
		"corpus/a.csv":                  exitClean,
		"corpus":                        exitFlagged,
		"--json --format=text corpus":   exitFlagged,
		"--exclude=*.txt corpus":        exitIncomplete,
		"--json corpus/a.csv not-there": exitError,
		"--batch batch.jsonl":           exitIncomplete,
		"--batch not-there":             exitError,
	} {
		local, _ := q.run(strings.Fields("scan " + queueRule + " " + args)...)
		if got, status := q.run(strings.Fields("submit " + args)...); got != local || status != want {
			t.Errorf("%s: got %v and\n%s\nwant %v and\n%s", args, status, got, want, local)
		}
	}
	if _, status := q.run("submit", queueRule, "corpus"); status != exitError {
		t.Errorf("a rule that the workers would not apply: %v", status)
	}
}

func TestWorkerAsTheManualShows(t *testing.T) {
	manual, err := os.ReadFile("../../docs/worker.md")
	check(t, err)
	q := startQueue(t)
	q.write("corpus/a.csv", "1182,17\n")
	snippet := string(regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(manual)[1])
	output, err := q.command("sh", "-ec", "trap 'kill $!' EXIT\n"+snippet).Output()
	if err != nil || !regexp.MustCompile(`^1 clean .*\n{"id":"7","verdict":"clean"`).Match(output) {
		t.Errorf("got %s: %v", output, err)
	}
}

// CORDON_TEST_DOCUMENTS=10000 gives the full size.
func TestWorkersGiveOneResultEachThroughAKillAndARestart(t *testing.T) {
	total, err := strconv.Atoi(cmp.Or(os.Getenv("CORDON_TEST_DOCUMENTS"), "300"))
	check(t, err)
	q := startQueue(t)
	var records []string
	for n := range total {
		text := fmt.Sprintf("Order %d shipped on day %d.", n, n%365)
		if n%7 == 0 {
			text += " CANARY"
		}
		records = append(records, fmt.Sprintf(`{"id":%d,"text":%q}`+"\n", n, text))
	}
	q.write("batch.jsonl", strings.Join(records, ""))
	local, _ := q.run("scan", queueRule, "--batch", "batch.jsonl")
	want := strings.Split(local, "\n")

	workers := []*exec.Cmd{q.startWorker("--lease=5s"), q.startWorker("--lease=5s"), q.startWorker("--lease=5s")}
	submit := q.command("cordon", "submit", "--batch", "-")
	in, err := submit.StdinPipe()
	check(t, err)
	out, err := submit.StdoutPipe()
	check(t, err)
	check(t, submit.Start())
	// Input keeps a third ahead of the results, so that each fault meets jobs in flight and jobs to come.
	feed := make(chan string, total)
	go func() {
		for range total {
			select {
			case record := <-feed:
				_, _ = fmt.Fprint(in, record)
			case <-t.Context().Done():
			}
		}
		_ = in.Close()
	}()
	n, fed := 0, 0
	for lines := bufio.NewScanner(out); ; n++ {
		for ; fed < min(total, n+total/3); fed++ {
			feed <- records[fed]
		}
		if !lines.Scan() {
			break
		}
		if n >= total || lines.Text() != want[n] {
			t.Fatalf("result %d is %s\nwant %s", n, lines.Text(), want[min(n, total)])
		}
		switch n {
		case total / 10:
			check(t, workers[0].Process.Kill())
		case total / 2:
			q.Restart()
		}
	}
	if n != total {
		t.Errorf("%d results for %d documents", n, total)
	}
	wantStatus(t, submit, exitFlagged)
	for _, worker := range workers[1:] {
		check(t, worker.Process.Signal(syscall.SIGTERM))
		wantStatus(t, worker, exitClean)
	}
}
