package proxy

import (
	"context"
	"maps"
	"reflect"
	"time"

	"wp-agent-gateway/authn/oauthclient"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/door/oauth"
	"wp-agent-gateway/principal"
)

// reviewPause is the wait after a review of connections has failed, as when the site is down.
const reviewPause = 15 * time.Second

func (g *Gateway) openOAuth(network oauthclient.Network) *oauth.Door {
	return oauth.NewDoor(g.pipeline, g.operator, oauthclient.NewDirectory(oauthclient.Options{
		Registered: g.operator.RegisteredClient, Spend: g.operator.SpendAssertion,
		Documents: func() bool { return g.config().OAuth.ClientDocuments }, Network: network,
	}))
}

// review is what an agent's connections were last held against.
type review struct {
	agent *config.Agent
	user  principal.WordPressUser
	// retryAt is zero unless the review failed.
	retryAt time.Time
}

// reviewConnections has an agent's connections checked whenever its settings or its user
// change, so that none keeps a ceiling that has been widened past its person until the next refresh.
func (g *Gateway) reviewConnections(ctx context.Context) {
	last := map[string]review{}
	every(ctx, time.Second, func(now time.Time) {
		agents := g.config().Agents
		maps.DeleteFunc(last, func(name string, r review) bool { return agents[name] != r.agent })
		for name, agent := range agents {
			if !agent.Connect {
				continue
			}
			next := review{agent: agent}
			if user := g.pipeline.KnownUser(agent.Site, agent.User); user != nil {
				next.user = *user
			}
			if r, ok := last[name]; ok && (now.Before(r.retryAt) || r.retryAt.IsZero() && reflect.DeepEqual(r.user, next.user)) {
				continue
			}
			if err := g.operator.ReviewConnections(ctx, name); err != nil && ctx.Err() == nil {
				g.options.Logger.Warn("an agent's connections could not be checked against their people's rights", "agent", name, "cause", err)
				next.retryAt = time.Now().Add(reviewPause)
			}
			last[name] = next
		}
	})
}
