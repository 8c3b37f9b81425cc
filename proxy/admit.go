package proxy

import (
	"context"
	"errors"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/text"
)

// authenticate is step 1.
func (g *Gateway) authenticate(ctx context.Context, x *exchange) error {
	if err := g.admit(ctx, x); err != nil {
		return err
	}
	if x.unacceptable != nil {
		return x.unacceptable
	}
	if x.operator != "" || x.counted {
		return nil
	}
	if err := g.checkPause(x); err != nil {
		return err
	}
	return g.checkRate(x)
}

// admit finds the token's agent in the configuration as it is now.
func (g *Gateway) admit(ctx context.Context, x *exchange) error {
	if x.credential == nil && x.agent != nil {
		return nil // an undo or an explanation, which names its agent
	}
	token, current, err := g.checkToken(ctx, x)
	if err != nil {
		// The MCP door asks twice, and a bad token is not worth a second fetch of keys.
		x.credential = func(context.Context) (*authn.Token, error) { return nil, err }
		return tokenRefusal(err)
	}
	if current.agents[token.Agent] == nil {
		return refuse(enforce.PrincipalUnavailable, "The token's agent is no longer configured.")
	}
	// The configuration file cannot say this, but a program that embeds the gateway could.
	if token.Claims != "" && !current.agents[token.Agent].Autonomous() {
		return refuse(enforce.PrincipalUnavailable, "An outside issuer's token cannot act as a human-backed agent.")
	}
	x.setup, x.agent, x.token = current, current.agents[token.Agent], token
	if _, suspended, err := g.controls.Suspensions.Of(token.Agent); err != nil {
		return errStore()
	} else if suspended {
		return refuse(enforce.AgentSuspended, "This agent is suspended.")
	}
	if g.audit.Err() != nil {
		return errAudit()
	}
	return nil
}

// shutsOut is true for the refusal of a bad token or a suspended agent. It stands
// while the log cannot be written, since trying again later would not help.
func shutsOut(r *refusal) bool {
	return r != nil && (r.reason == enforce.PrincipalUnavailable || r.reason == enforce.AgentSuspended)
}

func tokenRefusal(err error) error {
	switch _, outside := errors.AsType[issuer.Refusal](err); {
	case outside:
		return refuse(enforce.PrincipalUnavailable, "The call was refused because %v.", err)
	case errors.Is(err, authn.ErrInvalid), errors.Is(err, authn.ErrExpired), errors.Is(err, authn.ErrRevoked):
		return refuse(enforce.PrincipalUnavailable, "The call was refused because %v. Ask the operator for a new one.", err)
	case errors.Is(err, issuer.ErrNoKeys):
		return refuse(enforce.Unavailable, "The call was refused because %v.", err)
	case errors.Is(err, authn.ErrUnavailable):
		return errStore()
	}
	return err
}

func errStore() *refusal {
	return refuse(enforce.Unavailable, "The gateway cannot check tokens at the moment.")
}

// checkPause keeps an agent that floods the audit log from filling its disk.
func (g *Gateway) checkPause(x *exchange) error {
	wait, why := g.audit.Pause(x.agent.Name)
	if wait == 0 {
		return nil
	}
	refused := refuse(enforce.RateLimited, "This agent is paused, because %s.", why)
	refused.retryAfter = wait
	return refused
}

func (g *Gateway) checkRate(x *exchange) error {
	limit := x.agent.RateLimit
	if limit == nil {
		return nil
	}
	var wait time.Duration
	if x.rateLeft, wait = g.rates.Take(x.agent.Name, *limit, x.start); wait == 0 {
		return nil
	}
	refused := refuse(enforce.RateLimited, "This agent may make %d requests in %s (rate_limit).", limit.Limit, text.Duration(limit.Per))
	refused.retryAfter = wait
	return refused
}
