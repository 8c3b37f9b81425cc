// Package enforce decides whether a principal may make a call.
//
// It does no I/O. The zero Decision denies. A capability counts only if the
// ceiling allows it and the acting WordPress user has it. Curation, an
// operator's waivers and an embedding program's [Policy] can each refuse or hold
// what the ceiling allows, and none of them can allow what it refuses.
package enforce

// Verdict is what happens to a call.
type Verdict int

// A held call waits for a person.
const (
	Deny Verdict = iota
	Hold
	Allow
)

func (v Verdict) String() string {
	switch v {
	case Allow:
		return "allow"
	case Hold:
		return "hold"
	}
	return "deny"
}

// Reason says why a call was not simply allowed. Later releases may add reasons.
type Reason string

// The reasons that a [Decision] gives.
const (
	CapabilityNotPermitted Reason = "capability_not_permitted"
	PrincipalUnavailable   Reason = "principal_unavailable"
	ToolNotPermitted       Reason = "tool_not_permitted"
	Unmapped               Reason = "unmapped"
	NeverAllowed           Reason = "never_allowed"
	ApprovalRequired       Reason = "approval_required"
	PolicyDenied           Reason = "policy_denied"
	NotFound               Reason = "not_found"
)

// The reasons that the steps around the decision give.
const (
	AmbiguousRequest Reason = "ambiguous_request"
	InvalidInput     Reason = "invalid_input"
	TooLarge         Reason = "too_large"
	TooSlow          Reason = "too_slow"
	AgentSuspended   Reason = "agent_suspended"
	RateLimited      Reason = "rate_limited"
	BudgetExhausted  Reason = "budget_exhausted"
	ApprovalRejected Reason = "approval_rejected"
	ObjectChanged    Reason = "object_changed"
	ApprovalClosed   Reason = "approval_closed"
	CallerLeft       Reason = "caller_left"
	SiteUnavailable  Reason = "site_unavailable"
	SiteMisbehaved   Reason = "site_misbehaved"
	Unavailable      Reason = "unavailable"
)

// Decision is the verdict on one call, and its grounds.
type Decision struct {
	Verdict Verdict
	Reason  Reason
	// Message tells a model what was missing. Its wording may change; Reason is for programs.
	Message string
	// Capabilities are those that the call uses, or would use.
	Capabilities []string
	// Lacking is the first of them that the principal cannot use, or cannot use alone.
	Lacking string
	// Lacks has all that it cannot use. It is for the operator, since it can tell of an object that the agent may not see.
	Lacks Lacks
	// ForMarkup is set if the call is denied for nothing but markup that it adds.
	ForMarkup bool
	// Observed is the reason for which the call would be refused, were its agent
	// not in observe mode.
	Observed Reason
	// Policy names the agent's policy that refuses or holds the call, if one does.
	Policy string
}
