package enforce

import (
	"slices"

	"wp-agent-gateway/principal"
)

// MaySeeAgain reports whether a kept reply may be given to p, who acts as the same WordPress
// user as when it was made. madeWith is the capabilities that the reply was cut down to.
// Only the ceiling counts, so that the reply can be had while the site is down.
func MaySeeAgain(p principal.Principal, madeWith []string) bool {
	return p.AgentID != "" && !slices.ContainsFunc(madeWith, func(capability string) bool { return !p.Ceiling.Allows(capability) })
}
