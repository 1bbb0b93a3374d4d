package cordon

import (
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"
)

// An auditLog writes whole lines, one at a time. A nil one writes nothing.
type auditLog struct {
	mu sync.Mutex
	w  io.Writer
}

// auditEntry leaves out findings' paths, which quote the input's keys.
type auditEntry struct {
	Time         time.Time      `json:"time"`
	ID           string         `json:"id,omitempty"`
	Tool         string         `json:"tool,omitempty"`
	Verdict      Verdict        `json:"verdict"`
	Allowed      bool           `json:"allowed"`
	Changed      bool           `json:"changed"`
	Score        float64        `json:"score"`
	Findings     []auditFinding `json:"findings,omitempty"`
	Coverage     Coverage       `json:"coverage"`
	Milliseconds float64        `json:"ms"`
}

type auditFinding struct {
	ID string `json:"id"`
	Range
	Detector string  `json:"detector"`
	Score    float64 `json:"score"`
}

func newAuditLog(w io.Writer) *auditLog {
	if w == nil {
		return nil
	}
	return &auditLog{w: w}
}

func (a *auditLog) record(r Result, tool string, took time.Duration) error {
	if a == nil {
		return nil
	}
	entry := auditEntry{
		Time: time.Now().UTC(), ID: r.ID, Tool: tool, Verdict: r.Verdict, Allowed: r.Allowed, Changed: r.Sanitized != "",
		Score: r.Score, Coverage: r.Coverage, Milliseconds: float64(took.Microseconds()) / 1000,
	}
	for _, f := range r.Findings {
		entry.Findings = append(entry.Findings, auditFinding{f.ID, f.Range, f.Detector, f.Score})
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := json.NewEncoder(a.w).Encode(entry); err != nil {
		return fmt.Errorf("writing the audit log: %w", err)
	}
	return nil
}
