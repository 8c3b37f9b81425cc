package shape

import (
	"maps"
	"net/http"
	"slices"
	"sync"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/wprest"
)

// Offers remembers which methods Allow and targetHints may name, for one subject under one [ceilingmap.Map].
// It holds nothing of any object: each reply's own facts pick the entry. No call is decided by it.
type Offers struct {
	mu         sync.RWMutex
	byRouteKey map[ceilingmap.RouteKey]offer
}

// offer says of each method whether it is offered. One that is stored never changes.
type offer map[string]bool

func (o *Offers) get(key ceilingmap.RouteKey) offer {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return o.byRouteKey[key]
}

func (o *Offers) put(key ceilingmap.RouteKey, known offer) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byRouteKey == nil {
		o.byRouteKey = map[ceilingmap.RouteKey]offer{}
	}
	o.byRouteKey[key] = known
}

// allowed keeps the methods that the subject could use on a call's route, or ask approval for.
func (s *pass) allowed(methods []string, made *wprest.Call) []string {
	if s.plan.byVisitor {
		if all := s.Session.PostMethods(s.plan.requirement, made.Route); all != nil {
			methods = all
		}
	}
	known := s.offerFor(methods, made)
	return slices.DeleteFunc(methods, func(method string) bool { return !known[method] })
}

func (s *pass) offerFor(methods []string, made *wprest.Call) offer {
	// A policy may tell any two calls apart.
	if made.Method != http.MethodGet || len(made.Params) > 0 || s.Subject.Policy != nil {
		return s.foresee(methods, made, nil)
	}
	key, offers := s.Session.RouteKey(made.Route), &s.offers
	if key.IsStable() && s.Offers != nil {
		offers = s.Offers
	}
	known := offers.get(key)
	if slices.ContainsFunc(methods, known.lacks) {
		known = s.foresee(methods, made, known)
		// A plugin's field can hold hints that an agent wrote, with any number of names.
		if !slices.ContainsFunc(methods, func(method string) bool { return !wprest.IsMethod(method) }) {
			offers.put(key, known)
		}
	}
	return known
}

func (o offer) lacks(method string) bool {
	_, ok := o[method]
	return !ok
}

// foresee returns a copy of what is known, with the methods that it lacks.
func (s *pass) foresee(methods []string, made *wprest.Call, known offer) offer {
	all := offer{}
	maps.Copy(all, known)
	for _, method := range methods {
		if !all.lacks(method) {
			continue
		}
		call := ceilingmap.CallForAllow(made, method)
		requirement := s.Session.Foresee(call)
		if requirement.UnmappedFields != nil {
			requirement.Unmapped = "" // they are the read's own parameters, which no write need send
		}
		all[method] = s.Subject.WithoutPolicies().Decide(call, &requirement.Requirement).Verdict != enforce.Deny
		for _, same := range requirement.Methods {
			all[same] = all[method]
		}
	}
	return all
}
