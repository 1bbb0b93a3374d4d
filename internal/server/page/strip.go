package page

import (
	"cmp"
	"slices"

	"github.com/cordon/cordon"
)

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
	under := func(r cordon.Range) []bar {
		if r.End <= r.Start {
			return nil
		}
		return bars[r.Start*len(bars)/size : (min(r.End, size)-1)*len(bars)/size+1]
	}
	for _, g := range result.Coverage.Gaps {
		raise(under(g.Range), bar{Mark: "unread"})
	}
	for _, f := range result.Findings {
		raise(under(f.Range), bar{f.Score, "flagged"})
	}
	for _, w := range result.Windows {
		// Hidden text is read apart, so one window can span most of a page. Its finding says where its score belongs.
		if stretch := under(w.Range); !slices.ContainsFunc(stretch, func(b bar) bool { return b.Mark == "flagged" }) {
			raise(stretch, bar{Score: w.Score})
		}
	}
	return bars
}

func raise(bars []bar, to bar) {
	for i, b := range bars {
		bars[i] = bar{max(b.Score, to.Score), cmp.Or(to.Mark, b.Mark)}
	}
}
