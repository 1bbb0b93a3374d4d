// Package recent is a cache that is bounded in both entries and bytes.
package recent

import (
	"crypto/sha256"
	"encoding/binary"
	"io"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A Key stands for strings of any length.
type Key [sha256.Size]byte

// KeyOf returns the key for fields, in their order.
func KeyOf(fields ...string) Key {
	hash := sha256.New()
	for _, field := range fields {
		hash.Write(binary.AppendUvarint(nil, uint64(len(field))))
		_, _ = io.WriteString(hash, field)
	}
	return Key(hash.Sum(nil))
}

// A Cache forgets what was used longest ago. It is safe for concurrent use.
type Cache[V any] struct {
	mu              sync.Mutex
	entries         *simplelru.LRU[Key, V]
	size            func(V) int
	bytes, maxBytes int
}

// New returns a Cache of at least one entry, whose values' sizes add up to at most maxBytes.
func New[V any](maxEntries, maxBytes int, size func(V) int) *Cache[V] {
	c := &Cache[V]{size: size, maxBytes: maxBytes}
	c.entries, _ = simplelru.NewLRU(max(maxEntries, 1), func(_ Key, value V) { c.bytes -= size(value) }) // only a size below 1 fails
	return c
}

// Get returns the value for key, or the zero value.
func (c *Cache[V]) Get(key Key) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Get(key)
}

// Add replaces the value for key. One that could never fit leaves none.
func (c *Cache[V]) Add(key Key, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	if c.size(value) > c.maxBytes {
		return
	}
	c.entries.Add(key, value)
	for c.bytes += c.size(value); c.bytes > c.maxBytes; {
		c.entries.RemoveOldest()
	}
}
