package enforce

import (
	"slices"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/wprest"
)

// Question is one call, with what it needs.
type Question struct {
	Call        *wprest.Call
	Requirement *ceilingmap.Requirement
}

// Ruling is the decisions on a request: one call, or the items of a batch.
type Ruling struct {
	// Offer is the decision on the tool that makes the calls. It allows where there is none.
	Offer Decision
	Calls []Decision
}

// Judge decides on calls that are sent together. tool is the least that the tool which makes
// them needs, or nil. It is judged too, because a tool may make only calls that anyone may.
func (s *Subject) Judge(tool *ceilingmap.Requirement, questions ...Question) Ruling {
	ruling := Ruling{Offer: Decision{Verdict: Allow}, Calls: make([]Decision, len(questions))}
	if tool != nil {
		ruling.Offer = s.DecideOffer(tool)
	}
	for i, q := range questions {
		ruling.Calls[i] = s.Decide(q.Call, q.Requirement)
	}
	return ruling
}

// First returns the index of the first call with that verdict, or -1.
func (r Ruling) First(verdict Verdict) int {
	return slices.IndexFunc(r.Calls, func(d Decision) bool { return d.Verdict == verdict })
}

// SurelyDenies reports whether a call is denied whatever any policy says. It asks none.
func (s *Subject) SurelyDenies(questions ...Question) bool {
	alone := *s
	alone.Policy, alone.Policies = nil, nil
	return slices.ContainsFunc(questions, func(q Question) bool { return alone.Decide(q.Call, q.Requirement).Verdict == Deny })
}
