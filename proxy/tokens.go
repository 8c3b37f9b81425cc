package proxy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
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

// revokeOrphans ends the tokens of the agents that have left the configuration, so that none works again for another
// agent that is given the name, and likewise the connections of an agent that takes none any more. At a reload it
// looks only at the agents of old, since another replica may know of newer ones. At the start, old is nil.
func (g *Gateway) revokeOrphans(ctx context.Context, old, cfg *config.Config) {
	lost := map[string]bool{}
	if old != nil {
		for name, was := range old.Agents {
			if now := cfg.Agents[name]; now == nil || was.Connect && !now.TakesConnection(was.Site) {
				lost[name] = true
			}
		}
		if len(lost) == 0 {
			return
		}
	}
	isOrphan := func(token authn.Token) bool {
		agent := cfg.Agents[token.Agent]
		return (old == nil || lost[token.Agent]) && (agent == nil || token.Connection != nil && !agent.TakesConnection(token.Connection.Site))
	}
	all, err := g.state.Tokens.List(ctx)
	for _, token := range all {
		if operator.IsLive(token, time.Now()) && isOrphan(token) {
			err = errors.Join(err, g.RevokeToken(ctx, control.Gateway, token.ID))
		}
	}
	if err != nil {
		g.options.Logger.Error(`a removed agent's tokens may not have been revoked; run "gateway token revoke --agent" before its name is used again`, "cause", err)
	}
}
