// Package principal says who is acting and how far they may go.
//
// It does no I/O. Autonomy comes from the operator's configuration and never
// from a request. A ceiling can only be narrowed, its deny-list always wins,
// and the zero value of every type here allows nothing.
package principal

import "slices"

// AuthSource says what stands behind a principal.
type AuthSource string

// The first three sources are autonomous; the last two have a person behind them.
const (
	AgentToken          AuthSource = "agent_token"
	System              AuthSource = "system"
	Runtime             AuthSource = "runtime"
	User                AuthSource = "user"
	ApplicationPassword AuthSource = "application_password"
)

// AuthSources lists every source that a configuration may name.
func AuthSources() []AuthSource {
	return []AuthSource{AgentToken, System, Runtime, User, ApplicationPassword}
}

// Principal is an authenticated agent.
type Principal struct {
	AgentID    string
	AuthSource AuthSource
	// ActingUserID is the WordPress user whose credential is sent, or 0 for a visitor.
	ActingUserID int64
	TokenID      string
	Ceiling      Ceiling
}

// Grants is what the operator wrote about an agent's capabilities.
type Grants struct {
	// Role joins Grant once [Principal.As] has been told what the role holds.
	Role              string
	Grant             []string
	GrantWithApproval []string
	Deny              []string
}

// New returns the principal of an agent, with the ceiling that its autonomy
// and grants give it.
func New(agentID string, source AuthSource, actingUserID int64, grants Grants) Principal {
	p := Principal{AgentID: agentID, AuthSource: source, ActingUserID: actingUserID}
	// An empty grant list that was written down still restricts.
	if p.Autonomous() || grants.Grant != nil || grants.Role != "" {
		p.Ceiling.allow = setOf(slices.Concat([]string{read}, grants.Grant, grants.GrantWithApproval))
	} else {
		p.Ceiling.open = true
	}
	p.Ceiling.role = grants.Role
	p.Ceiling.deny = setOf(grants.Deny)
	p.Ceiling.approval = setOf(grants.GrantWithApproval)
	return p
}

// Autonomous reports whether no person is known to stand behind the principal.
func (p Principal) Autonomous() bool {
	humanBacked := p.AuthSource == User || p.AuthSource == ApplicationPassword
	return !humanBacked || p.ActingUserID == 0
}
