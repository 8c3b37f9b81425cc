package mcp

import (
	"context"
	"errors"

	"wp-agent-gateway/internal/door/mcp/tools"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// entry says what became of one object.
type entry struct {
	tools.Object
	Outcome string `json:"outcome"`
	Result  any    `json:"result,omitzero"`
	Cause   string `json:"cause,omitzero"`
}

func (b *toolbox) Each(ctx context.Context, _ string, objects []tools.Object, do func(context.Context, int) (any, error)) (any, error) {
	if len(objects) > tools.MostObjects {
		return nil, wprest.Refuse(wprest.ErrInvalid, "One call changes at most %d objects, and this one names %d. Nothing was changed.", tools.MostObjects, len(objects))
	}
	counts, entries := map[string]int{}, make([]entry, len(objects))
	for i, object := range objects {
		e := entry{Object: object, Outcome: "done"}
		result, err := do(ctx, i)
		if failure, ok := errors.AsType[*Failure](err); ok {
			e.Outcome, e.Cause = "refused", failure.Text
			if rawjson.At(failure.Detail, "data", "approval").Kind() == '{' {
				e.Outcome = "held"
			}
		} else if err != nil {
			e.Outcome, e.Cause = "failed", err.Error()
		} else {
			e.Result = result
		}
		counts[e.Outcome]++
		entries[i] = e
	}
	return rawjson.Encode(map[string]any{"counts": counts, "objects": entries}), nil
}
