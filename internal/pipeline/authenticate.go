package pipeline

import (
	"context"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/wprest"
)

// Caller is the agent that a token names, under the configuration that was in force when it was checked.
type Caller struct {
	setup *Setup
	agent *agent
	token *authn.Token
	// arrivalErr is the error of the request's Arrive.
	arrivalErr error
	// rateLeft is how many requests the rate limit has left.
	rateLeft int
}

func (c *Caller) Config() *config.Config    { return c.setup.Config }
func (c *Caller) Agent() *config.Agent      { return c.agent.Agent }
func (c *Caller) Site() *config.Site        { return c.setup.Config.Sites[c.agent.Site] }
func (c *Caller) Limits() wprest.Limits     { return c.setup.limits }
func (c *Caller) Account() *account.Account { return c.agent.account }

// isGuestOf reports whether the caller is the assistant of another person than the WordPress user that it acts as.
func (c *Caller) isGuestOf(userID int64) bool {
	return c.token.Connection != nil && userID != 0 && c.token.Connection.UserID != userID
}

// authenticate returns the caller whenever the token names an agent, even with an error.
func (p *Pipeline) authenticate(ctx context.Context, request *Request) (*Caller, error) {
	caller, err := p.admit(ctx, request)
	if err != nil {
		return caller, err
	}
	if caller.arrivalErr != nil || request.person != "" || request.task != nil {
		return caller, caller.arrivalErr
	}
	if err := p.checkPause(caller.agent); err != nil {
		return caller, err
	}
	caller.rateLeft, err = p.checkRate(caller.agent)
	return caller, err
}

// Recognize returns the agent that a request's token names, whether or not it may call now. It counts and records nothing.
func (p *Pipeline) Recognize(ctx context.Context, request *Request) (*Caller, error) {
	caller, err := p.checkToken(ctx, func() (*authn.Token, error) { return p.verify(ctx, request) }, request.Arrive)
	switch {
	case err != nil:
		return nil, tokenRefusal(err)
	case caller.agent == nil:
		return nil, refuse(enforce.PrincipalUnavailable, "The token's agent is no longer configured.")
	// The configuration file cannot say this, but a program that embeds the gateway could.
	case caller.token.Claims != "" && !caller.agent.Autonomous():
		return nil, refuse(enforce.PrincipalUnavailable, "An outside issuer's token cannot act as a human-backed agent.")
	case caller.token.Connection != nil:
		if err := checkConnection(request, caller); err != nil {
			return nil, err
		}
	}
	return caller, nil
}

// checkConnection holds an access token to its resource, and to the agent that its person handed over.
func checkConnection(request *Request, caller *Caller) error {
	c := caller.token.Connection
	if !caller.agent.TakesConnection(c.Site) {
		return refuse(enforce.PrincipalUnavailable, "The token's agent no longer takes connections.")
	}
	if c.Resource != "" && c.Resource != request.Resource && !request.AnyResource && request.accepted == nil {
		return refuse(enforce.PrincipalUnavailable, "The token is only for the resource at %s.", c.Resource)
	}
	return nil
}

// admit is the part of authenticate that can be repeated: it counts nothing.
func (p *Pipeline) admit(ctx context.Context, request *Request) (*Caller, error) {
	if request.caller != nil {
		return request.caller, nil
	}
	caller, err := p.Recognize(ctx, request)
	if err != nil {
		return nil, err
	}
	switch _, suspended, err := p.Controls.Suspensions.Of(caller.agent.Name); {
	case err != nil:
		return caller, errStore()
	case suspended:
		return caller, refuse(enforce.AgentSuspended, "This agent is suspended.")
	case p.Controls.Audit.Err() != nil:
		return caller, errAudit()
	}
	return caller, nil
}

// checkToken returns a token and a setup of one and the same configuration. The agent is nil if that lacks it.
// It holds no lock while the token waits for its issuer's keys, and so may have to ask again.
func (p *Pipeline) checkToken(ctx context.Context, verify func() (*authn.Token, error), arrive func(agent string) error) (_ *Caller, err error) {
	for {
		caller := &Caller{setup: p.steadySetup()}
		if caller.token, err = verify(); err == nil {
			if arrive != nil {
				caller.arrivalErr = arrive(caller.token.Agent)
			}
			if caller.agent = caller.setup.agents[caller.token.Agent]; caller.agent == nil {
				caller.setup.awaitReload(ctx, caller.token.IssuedAt)
			}
		}
		if p.steadySetup() == caller.setup {
			return caller, err
		}
	}
}

// checkPause keeps an agent that floods the audit log from filling its disk.
func (p *Pipeline) checkPause(a *agent) error {
	if wait, why := p.Controls.Audit.Pause(a.Name); wait > 0 {
		return refuse(enforce.RateLimited, "This agent is paused, because %s.", why).after(wait)
	}
	return nil
}

func (p *Pipeline) checkRate(a *agent) (left int, err error) {
	limit := a.RateLimit
	if limit == nil {
		return 0, nil
	}
	left, wait := p.rates.Take(a.Name, *limit, time.Now())
	if wait > 0 {
		return left, refuse(enforce.RateLimited, "This agent may make %d requests in %s (rate_limit).", limit.Limit, text.Duration(limit.Per)).after(wait)
	}
	return left, nil
}
