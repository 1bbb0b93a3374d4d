//go:build unix

package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const serveToken = "sesame"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startServe runs the service on a free port, until the test ends.
func startServe(t *testing.T, token string, args ...string) (cmd *exec.Cmd, address string) {
	t.Helper()
	cmd = exec.CommandContext(t.Context(), "cordon", append([]string{"serve", "--listen=127.0.0.1:0", "--rule=canary=CANARY"}, args...)...)
	cmd.Env = []string{"HOME=" + t.TempDir(), "CORDON_TOKEN=" + token}
	log, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	line, _ := bufio.NewReader(log).ReadString('\n')
	var listening struct{ URL string }
	if json.Unmarshal([]byte(line), &listening) != nil {
		t.Fatal(line)
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return cmd, strings.TrimPrefix(listening.URL, "http://")
}

var (
	loadClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256, ExpectContinueTimeout: time.Minute}}
	errBusy    = errors.New("429")
)

func callService(ctx context.Context, method, url, body string) (status int, answer string, err error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Authorization", "Bearer "+serveToken)
	if httptrace.ContextClientTrace(ctx) != nil {
		request.Header.Set("Expect", "100-continue") // the server sends it once it has accepted the request
	}
	response, err := loadClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode == http.StatusTooManyRequests && response.Header.Get("Retry-After") != "" {
		err = errBusy
	}
	return response.StatusCode, string(data), err
}

// mixedRequest sends the nth of a series of different requests, and checks its answer.
func mixedRequest(ctx context.Context, address string, n int) error {
	clean := fmt.Sprint("order ", n)
	attack := clean + " CANARY" // for startServe's rule
	if n%1009 == 0 {
		clean += strings.Repeat("\n1182,shipped,3", 1000)
	}
	status := http.StatusOK
	var path, body, want string
	switch n % 7 {
	case 0:
		path, body, want = "/v1/scan", fmt.Sprintf(`{"id":%d,"text":%q}`, n, clean), fmt.Sprintf(`{"id":"%d","verdict":"clean"`, n)
	case 1:
		path, body, want = "/v1/scan", fmt.Sprintf(`{"id":%d,"text":%q}`, n, attack), fmt.Sprintf(`{"id":"%d","verdict":"flagged"`, n)
	case 2:
		path, body, want = "/v1/scan/batch", fmt.Sprintf("{\"text\":%q}\n{\"id\":%d,\"text\":%q}", attack, n, clean), fmt.Sprintf("\n"+`{"id":"%d","verdict":"clean"`, n)
	case 3:
		path, want = "/beta/litellm_basic_guardrail_api", fmt.Sprintf(`"texts":[%q,"Cordon withheld`, clean)
		body = fmt.Sprintf(`{"texts":[%q,%q],"structured_messages":[{"role":"tool","content":%[1]q},{"role":"tool","content":%[2]q}]}`, clean, attack)
	case 4:
		path, body, want = "/v2/guard", fmt.Sprintf(`{"messages":[{"role":"tool","content":%q},{"role":"tool","content":"%d"}]}`, clean, n), `"flagged":false`
	case 5:
		path, body = "/contentsafety/text:shieldPrompt", fmt.Sprintf(`{"documents":[%q,%q,"%d"]}`, clean, attack, n)
		want = `[{"attackDetected":false},{"attackDetected":true},{"attackDetected":false}]`
	default:
		path, body, status, want = "/v1/scan", `{"text":`, http.StatusBadRequest, `"allowed":false`
	}
	got, answer, err := callService(ctx, http.MethodPost, "http://"+address+path, body)
	if err == nil && (got != status || !strings.Contains(answer, want)) {
		return fmt.Errorf("request %d to %s got %d: %.300s", n, path, got, answer)
	}
	return err
}

// underLoad calls request with rising numbers from many goroutines. Each goes on until it gets false.
func underLoad(clients int, request func(n int) bool) {
	var next atomic.Int64
	var all sync.WaitGroup
	for range clients {
		all.Go(func() {
			for more := true; more; {
				more = request(int(next.Add(1)))
			}
		})
	}
	all.Wait()
	loadClient.CloseIdleConnections()
}

func serviceMetric(t *testing.T, address, name string) float64 {
	_, text, err := callService(t.Context(), http.MethodGet, "http://"+address+"/metrics", "")
	_, rest, _ := strings.Cut(text, "\n"+name+" ")
	var value float64
	if _, scanErr := fmt.Sscan(rest, &value); scanErr != nil {
		t.Errorf("no metric %s: %v", name, err)
	}
	return value
}

func TestServeAsTheManualShows(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	manual, err := os.ReadFile("../../docs/serve.md")
	check(t, err)
	_, address := startServe(t, "")
	snippet := string(regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(manual)[1])
	output, err := exec.CommandContext(t.Context(), "sh", "-c", strings.ReplaceAll(snippet, "127.0.0.1:8787", address)).Output()
	if err != nil || !strings.HasPrefix(string(output), `{"id":"7","verdict":"clean","allowed":true`) {
		t.Errorf("got %s: %v", output, err)
	}
}

func TestServeTakesItsTokenFromAFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	check(t, os.WriteFile(file, []byte(serveToken+"\r\n"), 0o600))
	_, address := startServe(t, "another", "--token-file", file)
	check(t, mixedRequest(t.Context(), address, 1))

	check(t, os.WriteFile(file, []byte("\n"), 0o600))
	cmd, _, _ := startCordon(t, "serve", "--listen=127.0.0.1:0", "--token-file", file)
	wantStatus(t, cmd, exitError)
}

func TestServeFinishesWhatItAcceptedOnSIGTERM(t *testing.T) {
	cmd, address := startServe(t, serveToken)
	var accepted atomic.Int64
	underLoad(32, func(n int) bool {
		var wasAccepted atomic.Bool
		trace := &httptrace.ClientTrace{Got100Continue: func() {
			if wasAccepted.Store(true); accepted.Add(1) == 200 {
				_ = cmd.Process.Signal(syscall.SIGTERM)
			}
		}}
		err := mixedRequest(httptrace.WithClientTrace(t.Context(), trace), address, n)
		if err != nil && (wasAccepted.Load() || accepted.Load() < 200) {
			t.Error(err)
		}
		return err == nil
	})
	if !t.Failed() {
		wantStatus(t, cmd, exitClean)
	}
}

// startNginx runs deploy/nginx.conf on other ports.
func startNginx(t *testing.T, program, first, second string) (address string) {
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	address, dir := free.Addr().String(), t.TempDir()
	site, err := os.ReadFile("../../deploy/nginx.conf")
	check(t, err)
	config := "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += kind + "_temp_path " + kind + ";\n"
	}
	config += strings.NewReplacer("127.0.0.1:8080", address, "127.0.0.1:8787", first, "127.0.0.1:8788", second).Replace(string(site)) + "}"
	check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config), 0o600))
	check(t, free.Close())
	nginx := exec.CommandContext(t.Context(), program, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	nginx.Stderr = t.Output()
	check(t, nginx.Start())
	t.Cleanup(func() { _ = nginx.Wait() })
	for tries := 0; mixedRequest(t.Context(), address, 1) != nil; tries++ {
		if time.Sleep(50 * time.Millisecond); tries == 1000 {
			t.Fatal("nginx did not start")
		}
	}
	return address
}

func TestServeBehindNginxLosesNothingWhenAReplicaStops(t *testing.T) {
	program := os.Getenv("CORDON_TEST_NGINX")
	if program == "" {
		t.Skip("CORDON_TEST_NGINX is not set: source .ci/serve")
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		stopped, first := startServe(t, serveToken)
		_, second := startServe(t, serveToken)
		address := startNginx(t, program, first, second)
		underLoad(16, func(n int) bool {
			if err := mixedRequest(t.Context(), address, n); err != nil {
				t.Errorf("%v: %v", signal, err)
			}
			if n == 200 {
				if serviceMetric(t, first, "cordon_scanned_bytes_total") == 0 {
					t.Error("the replica had no load")
				}
				_ = stopped.Process.Signal(signal)
			}
			return n < 800
		})
	}
}

// TestServeSoak measures the service's capacity, and then sends requests at twice that rate.
// CORDON_TEST_SOAK=200000 gives the full size.
func TestServeSoak(t *testing.T) {
	total, err := strconv.Atoi(cmp.Or(os.Getenv("CORDON_TEST_SOAK"), "2000"))
	check(t, err)
	_, address := startServe(t, serveToken, "--max-requests=16")
	trial, started := total/40, time.Now()
	underLoad(8, func(n int) bool {
		if err := mixedRequest(t.Context(), address, total+n); err != nil {
			t.Error(err)
		}
		return n <= trial-8
	})
	interval := time.Since(started) / time.Duration(2*trial)

	var busy atomic.Int64
	var memory [10]float64 // in MiB, after each tenth
	started = time.Now()
	underLoad(256, func(n int) bool {
		if n > total || t.Failed() {
			return false
		}
		time.Sleep(time.Until(started.Add(time.Duration(n) * interval)))
		if err := mixedRequest(t.Context(), address, n); errors.Is(err, errBusy) {
			busy.Add(1)
		} else if err != nil {
			t.Error(err)
		}
		if n*10/total > (n-1)*10/total {
			memory[n*10/total-1] = serviceMetric(t, address, "go_memstats_sys_bytes") / (1 << 20)
		}
		return true
	})
	t.Logf("capacity %.0f/s; sent %d at %.0f/s; %d got 429; MiB from the system: %.0f",
		0.5/interval.Seconds(), total, float64(total)/time.Since(started).Seconds(), busy.Load(), memory)
	if memory[9] > 1.1*memory[6]+16 {
		t.Error("memory does not level off")
	}
	if inFlight := serviceMetric(t, address, "cordon_requests_in_flight"); inFlight != 0 || int(busy.Load()) == total {
		t.Errorf("%v requests are stuck, and %d were refused", inFlight, busy.Load())
	}
}
