package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/report"
)

// An endpoint is a route that scans.
type endpoint struct {
	path string
	// answer returns the response's body, to be written as JSON.
	answer func(ctx context.Context, r *http.Request, body []byte) (any, error)
	// refusalBody words an error as the route's own protocol does.
	refusalBody func(refusal) any
}

// A refusal is an error with its status. Its message quotes nothing that was to be scanned.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func malformed(message string) error { return refusal{http.StatusBadRequest, message} }

func tooLarge(format string, limit int) error {
	return refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf(format, limit)}
}

// ownRefusal is a result too, for a client that reads "allowed" and not the status.
func ownRefusal(r refusal) any { return cordon.Failed(r) }

// accept puts an endpoint behind the token and the limits.
func (s *Server) accept(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		started := time.Now()
		outcome, level := refusal{status: http.StatusOK}, slog.LevelDebug
		if err := s.admit(w, r, e); err != nil {
			// A line for each 429 would add to the overload.
			if outcome = s.refuse(w, err, e.refusalBody); outcome.status != http.StatusTooManyRequests {
				level = slog.LevelInfo
			}
		}
		s.meters.request(e.path, outcome.status, started)
		s.config.Log.Log(r.Context(), level, "request", "route", e.path, "status", outcome.status, "client", r.RemoteAddr,
			"ms", float64(time.Since(started).Microseconds())/1000, "error", outcome.message)
	}
}

// admit answers r, or returns why not.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, e endpoint) error {
	if err := s.authorize(r); err != nil {
		return err
	}
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	default:
		return refusal{http.StatusTooManyRequests, "too many requests at once (--max-requests)"}
	}
	// A short scan never yields. Unless waiting requests get their turn here, an
	// overload would pile up in the scheduler and never meet the limit.
	runtime.Gosched()
	metered := &meteredBody{Reader: http.MaxBytesReader(w, r.Body, int64(s.config.MaxBody)), budget: s.bodyBytes}
	defer func() { s.bodyBytes.Release(metered.held) }()
	body, err := s.readBody(metered, r.ContentLength)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(r.Context(), s.config.RequestTimeout, errRequestTimeout)
	defer cancel()
	answer, err := e.answer(ctx, r, body)
	if err != nil {
		return err
	}
	s.write(w, http.StatusOK, answer)
	return nil
}

var (
	errRequestTimeout = errors.New("the request's deadline passed (--request-timeout)")
	errNoRoom         = errors.New("too many large requests at once (--max-body)")
)

func (s *Server) readBody(body io.Reader, declared int64) (data []byte, err error) {
	oversize := declared > int64(s.config.MaxBody)
	if !oversize {
		data, err = io.ReadAll(body)
		_, oversize = errors.AsType[*http.MaxBytesError](err)
	}
	switch {
	case oversize:
		return nil, tooLarge("the body is larger than the limit of %d bytes (--max-body)", s.config.MaxBody)
	case errors.Is(err, errNoRoom):
		return nil, refusal{http.StatusTooManyRequests, err.Error()}
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, refusal{http.StatusRequestTimeout, "the body came too slowly (--read-timeout)"}
	case err != nil:
		return nil, malformed("the body ended early")
	}
	return data, nil
}

// A meteredBody draws on a budget that all requests share. It does so as bytes
// arrive, so that a client cannot hold memory by declaring a length.
type meteredBody struct {
	io.Reader
	budget *semaphore.Weighted
	held   int64
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if !b.budget.TryAcquire(int64(n)) {
		return 0, errNoRoom
	}
	b.held += int64(n)
	return n, err
}

func (s *Server) refuse(w http.ResponseWriter, err error, body func(refusal) any) refusal {
	r, ok := errors.AsType[refusal](err)
	if !ok {
		r = refusal{http.StatusInternalServerError, err.Error()}
	}
	switch r.status {
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	s.write(w, r.status, body(r))
	return r
}

// jsonLines is an answer that is written one result a line.
type jsonLines []cordon.Result

// write drops errors: they mean that the client has gone.
func (s *Server) write(w http.ResponseWriter, status int, answer any) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.config.ReadTimeout))
	lines, isLines := answer.(jsonLines)
	if !isLines {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = report.WriteJSON(w, answer)
		return
	}
	w.Header().Set("Content-Type", "application/jsonl")
	w.WriteHeader(status)
	for _, result := range lines {
		_ = report.WriteJSON(w, result)
	}
}
