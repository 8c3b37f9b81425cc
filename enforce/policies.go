package enforce

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/ceilingmap/change"
	"wp-agent-gateway/enforce/policy"
	"wp-agent-gateway/wprest"
)

// AgentPolicy is one of the policies in an agent's configuration. Like a [Policy], it can only narrow.
type AgentPolicy struct {
	Name string
	When *policy.Condition
	// Then is Deny or Hold.
	Then    Verdict
	Because string
	// Reads makes it see reads as well as writes.
	Reads bool
}

// PolicesReads reports whether any of the subject's policies sees reads.
func (s *Subject) PolicesReads() bool {
	return slices.ContainsFunc(s.Policies, func(p AgentPolicy) bool { return p.Reads })
}

// WithoutPolicies is the subject for a call that is only foreseen, whose parameters and time nobody knows yet.
func (s *Subject) WithoutPolicies() *Subject {
	if len(s.Policies) == 0 {
		return s
	}
	bare := *s
	bare.Policies = nil
	return &bare
}

// applyPolicies narrows a decision to allow or to hold. While it lacks a fact it denies, and asks the session for that.
func (s *Subject) applyPolicies(call *wprest.Call, r *ceilingmap.Requirement, d Decision) Decision {
	if len(s.Policies) == 0 || !r.Write && !s.PolicesReads() {
		return d
	}
	seen, changes := s.callForPolicies(call, r, d), r.Changes
	if changes == nil {
		changes = func() []change.Change { return change.Opaque("it was not looked up") }
	}
	refuse := func(p AgentPolicy, format string, args ...any) Decision {
		return Decision{Reason: PolicyDenied, Policy: p.Name, Message: fmt.Sprintf(format, args...), Capabilities: d.Capabilities}
	}
	var doubtful, waiting Decision
	var lookUps []func()
	var holding, reasons []string
	for _, p := range s.Policies {
		if !seen.Write && !p.Reads {
			continue
		}
		outcome := p.When.Evaluate(seen, changes)
		switch {
		case outcome.Applies && p.Then != Hold:
			return refuse(p, "The policy %q refuses this call: %s", p.Name, sentence(p.Because))
		case outcome.Doubt != "" && doubtful.Reason == "":
			doubtful = refuse(p, "The policy %q refuses a call that it cannot judge, and here %s. Its reason: %s", p.Name, outcome.Doubt, sentence(p.Because))
		case outcome.LookUps != nil:
			waiting, lookUps = refuse(p, "The policy %q needs an object that could not be looked up.", p.Name), append(lookUps, outcome.LookUps...)
		case outcome.Applies:
			holding, reasons = append(holding, p.Name), append(reasons, fmt.Sprintf("The policy %q holds this call for a person: %s", p.Name, sentence(p.Because)))
		}
	}
	for _, lookUp := range lookUps {
		lookUp()
	}
	switch {
	case doubtful.Reason != "":
		return doubtful
	case waiting.Reason != "":
		return waiting
	case holding == nil:
		return d
	case d.Verdict == Hold:
		reasons = append(reasons, d.Message)
	}
	d.Verdict, d.Reason, d.Policy, d.Message = Hold, ApprovalRequired, holding[0], strings.Join(reasons, " ")
	return d
}

// callForPolicies gives the method and the route one spelling.
func (s *Subject) callForPolicies(call *wprest.Call, r *ceilingmap.Requirement, d Decision) policy.Call {
	seen := policy.Call{
		Method: call.Method, Route: wprest.UnpaddedRoute(call.Route), Params: call.Params,
		Write: r.Write && !r.Describes, Capabilities: d.Capabilities, Now: s.Now,
		Tool: cmp.Or(r.Via, new(ceilingmap.Tool)).Name,
	}
	if call.Method == http.MethodHead {
		seen.Method = http.MethodGet
	}
	if r.Tool != nil && !r.Describes {
		seen.Ability = r.Tool.Name
	}
	return seen
}

// sentence ends an operator's words with a full stop, since more follows them.
func sentence(text string) string {
	if strings.TrimRight(text, ".!?。") == text {
		return text + "."
	}
	return text
}
