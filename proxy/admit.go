package proxy

import (
	"context"
	"errors"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/issuer"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/tokens"
)

// authenticate is step 1.
func (g *Gateway) authenticate(ctx context.Context, x *exchange) error {
	if err := g.admit(ctx, x); err != nil {
		return err
	}
	if x.unacceptable != nil {
		return x.unacceptable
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
	if x.setup, x.agent, x.token = current, current.agents[token.Agent], token; g.audit.Err() != nil {
		return errAudit()
	}
	if _, suspended, err := g.desk.Suspensions.Of(token.Agent); err != nil {
		return errStore()
	} else if suspended {
		return refuse(enforce.AgentSuspended, "This agent is suspended.")
	}
	return nil
}

func tokenRefusal(err error) error {
	switch _, outside := errors.AsType[issuer.Refusal](err); {
	case outside:
		return refuse(enforce.PrincipalUnavailable, "The call was refused because %v.", err)
	case errors.Is(err, tokens.ErrInvalid), errors.Is(err, tokens.ErrExpired), errors.Is(err, tokens.ErrRevoked):
		return refuse(enforce.PrincipalUnavailable, "The call was refused because %v. Ask the operator for a new one.", err)
	case errors.Is(err, issuer.ErrNoKeys):
		return refuse(enforce.Unavailable, "The call was refused because %v.", err)
	case errors.Is(err, tokens.ErrUnavailable):
		return errStore()
	}
	return err
}

func errStore() *refusal {
	return refuse(enforce.Unavailable, "The gateway cannot check tokens at the moment.")
}

func (g *Gateway) checkRate(x *exchange) error {
	limit := x.agent.RateLimit
	if limit == nil || x.operator != "" || x.counted {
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
