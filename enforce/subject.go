package enforce

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/wprest"
)

// Subject is a principal with all else that decides its calls.
type Subject struct {
	Principal principal.Principal
	// UserCapabilities are the acting WordPress user's own.
	UserCapabilities map[string]bool
	Curation         Curation
	Unattended       Waivers
	// Observe forwards what the ceiling and curation would refuse.
	Observe bool
	// Policies are the agent's own, and Now is the time that they see.
	Policies []AgentPolicy
	Now      time.Time
	// Policy may be nil.
	Policy Policy
}

// Can reports whether the ceiling allows the capability and the acting user has it.
func (s *Subject) Can(capability string) bool {
	return s.Principal.Ceiling.Allows(capability) && s.UserCapabilities[capability]
}

// CanAlone is Can, for a capability that also needs nobody's approval.
func (s *Subject) CanAlone(capability string) bool {
	return s.Can(capability) && !s.Principal.Ceiling.NeedsApproval(capability)
}

// canRead is CanAlone for a read. A capability that gates only changes needs no approval for one.
func (s *Subject) canRead(capability string) bool {
	return s.CanAlone(capability) || s.Can(capability) && !principal.GatesReads(capability)
}

// Adjusts reports whether a call must be sent as the rules have adjusted it, because WordPress would do more for the user than the subject may alone.
func (s *Subject) Adjusts(r *ceilingmap.Requirement) bool {
	return s.Bounded() || r.Write && s.Principal.ApprovalHeld() != "" && !s.Observe
}

// Bounded reports whether the site's reply to the acting user can hold more than the
// subject may see, and must therefore be cut down to the ceiling.
func (s *Subject) Bounded() bool {
	return s.Principal.SeesLessThanItsUser() && !s.Observe
}

// SeesWhatItsUserSees reports whether WordPress's own checks of a read are all that core's rules would
// make, and no policy or record of an observed agent waits for what those rules find.
func (s *Subject) SeesWhatItsUserSees() bool {
	return s.Principal.HasOwnUser() && !s.Principal.SeesLessThanItsUser() && !s.Observe && !s.PolicesReads() && s.Policy == nil
}

// MaySee judges a part of the site's reply, such as a row of a list. Nobody can approve such a part.
func (s *Subject) MaySee(need ceilingmap.Need) bool { return !s.Bounded() || need.MetBy(s.canRead) }

// MayBeOffered judges a link in the site's reply that invites an action. One that needs approval may stay.
func (s *Subject) MayBeOffered(need ceilingmap.Need) bool { return !s.Bounded() || need.MetBy(s.Can) }

// Decide judges one call.
func (s *Subject) Decide(call *wprest.Call, r *ceilingmap.Requirement) Decision {
	if s == nil || s.Principal.AgentID == "" {
		return Decision{Reason: PrincipalUnavailable, Message: "No agent was authenticated."}
	}
	if r.Never != "" {
		return Decision{Reason: NeverAllowed, Message: r.Never}
	}
	if d, void := s.voidCeiling(); void {
		return d
	}
	d := s.weigh(r)
	if d.Verdict == Deny && s.Observe {
		if d.Reason != NotFound {
			d.Observed = d.Reason
		}
		d.Verdict, d.Reason, d.ForMarkup = Allow, "", false
	}
	if d.Verdict == Deny {
		return d
	}
	if d = s.applyPolicies(call, r, s.holdIfNeeded(call, r, d)); d.Verdict == Deny {
		return d
	}
	if err := s.askPolicy(call, r, d); err != nil {
		return Decision{Reason: PolicyDenied, Message: err.Error(), Capabilities: d.Capabilities}
	}
	return d
}

// voidCeiling denies all, in any mode, to a principal whose ceiling is a role that its user does not have alone.
func (s *Subject) voidCeiling() (_ Decision, void bool) {
	mismatch := s.Principal.RoleMismatch()
	return Decision{Reason: CapabilityNotPermitted, Message: mismatch + " No call will work until an operator has set that right."}, mismatch != ""
}

