package page

import "github.com/cordon/cordon"

const stripBars = 96

// A bar is the highest score in one of the strip's equal stretches of the input.
type bar struct {
	Score float64 `json:"score"`
	// Mark is "flagged", "unread" or "".
	Mark string `json:"mark,omitempty"`
}

func strip(result cordon.Result) []bar {
	size := result.Coverage.Bytes
	bars := make([]bar, min(stripBars, size))
	raise := func(r cordon.Range, score float64, mark string) {
		if r.End <= r.Start {
			return
		}
		for i := r.Start * len(bars) / size; i <= (min(r.End, size)-1)*len(bars)/size; i++ {
			bars[i] = bar{max(bars[i].Score, score), mark}
		}
	}
	for _, w := range result.Windows {
		raise(w.Range, w.Score, "")
	}
	for _, g := range result.Coverage.Gaps {
		raise(g.Range, 0, "unread")
	}
	for _, f := range result.Findings {
		raise(f.Range, f.Score, "flagged")
	}
	return bars
}
