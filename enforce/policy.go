package enforce

import (
	"errors"
	"slices"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/wprest"
)

// Policy is an embedding program's last word. It is asked only about what the
// gateway would allow, and is handed copies, so it can only narrow. Its methods
// are called concurrently, and also about calls behind links and Allow headers.
type Policy interface {
	// Permit refuses a call by returning an error, whose text the agent sees.
	Permit(p principal.Principal, proposal Proposal) error
	// Offer hides a tool by returning false. A hidden tool does not run.
	Offer(p principal.Principal, tool ceilingmap.Tool) bool
}

// Proposal is a call that the ceiling allows.
type Proposal struct {
	Call *wprest.Call
	// Tool names the ability that the call runs, or else the built-in tool that makes it, if any.
	Tool         string
	Capabilities []string
	Write        bool
	Dangerous    bool
}

const notOfferedByPolicy = "The gateway's policy does not offer this tool."

func (s *Subject) askPolicy(call *wprest.Call, r *ceilingmap.Requirement, d Decision) error {
	if s.Policy == nil {
		return nil
	}
	proposal := Proposal{Call: call.Clone(), Capabilities: slices.Clone(d.Capabilities), Write: r.Write, Dangerous: r.Dangerous}
	if r.Tool != nil && !s.policyOffers(r.Tool) || r.Via != nil && !s.policyOffers(r.Via) {
		return errors.New(notOfferedByPolicy) //nolint:staticcheck // Agents read it as a sentence.
	}
	if r.Tool != nil && !r.Describes {
		proposal.Tool = r.Tool.Name
	} else if r.Via != nil {
		proposal.Tool = r.Via.Name
	}
	return s.Policy.Permit(s.Principal, proposal)
}

func (s *Subject) policyOffers(tool *ceilingmap.Tool) bool {
	if s.Policy == nil {
		return true
	}
	clone := *tool
	clone.Requires, clone.SensitiveParameters = slices.Clone(tool.Requires), slices.Clone(tool.SensitiveParameters)
	clone.InputSchema, clone.Described = tool.InputSchema.Clone(), tool.Described.Clone()
	return s.Policy.Offer(s.Principal, clone)
}
