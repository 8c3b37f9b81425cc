package config

import (
	"slices"
	"strconv"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/enforce/policy"
	"wp-agent-gateway/internal/text/nearest"
)

// Policy refuses or holds those of an agent's calls for which an expression in CEL is true.
type Policy struct {
	// Name is always set. By default it is the policy's place in its list, from "#1".
	Name    string       `key:"name"`
	When    string       `key:"when,required,lines"`
	Then    PolicyAction `key:"then,required"`
	Because string       `key:"because,required"`
	Reads   bool         `key:"reads"`

	compiled *policy.Condition
}

// PolicyAction is what a policy does to a call.
type PolicyAction string

// What a policy can do.
const (
	DenyCall PolicyAction = "deny"
	HoldCall PolicyAction = "hold"
)

const (
	mostPolicies   = 64
	longestBecause = 1000
	longestName    = 64
)

func (a *Agent) checkPolicies(r *report, at *place, fields func() []string) {
	if len(a.Policies) > mostPolicies {
		r.fail(at, "there are %d; keep to %d, by joining some with ||", len(a.Policies), mostPolicies)
		return
	}
	for i := range a.Policies {
		p, here := &a.Policies[i], at.item(i)
		if p.Name == "" {
			p.Name = "#" + strconv.Itoa(i+1)
		}
		if slices.ContainsFunc(a.Policies[:i], func(earlier Policy) bool { return earlier.Name == p.Name }) {
			r.fail(here.at("name"), "another of the agent's policies is named %q; rename one", p.Name)
		}
		if len(p.Name) > longestName {
			r.fail(here.at("name"), "is over %d bytes long; shorten it", longestName)
		}
		if len(p.Because) > longestBecause {
			r.fail(here.at("because"), "is over %d bytes long; shorten it", longestBecause)
		}
		checkChoice(r, here.at("then"), p.Then, []PolicyAction{DenyCall, HoldCall})
		p.compile(r, here.at("when"), fields)
	}
}

func (p *Policy) compile(r *report, at *place, fields func() []string) {
	// Many agents may have the same policy, and a compiled one is large.
	if p.compiled = r.conditions[p.When]; p.compiled == nil {
		var err error
		if p.compiled, err = policy.Compile(p.When); err != nil {
			r.fail(at, "%v", err)
			return
		}
		if r.conditions == nil {
			r.conditions = map[string]*policy.Condition{}
		}
		r.conditions[p.When] = p.compiled
	}
	for _, warning := range p.compiled.Warnings {
		r.warn(at, "%s", warning)
	}
	// Plugins add fields, so an unknown name is no error.
	for _, field := range p.compiled.Fields {
		if slices.Contains(fields(), field) {
			continue
		}
		if meant, near := nearest.Name(field, fields()); near {
			r.warn(at, "neither WordPress nor a rule pack has a field %q; did you mean %q?", field, meant)
		}
	}
}

// fieldNames lists the fields that the site's objects are known to have. The site may be nil.
func (s *Site) fieldNames() []string {
	if s == nil {
		return ceilingmap.FieldNames(nil)
	}
	return ceilingmap.FieldNames(s.Packs)
}

// Subject returns all that decides the agent's calls, but for what depends on its site, its token and the time.
func (a *Agent) Subject() (enforce.Subject, error) {
	waivers, err := enforce.ParseWaivers(a.Unattended)
	subject := enforce.Subject{Curation: enforce.Curation(a.Tools), Unattended: waivers, Observe: a.Mode == Observe}
	for _, p := range a.Policies {
		// A program may have made or changed the policy after the file was loaded.
		if err == nil && (p.compiled == nil || p.compiled.Source != p.When) {
			p.compiled, err = policy.Compile(p.When)
		}
		then := enforce.Deny
		if p.Then == HoldCall {
			then = enforce.Hold
		}
		subject.Policies = append(subject.Policies, enforce.AgentPolicy{Name: p.Name, When: p.compiled, Then: then, Because: p.Because, Reads: p.Reads})
	}
	return subject, err
}
