package proxy

import (
	"context"
	"net/http"

	"wp-agent-gateway/authn/oauthclient"
	"wp-agent-gateway/internal/operator"
)

// CountCommandsWrites spares a test the minute until the next sweep.
func CountCommandsWrites(g *Gateway, ctx context.Context) error {
	return g.pipeline.CountCommandsWrites(ctx)
}

func (g *Gateway) Operator() *operator.Operator { return g.operator }

// OAuthDoorOn returns the gateway's OAuth door as it is on another network.
func OAuthDoorOn(g *Gateway, network oauthclient.Network) http.Handler { return g.openOAuth(network) }
