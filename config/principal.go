package config

import "wp-agent-gateway/principal"

// PrincipalAs returns the agent acting as a user that its site has described.
func (a *Agent) PrincipalAs(user principal.WordPressUser) principal.Principal {
	return a.Principal(user.ID).As(user)
}

// Principal returns the agent acting as the WordPress user with that id. It lacks what a role holds, and assumes surplus.
func (a *Agent) Principal(userID int64) principal.Principal {
	return principal.New(a.Name, a.AuthSource, userID, principal.Grants{Role: a.Role, Grant: a.Grant, GrantWithApproval: a.GrantWithApproval, Deny: a.Deny})
}

// Autonomous reports whether no person stands behind the agent.
func (a *Agent) Autonomous() bool { return a.asAnyUser().Autonomous() }

// Ceiling is the agent's ceiling, before a token narrows it. It lacks what a role holds, which only the site knows.
func (a *Agent) Ceiling() principal.Ceiling { return a.asAnyUser().Ceiling }

// asAnyUser need not ask the site: of a user's id, only whether it is 0 shapes a principal.
func (a *Agent) asAnyUser() principal.Principal {
	if a.User == "" {
		return a.Principal(0)
	}
	return a.Principal(1)
}
