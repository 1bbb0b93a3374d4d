// Package server is Cordon's HTTP service: its own API, those of gateways, and a page.
package server

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/recent"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/server/page"
)

// Config sets up a Server. The zero value of every field is its default.
type Config struct {
	Options cordon.Options
	// Token, if set, must come with every request but those for probes and static files.
	Token string
	// MaxBody bounds one request's body, in bytes.
	MaxBody int
	// MaxRequests bounds the requests that are accepted at one time.
	MaxRequests int
	// ReadTimeout bounds the time that a client takes to send a request, and to take its answer.
	ReadTimeout time.Duration
	// RequestTimeout bounds all the scans of one request.
	RequestTimeout time.Duration
	// Drain is how long the server still accepts requests once /readyz says that it is stopping.
	Drain time.Duration
	// LiteLLMPrompts scans user messages from LiteLLM too.
	LiteLLMPrompts bool
	// Log gets refusals at the level Info, and all requests at Debug.
	Log *slog.Logger
}

// spareBodyBytes leaves room for other requests beside one of the largest size.
const spareBodyBytes = 32 << 20

//go:embed openapi.json
var openAPI string

// A Server answers requests. It keeps nothing that another replica would need.
type Server struct {
	config    Config
	scanner   *cordon.Scanner
	inspector *page.Inspector
	audit     *auditWriter
	cache     *recent.Cache[decision]
	meters    *meters
	slots     chan struct{}
	bodyBytes *semaphore.Weighted
	stopping  atomic.Bool
}

// New returns a Server, or says which setting is invalid.
func New(config Config) (*Server, error) {
	if config.MaxRequests < 0 || min(config.ReadTimeout, config.RequestTimeout, config.Drain) < 0 {
		return nil, errors.New("max-requests, read-timeout, request-timeout and drain must not be negative")
	}
	config.MaxBody = cmp.Or(config.MaxBody, record.LineLimit(cmp.Or(config.Options.MaxBytes, cordon.DefaultMaxBytes)))
	config.MaxRequests = cmp.Or(config.MaxRequests, 64*runtime.GOMAXPROCS(0))
	config.ReadTimeout = cmp.Or(config.ReadTimeout, time.Minute)
	config.RequestTimeout = cmp.Or(config.RequestTimeout, 10*time.Minute)
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	s := &Server{
		config:    config,
		cache:     newCache(),
		slots:     make(chan struct{}, config.MaxRequests),
		bodyBytes: semaphore.NewWeighted(int64(config.MaxBody) + spareBodyBytes),
	}
	s.meters = newMeters(func() int { return len(s.slots) })
	options := config.Options
	if options.Audit != nil {
		s.audit = &auditWriter{w: options.Audit}
		options.Audit = s.audit
	}
	var err error
	if s.scanner, err = cordon.NewWith(options); err != nil {
		return nil, err
	}
	if s.inspector, err = page.NewInspector(options); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	for _, e := range []endpoint{
		{"/v1/scan", s.scanOne, ownRefusal},
		{"/v1/scan/batch", s.scanBatch, ownRefusal},
		{"/beta/litellm_basic_guardrail_api", s.liteLLM, liteLLMRefusal},
		{"/v2/guard", s.lakera, lakeraRefusal},
		{"/contentsafety/text:shieldPrompt", s.azure, azureRefusal},
		{"/page/inspect", s.inspect, ownRefusal},
	} {
		mux.Handle("POST "+e.path, s.accept(e))
	}
	mux.Handle("GET /metrics", s.guard(s.authorize, s.meters))
	mux.Handle("GET /healthz", s.guard(s.checkOrigin, fixed("text/plain", "ok\n")))
	mux.Handle("GET /readyz", s.guard(s.checkReady, fixed("text/plain", "ok\n")))
	mux.Handle("GET /openapi.json", s.guard(s.checkOrigin, fixed("application/json", openAPI)))
	mux.Handle("GET /{$}", s.guard(s.checkOrigin, page.Files()))
	mux.Handle("GET /static/", s.guard(s.checkOrigin, page.Files()))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", page.Policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		if s.stopping.Load() {
			w.Header().Set("Connection", "close") // so that the client's next request goes to another replica
		}
		mux.ServeHTTP(w, r)
	})
}

func fixed(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

func (s *Server) checkReady(r *http.Request) error {
	if s.stopping.Load() {
		return refusal{http.StatusServiceUnavailable, "the server is stopping"}
	}
	return s.checkOrigin(r)
}

// Serve answers on listener until ctx ends, and then finishes the requests that it has accepted.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	log := s.config.Log
	server := &http.Server{
		Handler:           s.handler(),
		ReadHeaderTimeout: min(s.config.ReadTimeout, 10*time.Second),
		ReadTimeout:       s.config.ReadTimeout,
		WriteTimeout:      2*s.config.ReadTimeout + s.config.RequestTimeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelError),
	}
	log.Info("listening", "url", "http://"+listener.Addr().String(), "model", s.scanner.Model())
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.stopping.Store(true)
	log.Info("stopping", "in_flight", len(s.slots))
	time.Sleep(s.config.Drain)
	// Every request has its own deadlines, so this needs none.
	return server.Shutdown(context.WithoutCancel(ctx))
}
