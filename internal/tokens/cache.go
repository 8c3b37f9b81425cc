package tokens

import (
	"crypto/subtle"
	"fmt"
	"strings"

	"github.com/dgraph-io/ristretto/v2"

	"wp-agent-gateway/authn"
)

const (
	cacheBytes    = 16 << 20  // room for more than 10,000 tokens, taken only as they are used
	cacheCounters = 128 << 10 // ristretto asks for about ten for each entry that fits
)

// verifiedCache remembers which signed tokens are authentic.
type verifiedCache struct {
	entries *ristretto.Cache[string, verifiedToken]
}

type verifiedToken struct {
	// Ristretto compares only weak hashes of its keys, so a hit is confirmed against this.
	signed string
	record authn.Token
}

func newVerifiedCache() (*verifiedCache, error) {
	entries, err := ristretto.NewCache(&ristretto.Config[string, verifiedToken]{
		NumCounters: cacheCounters,
		MaxCost:     cacheBytes,
		BufferItems: 64,
	})
	if err != nil {
		return nil, fmt.Errorf("make the token cache: %w", err)
	}
	return &verifiedCache{entries: entries}, nil
}

func (c *verifiedCache) get(signed string) (authn.Token, bool) {
	entry, ok := c.entries.Get(signed)
	if !ok || subtle.ConstantTimeCompare([]byte(entry.signed), []byte(signed)) != 1 {
		return authn.Token{}, false
	}
	return entry.record, true
}

func (c *verifiedCache) add(signed string, record authn.Token) {
	cost := 2 * int64(len(signed)) // the record is about as large as the token
	c.entries.Set(signed, verifiedToken{signed: strings.Clone(signed), record: record}, cost)
	c.entries.Wait() // Set is asynchronous, and the agent's next call is near
}

func (c *verifiedCache) close() { c.entries.Close() }
