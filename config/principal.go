package config

import "wp-agent-gateway/principal"

// Principal returns the agent acting as the WordPress user with that id.
func (a *Agent) Principal(userID int64) principal.Principal {
	return principal.New(a.Name, a.AuthSource, userID, principal.Grants{Grant: a.Grant, GrantWithApproval: a.GrantWithApproval, Deny: a.Deny})
}

// Autonomous reports whether no person stands behind the agent.
func (a *Agent) Autonomous() bool { return a.asAnyUser().Autonomous() }

// Ceiling is the agent's ceiling, before a token narrows it.
func (a *Agent) Ceiling() principal.Ceiling { return a.asAnyUser().Ceiling }

// asAnyUser need not ask the site: of a user's id, only whether it is 0 shapes a principal.
func (a *Agent) asAnyUser() principal.Principal {
	if a.User == "" {
		return a.Principal(0)
	}
	return a.Principal(1)
}
