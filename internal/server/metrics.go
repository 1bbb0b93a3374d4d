package server

import (
	"fmt"
	"net/http"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/cordon/cordon"
)

var durationBuckets = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60}

// meters is what /metrics shows. No label's value comes from a client.
type meters struct {
	set                     *metrics.Set
	scannedBytes, cacheHits *metrics.Counter
}

func newMeters(inFlight func() int) *meters {
	metrics.ExposeMetadata(true)
	set := metrics.NewSet()
	set.NewGauge("cordon_requests_in_flight", func() float64 { return float64(inFlight()) })
	return &meters{set, set.NewCounter("cordon_scanned_bytes_total"), set.NewCounter("cordon_cache_hits_total")}
}

func (m *meters) request(route string, status int, started time.Time) {
	m.set.GetOrCreateCounter(fmt.Sprintf(`cordon_requests_total{route=%q,status="%d"}`, route, status)).Inc()
	if status == http.StatusOK { // quick refusals would flatter an overloaded server
		name := fmt.Sprintf(`cordon_request_duration_seconds{route=%q}`, route)
		m.set.GetOrCreatePrometheusHistogramExt(name, durationBuckets).UpdateDuration(started)
	}
}

func (m *meters) result(r cordon.Result) {
	m.set.GetOrCreateCounter(fmt.Sprintf(`cordon_scans_total{verdict=%q,allowed="%t"}`, r.Verdict, r.Allowed)).Inc()
	m.scannedBytes.Add(r.Coverage.Scanned)
}

func (m *meters) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	m.set.WritePrometheus(w)
	metrics.WriteProcessMetrics(w)
}
