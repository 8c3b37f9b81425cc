package oauth

import (
	"net/http"
	"time"

	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/internal/memory/strangers"
)

// limits bound how often the endpoints are served. Each kind of request has its own, so that a flood of one leaves the others alone.
type limits struct {
	metadata, registrations, authorizations, strangers, connections *strangers.Limiter
}

// newLimits leaves each address room for a hosted assistant, whose users all share a few.
func newLimits() limits {
	forStrangers := func() *strangers.Limiter {
		return strangers.New(strangers.Rate{Every: time.Second / 2, Burst: 100}, strangers.Rate{Every: time.Second / 50, Burst: 1000})
	}
	return limits{
		registrations: forStrangers(), authorizations: forStrangers(), strangers: forStrangers(),
		// Clients read the metadata before each refresh, and it costs next to nothing.
		metadata: strangers.New(strangers.Rate{Every: time.Second / 50, Burst: 500}, strangers.Rate{Every: time.Second / 5000, Burst: 10000}),
		// A refresh asks the site about its person.
		connections: strangers.New(strangers.Rate{Every: 10 * time.Second, Burst: 60}, strangers.Rate{Every: time.Second / 200, Burst: 10000}),
	}
}

// within counts the request against its address.
func (q *request) within(limiter *strangers.Limiter) error {
	return q.tooFastUnless(limiter.Allow(q.HTTP))
}

func (q *request) tooFastUnless(allowed bool) error {
	if allowed {
		return nil
	}
	q.Header().Set("Retry-After", "10")
	return &failure{grant.Refuse(tooManyRequests, "there have been too many such requests; try again in a moment"), http.StatusTooManyRequests}
}

// tooManyRequests is the code that the MCP SDKs know for a 429.
const tooManyRequests = "too_many_requests"
