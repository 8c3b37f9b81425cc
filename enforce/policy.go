package enforce

import (
	"errors"
	"slices"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/wprest"
)

// Policy is an embedding program's last word. It is asked only about what the
// gateway would allow, and is handed copies, so it can only narrow.
//
// Its methods are called concurrently, and also about calls that are never made, such as
// those behind links and Allow headers. They should be quick, and have no effects.
// The interface will gain no method: a later hook will be an interface of its own.
type Policy interface {
	// Permit refuses a call by returning an error, whose text the agent sees.
	Permit(p principal.Principal, proposal Proposal) error
	// Offer hides a tool by returning false. A hidden tool does not run.
	Offer(p principal.Principal, tool ceilingmap.Tool) bool
}

// Proposal is a call that the gateway would allow, or hold for a person.
type Proposal struct {
	Call *wprest.Call
	// Tool names the ability that the call runs, or else the built-in tool that makes it, if any.
	Tool        string
	Requirement ceilingmap.Requirement
	// Decision is the one that stands if the policy permits the call.
	Decision Decision
}

const notOfferedByPolicy = "The gateway's policy does not offer this tool."

func (s *Subject) askPolicy(call *wprest.Call, r *ceilingmap.Requirement, d Decision) error {
	if s.Policy == nil {
		return nil
	}
	if r.Tool != nil && !s.policyOffers(r.Tool) || r.Via != nil && !s.policyOffers(r.Via) {
		return errors.New(notOfferedByPolicy) //nolint:staticcheck // Agents read it as a sentence.
	}
	d.Capabilities = slices.Clone(d.Capabilities)
	proposal := Proposal{Call: call.Clone(), Requirement: cloneRequirement(*r), Decision: d}
	if r.Tool != nil && !r.Describes {
		proposal.Tool = r.Tool.Name
	} else if r.Via != nil {
		proposal.Tool = r.Via.Name
	}
	return s.Policy.Permit(s.Principal, proposal)
}

func (s *Subject) policyOffers(tool *ceilingmap.Tool) bool {
	return s.Policy == nil || s.Policy.Offer(s.Principal, *cloneTool(tool))
}

// cloneRequirement leaves a policy no way to change the rules, which calls share.
func cloneRequirement(r ceilingmap.Requirement) ceilingmap.Requirement {
	r.Rules, r.Methods, r.Missing = slices.Clone(r.Rules), slices.Clone(r.Methods), r.Missing.Clone()
	r.Tool, r.Via, r.Needs = cloneTool(r.Tool), cloneTool(r.Via), slices.Clone(r.Needs)
	r.Changes = nil
	for i, need := range r.Needs {
		r.Needs[i].AnyOf = cloneLists(need.AnyOf)
	}
	return r
}

func cloneLists(lists [][]string) [][]string {
	clone := slices.Clone(lists)
	for i, list := range lists {
		clone[i] = slices.Clone(list)
	}
	return clone
}

func cloneTool(tool *ceilingmap.Tool) *ceilingmap.Tool {
	if tool == nil {
		return nil
	}
	clone := *tool
	clone.Requires, clone.SensitiveParameters = slices.Clone(tool.Requires), slices.Clone(tool.SensitiveParameters)
	clone.RequiresAny = cloneLists(tool.RequiresAny)
	clone.InputSchema, clone.Described = tool.InputSchema.Clone(), tool.Described.Clone()
	return &clone
}
