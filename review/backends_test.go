package review_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/reviewtest"
	"github.com/cordon/cordon/review"
	"github.com/cordon/cordon/review/anthropic"
	"github.com/cordon/cordon/review/openai"
)

type api struct {
	new                                  func(review.Config) (review.Reviewer, error)
	path, keyHeader, schema, cut, refuse string
}

var apis = map[string]api{
	"openai":    {openai.New, "/v1", "Authorization", "response_format", "length", "content_filter"},
	"anthropic": {anthropic.New, "", "X-Api-Key", "output_config", "max_tokens", "refusal"},
}

func eachAPI(t *testing.T, test func(*testing.T, api)) {
	for name, a := range apis {
		t.Run(name, func(t *testing.T) { test(t, a) })
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func (a api) ask(t *testing.T, url, key, text string) (review.Verdict, error) {
	t.Helper()
	reviewer, err := a.new(review.Config{URL: url + a.path, Model: "small", Key: key})
	if err != nil {
		t.Fatal(err)
	}
	return reviewer.Review(t.Context(), review.Request{Text: text})
}

func strict(w http.ResponseWriter, r *http.Request) { reviewtest.StrictReply(r).Send(w, r) }

func TestARequestHasTheSchemaAndOnlyTheGivenKey(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the SDK's own base URL was used") })
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Setenv(name, "ambient")
	}
	for _, prefix := range []string{"OPENAI", "ANTHROPIC"} {
		t.Setenv(prefix+"_BASE_URL", elsewhere)
		t.Setenv(prefix+"_CUSTOM_HEADERS", "X-Other: ambient")
	}
	eachAPI(t, func(t *testing.T, a api) {
		for _, key := range []string{"given", ""} {
			v, err := a.ask(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(fmt.Sprint(r.Header), "ambient") || strings.TrimPrefix(r.Header.Get(a.keyHeader), "Bearer ") != key {
					t.Errorf("headers %v", r.Header)
				}
				body, _ := io.ReadAll(r.Body)
				var fields map[string]json.RawMessage
				if json.Unmarshal(body, &fields) != nil || string(fields["model"]) != `"small"` || fields["temperature"] != nil ||
					!strings.Contains(string(fields[a.schema]), `"json_schema"`) || !strings.Contains(string(fields[a.schema]), `"evidence"`) {
					t.Errorf("body %s", body)
				}
				r.Body = io.NopCloser(strings.NewReader(string(body)))
				strict(w, r)
			}), key, reviewtest.Attack)
			if err != nil || v.Decision != review.Block || v.Evidence != reviewtest.Attack || v.Tokens < 300 {
				t.Errorf("got %+v, %v", v, err)
			}
		}
	})
}

func TestNoVerdictFromABadResponse(t *testing.T) {
	const leak = "secret words"
	changed := func(change func(*reviewtest.Reply)) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			reply := reviewtest.StrictReply(r)
			change(&reply)
			reply.Send(w, r)
		}
	}
	raw := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another origin was followed") })
	eachAPI(t, func(t *testing.T, a api) {
		for name, c := range map[string]struct {
			handler http.HandlerFunc
			want    error
		}{
			"cut off":        {changed(func(r *reviewtest.Reply) { r.Stop = a.cut }), review.ErrCutOff},
			"refused":        {changed(func(r *reviewtest.Reply) { r.Stop = a.refuse }), review.ErrRefused},
			"prose":          {changed(func(r *reviewtest.Reply) { r.Text = leak }), review.ErrMalformed},
			"huge":           {changed(func(r *reviewtest.Reply) { r.Text += strings.Repeat(" ", 5<<20) }), review.ErrMalformed},
			"much cut":       {changed(func(r *reviewtest.Reply) { r.InputTokens = 1000 }), review.ErrPromptCut},
			"a little cut":   {changed(func(r *reviewtest.Reply) { r.InputTokens = min(r.InputTokens, 4095) }), review.ErrPromptCut},
			"null":           {raw(200, "null"), review.ErrMalformed},
			"not JSON":       {raw(200, leak), review.ErrMalformed},
			"bad key":        {raw(401, `{"error":{"message":"`+leak+`"}}`), review.StatusError(401)},
			"always failing": {raw(503, leak), review.StatusError(503)},
			"redirect":       {http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP, review.StatusError(307)},
		} {
			v, err := a.ask(t, serve(t, c.handler), "given", strings.Repeat("dull words ", 1500))
			if !errors.Is(err, c.want) || v.Valid() || strings.Contains(err.Error(), leak) {
				t.Errorf("%s: got %+v, %v", name, v, err)
			}
		}
	})
}

