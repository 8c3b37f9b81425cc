package proxy

import (
	"context"

	"wp-agent-gateway/internal/operator"
)

// CountCommandsWrites spares a test the minute until the next sweep.
func CountCommandsWrites(g *Gateway, ctx context.Context) error {
	return g.pipeline.CountCommandsWrites(ctx)
}

func (g *Gateway) Operator() *operator.Operator { return g.operator }
