package server

import (
	"context"

	"github.com/cordon/cordon"
)

// An item is one thing that a gateway asks about.
type item struct {
	text    string
	request cordon.Request
}

// A decision is the part of a result that gateways use.
type decision struct {
	id        string // of the scan that made it
	verdict   cordon.Verdict
	allowed   bool
	score     float64
	sanitized string
	notice    string
}

// replacement returns what the agent is to read in the item's place, or "" if it reads the item.
func (d decision) replacement() string {
	if d.allowed {
		return d.sanitized
	}
	return d.notice
}

// detected is the answer for an API that can only say yes or no. A flagged
// item that the policy would rewrite counts, as the caller has only the original.
func (d decision) detected() bool {
	return !d.allowed || d.verdict == cordon.Flagged && d.sanitized != ""
}

// decideAll returns a decision for each item, in order.
func (s *Server) decideAll(ctx context.Context, items []item) ([]decision, error) {
	type outcome struct {
		decision
		err error
	}
	decisions := make([]decision, len(items))
	for i, o := range onEveryCore(items, func(it item) outcome {
		d, err := s.decide(ctx, it)
		return outcome{d, err}
	}) {
		if o.err != nil {
			return nil, o.err
		}
		decisions[i] = o.decision
	}
	return decisions, nil
}

func (s *Server) decide(ctx context.Context, it item) (decision, error) {
	key := keyOf(it)
	if d, ok := s.cache.Get(key); ok {
		s.meters.cacheHits.Inc()
		return d, s.audit.recordReuse(it.request, d)
	}
	r, err := s.scan(ctx, it.text, it.request)
	d := decision{r.ID, r.Verdict, r.Allowed, r.Score, r.Sanitized, r.Notice}
	// A flagged result may have gaps too, and a cancellation may have cut its redaction short.
	if err == nil && len(r.Coverage.Gaps) == 0 && ctx.Err() == nil {
		s.cache.Add(key, d)
	}
	return d, err
}