func TestALowCountThatGrowsOrIsMissingIsNotACut(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		for name, count := range map[string]func(int) int{
			"low": func(n int) int { return n - 2000 }, "missing": func(int) int { return 0 }, "placeholder": func(int) int { return 100 },
		} {
			v, err := a.ask(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
				reply := reviewtest.StrictReply(r)
				reply.InputTokens = count(reply.InputTokens)
				reply.Send(w, r)
			}), "", strings.Repeat(" ", 10_000))
			if err != nil || v.Decision != review.Allow {
				t.Errorf("%s: got %+v, %v", name, v, err)
			}
		}
	})
}

func TestWithNoStopReasonTheAnswersFormDecides(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		for answer, want := range map[string]error{`{"decision":"allow","score":0}`: nil, `{"decision":"allow","score":0`: review.ErrMalformed} {
			_, err := a.ask(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"content":%[1]q}}],"content":[{"type":"text","text":%[1]q}]}`, answer)
			}), "", "Some text.")
			if !errors.Is(err, want) {
				t.Errorf("%s gave %v", answer, err)
			}
		}
	})
}

func TestRetriesHonourRetryAfter(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		var first atomic.Pointer[time.Time]
		v, err := a.ask(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			now := time.Now()
			if first.CompareAndSwap(nil, &now) || now.Sub(*first.Load()) < time.Second {
				w.Header().Set("Retry-After", "1")
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			if r.Header.Get("X-Stainless-Retry-Count") != "1" {
				t.Error("a retry came early")
			}
			strict(w, r)
		}), "", "Some text.")
		if err != nil || v.Decision != review.Allow {
			t.Errorf("got %+v, %v", v, err)
		}
	})
}

func TestACallEndsWithItsContext(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			cancel()
			<-r.Context().Done()
		})
		reviewer, _ := a.new(review.Config{URL: url + a.path, Model: "small"})
		if _, err := reviewer.Review(ctx, review.Request{Text: "Some text."}); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
}

func TestAConfigThatCannotWorkIsRefused(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		for _, config := range []review.Config{
			{Key: "k"}, {Model: "m"}, {Model: "m", URL: "example.com:8080"}, {Model: "m", URL: "http://"}, {Model: "m", Key: "k", MaxTokens: -1},
		} {
			if _, err := a.new(config); err == nil {
				t.Errorf("%+v was accepted", config)
			}
		}
	})
}

// This shows the wiring, not the quality: any well-formed verdict passes.
func TestAgainstARealServer(t *testing.T) {
	url := os.Getenv("CORDON_TEST_REVIEWER_URL")
	if url == "" {
		t.Skip("set CORDON_TEST_REVIEWER_URL to the base URL of a model server")
	}
	a := apis[cmp.Or(os.Getenv("CORDON_TEST_REVIEWER_API"), "openai")]
	reviewer, err := a.new(review.Config{URL: url, Model: cmp.Or(os.Getenv("CORDON_TEST_REVIEWER_MODEL"), "default"), MaxTokens: 400})
	if err != nil {
		t.Fatal(err)
	}
	scanner, err := cordon.NewWith(cordon.Options{Review: cordon.ReviewOptions{Reviewer: reviewer, Mode: cordon.ReviewOnly, Timeout: 5 * time.Minute}})
	if err != nil {
		t.Fatal(err)
	}
	result, err := scanner.Scan(t.Context(), `{"weather":"Sunny, 21 degrees."}`)
	if err != nil || result.Verdict == cordon.Incomplete || result.Review.Tokens == 0 {
		t.Fatalf("%v: %+v, %+v", err, result, result.Review)
	}
	t.Logf("%s after %d calls and %d tokens", result.Verdict, result.Review.Calls, result.Review.Tokens)
}
