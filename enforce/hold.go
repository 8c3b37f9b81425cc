package enforce

import (
	"fmt"
	"net/http"
	"slices"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/wprest"
)

// holdIfNeeded makes an allowed call wait for a person, where one of its capabilities or the call itself asks for that.
func (s *Subject) holdIfNeeded(call *wprest.Call, r *ceilingmap.Requirement, d Decision) Decision {
	if r.Describes {
		return d
	}
	needsApproval := func(capability string) bool {
		return s.Principal.Ceiling.NeedsApproval(capability) && (r.Write || !s.canRead(capability))
	}
	at, mayUse := slices.IndexFunc(d.Capabilities, needsApproval), s.approvalAtRisk(call, r)
	switch {
	case at >= 0:
		d.Lacking = d.Capabilities[at]
		d.Message = fmt.Sprintf("This agent may use the %q capability only with a person's approval.", d.Lacking)
	case mayUse != "":
		d.Lacking = mayUse
		d.Message = fmt.Sprintf("The gateway cannot see what a plugin will do with this call, and this agent may use the %q capability only with a person's approval.", mayUse)
	case s.isDangerous(r) && s.Principal.Autonomous() && !s.Unattended.cover(call, r):
		d.Message = "This call is dangerous, so an autonomous agent needs a person's approval for it."
	default:
		return d
	}
	d.Verdict, d.Reason = Hold, ApprovalRequired
	return d
}

// approvalAtRisk returns a capability that needs approval and that a plugin could use unseen in this call, or "".
func (s *Subject) approvalAtRisk(call *wprest.Call, r *ceilingmap.Requirement) string {
	held := s.Principal.ApprovalHeld()
	// WordPress answers OPTIONS without running a handler.
	if !r.Opaque || call.Method == http.MethodOptions || !r.Write && !principal.GatesReads(held) {
		return ""
	}
	return held
}

// isDangerous counts an own user's write to a route that no rule knows, since that could do anything within the role.
func (s *Subject) isDangerous(r *ceilingmap.Requirement) bool {
	return r.Dangerous || r.Write && len(r.Rules) == 0 && s.Principal.HasOwnUser()
}
