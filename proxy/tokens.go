package proxy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/operator"
)

// IssueToken issues a token for a configured agent, and records that under the name by, a
// person or a program. The signed form cannot be had again.
func (g *Gateway) IssueToken(ctx context.Context, by string, request authn.Request) (signed string, token authn.Token, err error) {
	agent := g.config().Agents[request.Agent]
	if agent == nil {
		return "", authn.Token{}, fmt.Errorf("no agent is named %q", request.Agent)
	}
	token, err = g.operator.IssueToken(ctx, operator.Named(by), agent.Site, request, func(issued string) error {
		signed = issued
		return nil
	})
	return signed, token, err
}

// RevokeToken ends a token that this installation issued, on every replica within a second,
// and records that under the name by. It takes effect even if it cannot be recorded.
func (g *Gateway) RevokeToken(ctx context.Context, by, id string) error {
	_, err := g.operator.RevokeToken(ctx, operator.Named(by), id)
	return err
}

// revokeOrphans ends the tokens of the agents that have left the configuration, so that
// none works again for another agent that is given the name.
func (g *Gateway) revokeOrphans(ctx context.Context, isOrphan func(agent string) bool) {
	all, err := g.state.Tokens.List(ctx)
	for _, token := range all {
		if operator.IsLive(token, time.Now()) && isOrphan(token.Agent) {
			err = errors.Join(err, g.RevokeToken(ctx, control.Gateway, token.ID))
		}
	}
	if err != nil {
		g.options.Logger.Error(`a removed agent's tokens may not have been revoked; run "gateway token revoke --agent" before its name is used again`, "cause", err)
	}
}
