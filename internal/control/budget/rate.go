package budget

import (
	"sync"
	"time"

	"wp-agent-gateway/config"
)

// Rates counts each agent's requests. Its zero value is ready, and it outlives a reload.
type Rates struct {
	mu     sync.Mutex
	recent map[string][]time.Time // oldest first
}

// Take counts a request, or says how long until one would be admitted. left is what remains after it.
func (r *Rates) Take(agent string, limit config.RateLimit, now time.Time) (left int, wait time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recent == nil {
		r.recent = map[string][]time.Time{}
	}
	recent := r.recent[agent]
	for len(recent) > 0 && now.Sub(recent[0]) >= limit.Per {
		recent = recent[1:]
	}
	r.recent[agent] = recent
	if len(recent) >= limit.Limit {
		return 0, recent[len(recent)-limit.Limit].Add(limit.Per).Sub(now)
	}
	r.recent[agent] = append(recent, now)
	return limit.Limit - len(recent) - 1, 0
}
