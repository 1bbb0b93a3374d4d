package server

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/report"
)

var errAudit = errors.New("the decision was not recorded")

// An auditWriter lets the scanner and the cache share one audit log. A nil one records nothing.
type auditWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (a *auditWriter) Write(line []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	n, err := a.w.Write(line)
	if err != nil {
		err = fmt.Errorf("%w: %w", errAudit, err)
	}
	return n, err
}

// recordReuse gives a cached decision a line of its own, which points to the line with the findings.
func (a *auditWriter) recordReuse(request cordon.Request, d decision) error {
	if a == nil {
		return nil
	}
	return report.WriteJSON(a, struct {
		Time       time.Time      `json:"time"`
		ID         string         `json:"id"`
		Tool       string         `json:"tool,omitempty"`
		Verdict    cordon.Verdict `json:"verdict"`
		Allowed    bool           `json:"allowed"`
		Changed    bool           `json:"changed"`
		Score      float64        `json:"score"`
		CachedFrom string         `json:"cached_from"`
	}{time.Now().UTC(), request.ID, request.Tool, d.verdict, d.allowed, d.sanitized != "", d.score, d.id})
}
