package pipeline

import (
	"context"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/memory/inflight"
)

// Patience is how long a request may wait for memory. It leaves half of limits.site_timeout for the reply.
func Patience(limits config.Limits) time.Duration { return limits.SiteTimeout / 2 }

// countForPerson counts the memory of a call that a person has ordered. People share one part of the pool.
func (p *Pipeline) countForPerson(ctx context.Context) (_ context.Context, end func()) {
	claim := new(inflight.Claim)
	claim.Copies, claim.Patience = 1, Patience(p.Setup().Config.Limits)
	_ = claim.Open(&p.Memory, "", 0) // A failure comes back from the first thing that is read.
	return claim.In(ctx), claim.Close
}
