package pipeline

import (
	"errors"
	"net/http"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/wp/abilities"
	"wp-agent-gateway/internal/wp/schema"
	"wp-agent-gateway/internal/wp/shape"
)

// validate checks the input of each ability, and the paging of a list of them.
func (p *Pipeline) validate(r *resolution) error {
	for i := range r.items {
		it := &r.items[i]
		if it.requirement.Catalog {
			if _, _, ok := shape.Paging(it.call.Params); !ok {
				return refuse(enforce.InvalidInput, "page must be a number from 1, and per_page one from 1 to 100.")
			}
		}
		if tool := it.requirement.Tool; tool != nil && !it.requirement.Describes {
			if err := p.validateInput(r, it); err != nil {
				return err
			}
		}
	}
	return nil
}

// validateInput allows for what WordPress does to input over REST: it reads some from the query, and coerces types.
func (p *Pipeline) validateInput(r *resolution, it *item) error {
	call, inputSchema := it.call, it.requirement.Tool.InputSchema
	if call.Method == http.MethodHead {
		return refuse(enforce.InvalidInput, "An ability does not run by HEAD.")
	}
	var unspellable error
	check := p.schemas.CheckUncoerced
	if r.channel == nil {
		check = p.schemas.Check
		if call.Reads() || call.Method == http.MethodDelete {
			it.leftAsText, unspellable = abilities.InputInQuery(call, &p.schemas, inputSchema, abilities.RestoresTypes(r.session.Index))
		}
	}
	if fault := check(inputSchema, call.Params["input"]); fault != nil {
		return refuseInput("The ability's input is invalid", fault)
	}
	if fault, ok := errors.AsType[*schema.Fault](unspellable); ok {
		return refuseInput("The ability takes its input from the query, which cannot carry it", fault)
	}
	return unspellable
}

func refuseInput(what string, fault *schema.Fault) error {
	refusal := refuse(enforce.InvalidInput, "%s at %s: %s", what, fault.Path, fault.Problem)
	refusal.field = fault.Path
	return refusal
}