// weigh applies curation, then the ceiling and the user's own rights.
func (s *Subject) weigh(r *ceilingmap.Requirement) Decision {
	d := Decision{Verdict: Allow}
	refuse := func(reason Reason, message, lacking string) {
		if d.Verdict == Allow {
			d.Verdict, d.Reason, d.Message, d.Lacking = Deny, reason, message, lacking
		}
		d.ForMarkup = false
	}
	restricted := s.Principal.Ceiling.Restricted()
	for _, tool := range []*ceilingmap.Tool{r.Via, r.Tool} {
		if why := s.Curation.removes(tool, s.Principal.Autonomous()); why != "" {
			refuse(ToolNotPermitted, fmt.Sprintf("The tool %.80q is not offered to this agent: %s.", tool.Name, why), "")
		}
	}
	if r.Missing != nil && restricted {
		refuse(NotFound, "The site has no such object.", "")
	}
	for _, need := range r.Needs {
		capabilities, lacking := s.choose(need)
		for _, capability := range capabilities {
			if !slices.Contains(d.Capabilities, capability) {
				d.Capabilities = append(d.Capabilities, capability)
			}
		}
		instead := slices.IndexFunc(need.Concealed, func(capability string) bool { return !s.Can(capability) })
		switch {
		case !restricted && s.Principal.InDoubt() && need.IsCores():
			// WordPress checks this itself, and knows what the map does not.
		case lacking != "" && instead >= 0:
			refuse(CapabilityNotPermitted, concealedMessage(need.Action, need.Concealed[instead]), need.Concealed[instead])
			s.noteLacks(&d.Lacks, capabilities)
		case lacking != "":
			s.noteLacks(&d.Lacks, capabilities)
			forMarkup := need.ForMarkup && (d.Verdict == Allow || d.ForMarkup)
			refuse(CapabilityNotPermitted, s.lackMessage(need.Action, lacking), lacking)
			d.ForMarkup = forMarkup
		case len(need.AnyOf) == 0 && restricted:
			refuse(CapabilityNotPermitted, need.Action+" cannot be checked: it concerns something that does not exist, or that the gateway cannot see.", "")
		}
	}
	switch {
	case r.Mapped(), !restricted:
	case r.Opaque && s.Principal.HasOwnUser():
		// WordPress holds this user to the ceiling.
	case r.Opaque && s.Principal.HasSurplus():
		refuse(Unmapped, strings.TrimSuffix(r.Unmapped, ".")+". "+withoutSurplus, "")
	default:
		refuse(Unmapped, r.Unmapped, "")
	}
	return d
}

const withoutSurplus = "The call would run with all the rights of the agent's WordPress user, so an operator can also give the agent " +
	"a user of its own, with gateway agent provision."

func concealedMessage(action, capability string) string {
	return fmt.Sprintf("%s is not permitted. What it needs depends on the status of a post that this agent may not see. The agent lacks the %q capability, for one.", action, capability)
}

// choose picks the way to meet a need that asks least: the fewest capabilities
// lacking, then the fewest that need approval.
func (s *Subject) choose(need ceilingmap.Need) (capabilities []string, lacking string) {
	best := -1
	for _, option := range need.AnyOf {
		cost, firstLacking := 0, ""
		for _, capability := range slices.Backward(option) {
			switch {
			case !s.UserCapabilities[capability]:
				cost, firstLacking = cost+10_000, capability
			case !s.Can(capability):
				cost, firstLacking = cost+100, capability
			case !s.CanAlone(capability):
				cost++
			}
		}
		if best < 0 || cost < best {
			best, capabilities, lacking = cost, option, firstLacking
		}
	}
	return capabilities, lacking
}

func (s *Subject) lackMessage(action, capability string) string {
	who := "this agent does not have"
	if s.Principal.Ceiling.Allows(capability) {
		who = "this agent's WordPress user does not have"
	}
	return action + " needs the " + strconv.Quote(capability) + " capability, which " + who + "."
}
