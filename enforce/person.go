package enforce

import (
	"cmp"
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
	ceiling, needed := agent.Principal.Ceiling, p.within(agent)
	// What the agent's user lacks counts too, since it may be given that any day. But a grant that
	// nobody holds, such as one of a plugin that is not active, must not stop an administrator.
	if !p.Holds("manage_options") {
		needed = append(needed, slices.DeleteFunc(slices.Clone(named), func(capability string) bool { return !ceiling.Allows(capability) })...)
	}
	if !p.IsTheUser() {
		needed = append(needed, agent.askedOfGuests()...)
	}
	return p.decideAll("Handing over this agent", needed)
}

// askedOfGuests lists what a person needs, besides the ceiling, to hand over an agent whose user is somebody else.
func (s *Subject) askedOfGuests() (needed []string) {
	if madeForIt := s.Principal.Ceiling.Restricted() && s.Principal.HasOwnUser(); madeForIt {
		return nil
	}
	// Only an autonomous agent that is held to its ceiling can be kept from its user's profile.
	if !s.Principal.Autonomous() || s.Observe {
		needed = append(needed, "edit_users")
	}
	// An agent that writes posts may comment too, in its user's name.
	if s.Can("edit_posts") {
		needed = append(needed, "moderate_comments")
	}
	return needed
}

// GuestHolds reports whether handing the agent over has shown that a person, who is not its user, holds a capability.
func (s *Subject) GuestHolds(capability string) bool {
	return s.Can(capability) || slices.Contains(s.askedOfGuests(), capability)
}

// within lists the capabilities that an agent can use, with or without approval.
func (p Person) within(agent *Subject) []string {
	ceiling := agent.Principal.Ceiling
	if !ceiling.Restricted() || agent.Observe {
		return p.userHolds()
	}
	return slices.DeleteFunc(p.userShows(), func(capability string) bool { return !ceiling.Allows(capability) })
}

// userShows lists the capabilities that the agent's user is known to hold.
func (p Person) userShows() []string {
	return principal.WordPressUser{Capabilities: p.Acting.UserCapabilities, Roles: p.Acting.User.Roles}.Held()
}

// userHolds is userShows, with an administrator's rights for a user who may hold more than it shows.
func (p Person) userHolds() []string {
	if p.Acting.User.Doubt == "" || p.IsTheUser() {
		return p.userShows()
	}
	return append(p.userShows(), "manage_options")
}

// IsTheUser reports whether the agent borrows this very person's account. Its objects are then the person's own.
func (p Person) IsTheUser() bool { return p.Own.UserID == p.Acting.UserID }

// withOthersForms adds what it takes to use the capabilities on the objects of the agent's user.
func (p Person) withOthersForms(capabilities []string) []string {
	all := slices.Clone(capabilities)
	if !p.IsTheUser() {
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

// Decide judges an agent's call as the person's own. r is what the call needs of the person, for whom the agent's objects are another user's.
// agent may be nil. The verdict is never Hold.
func (p Person) Decide(r *ceilingmap.Requirement, agent *Subject) Decision {
	d, unseen := Decision{Verdict: Allow}, r.Opaque || !r.Mapped() || r.Never != "" || r.Missing != nil
	for _, need := range r.Needs {
		if len(need.AnyOf) == 0 {
			unseen = true
			continue
		}
		used, lacking := p.subject().choose(p.asTheirs(need))
		if lacking != "" {
			return Decision{Reason: CapabilityNotPermitted, Message: PersonLacks(cmp.Or(need.Action, "Storing that markup"), lacking), Lacking: lacking}
		}
		d.Capabilities = append(d.Capabilities, used...)
	}
	whole := d
	switch {
	case unseen, !r.Write && agent == nil:
		whole = p.DecideUnseen()
	case !r.Write:
		// The reply will hold all that the agent may see, and the rules can say only afterwards what that is.
		whole = p.decideAll("Letting this agent read that", p.within(agent))
	}
	if whole.Verdict != Allow {
		return whole
	}
	return d
}

// DecideUnseen judges a call that the gateway cannot see into. It runs with all that the agent's user holds.
func (p Person) DecideUnseen() Decision {
	d := p.decideAll("So it", p.userHolds())
	if d.Verdict != Allow {
		d.Message = "The gateway cannot tell all that this call does, and it runs with every right of the agent's WordPress user. " + d.Message
	}
	return d
}

// subject is the person with no ceiling but their own capabilities.
func (p Person) subject() *Subject {
	return &Subject{Principal: principal.New("person", principal.User, p.Own.UserID, principal.Grants{}), UserCapabilities: p.Own.UserCapabilities}
}

// asTheirs adjusts a need to the fact that the agent's user makes the call.
func (p Person) asTheirs(need ceilingmap.Need) ceilingmap.Need {
	// WordPress strips markup for a user who may not store it.
	filtered := !p.Acting.UserCapabilities["unfiltered_html"] && p.Acting.User.Doubt == ""
	options := make([][]string, len(need.AnyOf))
	for i, option := range need.AnyOf {
		options[i] = slices.DeleteFunc(slices.Clone(option), func(capability string) bool { return filtered && capability == "unfiltered_html" })
		if !need.IsCores() {
			// Only core's rules know whose object a call is about.
			options[i] = p.withOthersForms(options[i])
		}
	}
	need.AnyOf = options
	return need
}
