package proxy

import (
	"context"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/mcp/tools"
)

// recheck lets a built-in tool narrow a write that is about to run to what is still as the
// tool found it. It is for writes on many objects, which no one snapshot guards.
func (*Gateway) recheck(ctx context.Context, x *exchange) error {
	if x.via == nil || !x.writes() {
		return nil
	}
	tool, it := tools.Named(x.via.Name), x.items[0]
	willBeHeld := x.accepted == nil && it.decision.Verdict != enforce.Allow
	if tool == nil || tool.Recheck == nil || willBeHeld {
		return nil
	}
	narrowed, err := tool.Recheck(ctx, x, it.call)
	if err != nil {
		return err
	}
	if narrowed == nil {
		return refuse(enforce.ObjectChanged, "Everything that the call was to change has been changed since it was listed, so nothing was sent.")
	}
	x.call, it.call = narrowed, narrowed
	return nil
}
