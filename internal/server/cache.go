package server

import "github.com/cordon/cordon/internal/recent"

const (
	maxCacheEntries = 50_000
	maxCacheBytes   = 64 << 20 // of rewritten text
)

// newCache holds recent decisions, because a gateway sends the whole conversation on every turn.
func newCache() *recent.Cache[decision] {
	return recent.New(maxCacheEntries, maxCacheBytes, func(d decision) int { return len(d.sanitized) })
}

// keyOf covers all that a decision depends on, but for the options, which last as long as the cache.
func keyOf(it item) recent.Key {
	r := it.request
	return recent.KeyOf(string(r.As), string(r.Format), r.Media, r.Tool, r.Context, it.text)
}
