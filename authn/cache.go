package authn

import (
	"crypto/subtle"
	"strings"
	"sync"

	"github.com/dgraph-io/ristretto/v2"
)

// Cache remembers what was learned by verifying a signed token. It is safe for concurrent use.
type Cache[T any] struct {
	entries func() *ristretto.Cache[string, cacheEntry[T]]
}

type cacheEntry[T any] struct {
	// Ristretto compares only weak hashes of its keys, so a hit is confirmed against this.
	signed  string
	learned T
}

// NewCache takes up to maxBytes as it is used, and nothing before. Ristretto asks for about ten counters for each entry that fits.
func NewCache[T any](maxBytes, counters int64) *Cache[T] {
	return &Cache[T]{entries: sync.OnceValue(func() *ristretto.Cache[string, cacheEntry[T]] {
		// Only a size of zero fails, and a nil cache keeps nothing.
		entries, _ := ristretto.NewCache(&ristretto.Config[string, cacheEntry[T]]{NumCounters: counters, MaxCost: maxBytes, BufferItems: 64})
		return entries
	})}
}

// Get returns what Add was given for exactly that token, if it is still kept.
func (c *Cache[T]) Get(signed string) (learned T, ok bool) {
	entry, ok := c.entries().Get(signed)
	if !ok || subtle.ConstantTimeCompare([]byte(entry.signed), []byte(signed)) != 1 {
		return learned, false
	}
	return entry.learned, true
}

// Add remembers what was learned, unless the cache has no room for it.
func (c *Cache[T]) Add(signed string, learned T) {
	cost := 2 * int64(len(signed)) // what is learned is about as large as the token
	c.entries().Set(signed, cacheEntry[T]{signed: strings.Clone(signed), learned: learned}, cost)
	c.entries().Wait() // Set is asynchronous, and the agent's next call is near
}

// Close frees the cache.
func (c *Cache[T]) Close() { c.entries().Close() }
