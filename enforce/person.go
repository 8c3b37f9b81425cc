package enforce

import (
	"fmt"
	"slices"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/principal"
)

// Person is somebody who vouches for what an agent's WordPress user does. They may vouch only for what they could do themselves.
type Person struct {
	// Own is the site as it describes itself to the person, and Acting as it does to the agent's user.
	Own, Acting *ceilingmap.Map
}

// PersonLacks tells a person that something, whose name can start a sentence, needs a capability.
func PersonLacks(what, capability string) string {
	return fmt.Sprintf("%s needs the %q capability, which your WordPress account does not have.", what, capability)
}

// Holds reports whether the person has a capability.
func (p Person) Holds(capability string) bool { return p.Own.UserCapabilities[capability] }

// DecideHandover judges whether the person may give an assistant all that an agent can do, with or without approval.
// named lists the capabilities that the agent's configuration grants.
func (p Person) DecideHandover(agent *Subject, named []string) Decision {
	if p.Acting.UserID == 0 {
		return Decision{Verdict: Allow}
	}
	ceiling := agent.Principal.Ceiling
	needed := p.userHolds()
	if ceiling.Restricted() && !agent.Observe {
		needed = slices.DeleteFunc(p.userShows(), func(capability string) bool { return !ceiling.Allows(capability) })
	}
	// What the agent's user lacks counts too, since it may be given that any day. But a grant that
	// nobody holds, such as one of a plugin that is not active, must not stop an administrator.
	if !p.Holds("manage_options") {
		needed = append(needed, slices.DeleteFunc(slices.Clone(named), func(capability string) bool { return !ceiling.Allows(capability) })...)
	}
	return p.decideAll("Handing over this agent", needed)
}

// userShows lists the capabilities that the agent's user is known to hold.
func (p Person) userShows() []string {
	return principal.WordPressUser{Capabilities: p.Acting.UserCapabilities, Roles: p.Acting.User.Roles}.Held()
}

// userHolds is userShows, with an administrator's rights for a user who may hold more than it shows.
func (p Person) userHolds() []string {
	if p.Acting.User.Doubt == "" || p.isTheUser() {
		return p.userShows()
	}
	return append(p.userShows(), "manage_options")
}

// isTheUser reports whether the agent borrows this very person's account. Its objects are then the person's own.
func (p Person) isTheUser() bool { return p.Own.UserID == p.Acting.UserID }

// withOthersForms adds what it takes to use the capabilities on the objects of the agent's user.
func (p Person) withOthersForms(capabilities []string) []string {
	all := slices.Clone(capabilities)
	if !p.isTheUser() {
		for _, capability := range capabilities {
			all = append(all, p.Acting.OthersForms(capability)...)
		}
	}
	return all
}

// decideAll allows a person who holds every one of the capabilities, also for the objects of the agent's user.
func (p Person) decideAll(what string, capabilities []string) Decision {
	for _, capability := range p.withOthersForms(capabilities) {
		if !p.Holds(capability) {
			return Decision{Reason: CapabilityNotPermitted, Message: PersonLacks(what, capability), Lacking: capability}
		}
	}
	return Decision{Verdict: Allow}
}
