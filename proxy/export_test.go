package proxy

import "wp-agent-gateway/internal/operator"

// CountCommandsWrites spares a test the minute until the next sweep.
var CountCommandsWrites = (*Gateway).countCommandsWrites

func (g *Gateway) Operator() *operator.Operator { return g.operator }
