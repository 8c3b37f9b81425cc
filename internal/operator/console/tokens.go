package console

import (
	"context"
	"errors"
	"slices"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/state/store"
)

type tokenRow struct {
	authn.Token
	Used store.Use
}

// Narrowed tells a token that may only read from one that has its agent's whole ceiling.
func (t tokenRow) Narrowed() bool { return t.Only != nil }

// justRevoked is how long an agent's page confirms a revocation.
const justRevoked = 5 * time.Minute

// tokens returns, by agent, those that work, the last used first, and those that have just been revoked.
func (c *console) tokens(r *request) (live, revoked map[string][]tokenRow, _ error) {
	tokens, err := c.Operator.ListTokens(r.Context(), r.actor)
	if err != nil {
		return nil, nil, err
	}
	uses, err := c.Operator.TokenUses(r.Context(), r.actor)
	if err != nil {
		return nil, nil, err
	}
	live, revoked = map[string][]tokenRow{}, map[string][]tokenRow{}
	for _, token := range slices.Backward(tokens) {
		row := tokenRow{Token: token, Used: uses[token.ID]}
		if operator.IsLive(token, c.Now()) {
			live[token.Agent] = append(live[token.Agent], row)
		} else if c.Now().Sub(token.RevokedAt) < justRevoked {
			revoked[token.Agent] = append(revoked[token.Agent], row)
		}
	}
	for _, rows := range live {
		slices.SortStableFunc(rows, func(a, b tokenRow) int { return b.Used.At.Compare(a.Used.At) })
	}
	return live, revoked, nil
}

func (c *console) revoke(r *request) error {
	revoked, err := c.Operator.RevokeToken(context.WithoutCancel(r.Context()), r.actor, r.PathValue("id"))
	if errors.Is(err, store.ErrUnknownToken) {
		return errNoPage
	} else if err != nil {
		return err
	}
	return c.redirect(r, "/agents/"+revoked[0].Agent)
}
