package pipeline

import (
	"net/http"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/wp/abilities"
	"wp-agent-gateway/internal/wp/shape"
	"wp-agent-gateway/wprest"
)

// validate checks the input of each ability, and the paging of a list of them.
func (p *Pipeline) validate(r *resolution) error {
	for _, it := range r.items {
		if it.requirement.Catalog {
			if _, _, ok := shape.Paging(it.call.Params); !ok {
				return refuse(enforce.InvalidInput, "page must be a number from 1, and per_page one from 1 to 100.")
			}
		}
		if tool := it.requirement.Tool; tool != nil && !it.requirement.Describes {
			if err := p.validateInput(it.call, tool, r.channel == nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// validateInput allows for what WordPress does to input over REST: it reads some from the query, and coerces types.
func (p *Pipeline) validateInput(call *wprest.Call, tool *ceilingmap.Tool, overREST bool) error {
	if call.Method == http.MethodHead {
		return refuse(enforce.InvalidInput, "An ability does not run by HEAD.")
	}
	var unspellable error
	check := p.schemas.CheckUncoerced
	if overREST {
		check = p.schemas.Check
		if call.Reads() || call.Method == http.MethodDelete {
			unspellable = abilities.InputInQuery(call, tool.InputSchema)
		}
	}
	if fault := check(tool.InputSchema, call.Params["input"]); fault != nil {
		refusal := refuse(enforce.InvalidInput, "The ability's input is invalid at %s: %s", fault.Path, fault.Problem)
		refusal.field = fault.Path
		return refusal
	}
	return unspellable
}
