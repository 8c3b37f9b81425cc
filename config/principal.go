package config

import (
	"slices"

	"wp-agent-gateway/principal"
)

// Principal returns the agent acting as the WordPress user with that id.
func (a *Agent) Principal(userID int64) principal.Principal {
	return principal.New(a.Name, a.AuthSource, userID, principal.Grants{Grant: a.Grant, GrantWithApproval: a.GrantWithApproval, Deny: a.Deny})
}

// OfflinePrincipal is Principal without asking the site. Of the user's id, only whether it is 0 shapes a ceiling.
func (a *Agent) OfflinePrincipal() principal.Principal {
	return a.Principal(int64(min(len(a.User), 1)))
}

// Ceiling lists the capabilities that the agent may use alone, and those that
// need approval. "*" stands first for a ceiling that has no allow-list.
func (a *Agent) Ceiling() (alone, withApproval []string) {
	ceiling := a.OfflinePrincipal().Ceiling
	base := "read"
	if ceiling.Allows("*") { // no configuration can name it
		base = "*"
	}
	for _, capability := range slices.Concat([]string{base}, a.Grant, a.GrantWithApproval) {
		list := &alone
		if ceiling.NeedsApproval(capability) {
			list = &withApproval
		}
		if ceiling.Allows(capability) && !slices.Contains(*list, capability) {
			*list = append(*list, capability)
		}
	}
	return alone, withApproval
}
