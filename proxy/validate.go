package proxy

import (
	"context"
	"net/http"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/wp/abilities"
	"wp-agent-gateway/internal/wp/shape"
)

// validate is step 5.
func (g *Gateway) validate(_ context.Context, x *exchange) error {
	for _, it := range x.items {
		r := it.requirement
		if r.Catalog {
			if _, _, ok := shape.Paging(it.call.Params); !ok {
				return refuse(enforce.InvalidInput, "page must be a number from 1, and per_page one from 1 to 100.")
			}
		}
		if r.Tool == nil || r.Describes {
			continue
		}
		if it.call.Method == http.MethodHead {
			return refuse(enforce.InvalidInput, "An ability does not run by HEAD.")
		}
		var unspellable error
		if x.carrier == nil && (it.call.Reads() || it.call.Method == http.MethodDelete) {
			unspellable = abilities.InputInQuery(it.call, r.Tool.InputSchema)
		}
		check := g.schemas.Check
		if x.carrier != nil {
			check = g.schemas.CheckUncoerced
		}
		if fault := check(r.Tool.InputSchema, it.call.Params["input"]); fault != nil {
			refused := refuse(enforce.InvalidInput, "The ability's input is invalid at %s: %s", fault.Path, fault.Problem)
			refused.field = fault.Path
			return refused
		}
		if unspellable != nil {
			return unspellable
		}
	}
	return nil
}
