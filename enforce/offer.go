package enforce

import (
	"cmp"

	"wp-agent-gateway/ceilingmap"
)

// Offers reports whether an ability is listed: the subject could run it, or ask approval for it.
func (s *Subject) Offers(tool *ceilingmap.Tool) bool {
	return s.DecideOffer(tool.Requirement()).Verdict == Allow
}

// DecideOffer is Offers with its grounds, for the least that any call of a tool needs.
func (s *Subject) DecideOffer(least *ceilingmap.Requirement) Decision {
	if d, void := s.voidCeiling(); void {
		return d
	}
	d := s.weigh(least)
	if d.Verdict == Deny && !s.Observe {
		return d
	}
	if !s.policyOffers(cmp.Or(least.Via, least.Tool)) {
		return Decision{Reason: PolicyDenied, Message: notOfferedByPolicy}
	}
	if d.Verdict == Deny {
		return Decision{Verdict: Allow, Observed: d.Reason, Message: d.Message}
	}
	return Decision{Verdict: Allow}
}
