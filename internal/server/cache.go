package server

import (
	"crypto/sha256"
	"fmt"
	"io"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	maxCacheEntries = 50_000
	maxCacheBytes   = 64 << 20 // of rewritten text
)

type cacheKey [sha256.Size]byte

// keyOf covers all that a decision depends on, but for the options, which last as long as the cache.
func keyOf(it item) cacheKey {
	hash := sha256.New()
	for _, field := range []string{string(it.request.As), string(it.request.Format), it.request.Tool, it.request.Context, it.text} {
		_, _ = fmt.Fprint(hash, len(field), ":")
		_, _ = io.WriteString(hash, field)
	}
	return cacheKey(hash.Sum(nil))
}

// A cache holds recent decisions, because a gateway sends the whole conversation on every turn.
type cache struct {
	mu     sync.Mutex
	recent *simplelru.LRU[cacheKey, decision]
	bytes  int
}

func newCache() (*cache, error) {
	c := &cache{}
	var err error
	c.recent, err = simplelru.NewLRU(maxCacheEntries, func(_ cacheKey, d decision) { c.bytes -= len(d.sanitized) })
	return c, err
}

func (c *cache) get(key cacheKey) (decision, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.recent.Get(key)
}

func (c *cache) add(key cacheKey, d decision) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.recent.Contains(key) || len(d.sanitized) > maxCacheBytes {
		return
	}
	c.recent.Add(key, d)
	for c.bytes += len(d.sanitized); c.bytes > maxCacheBytes; {
		c.recent.RemoveOldest()
	}
}
