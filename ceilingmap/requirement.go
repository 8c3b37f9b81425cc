// Package ceilingmap says what a call needs: which primitive capabilities, whether it
// writes and whether it is dangerous. It works that out from core's rules, the rule
// packs and the operator's rules, and it decides nothing.
//
// Like WordPress's map_meta_cap, the answer depends on the route, the parameters
// and the stored object. The package does no I/O: it is handed a [Lookup] for the
// facts that a rule asks for. A fact that is unknown, and a parameter that is
// not plainly harmless, always count against the caller. The zero [Requirement] is
// unmapped, and a pack opens nothing by omission.
package ceilingmap

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Requirement is what a call needs. The zero value is unmapped.
type Requirement struct {
	// Rules names what mapped the call, in words for people. With none, the call is unmapped.
	Rules []string
	// Needs must all be met.
	Needs []Need
	// Never says why no principal may make the call, if so.
	Never string
	// Unmapped says what no rule covers, and how an operator can add one.
	Unmapped string
	// Missing is nil unless the call's object does not exist. It is then the site's
	// own error, which a restricted principal is given in place of a refusal.
	Missing jsontext.Value

	Write     bool
	Dangerous bool
	// Permanent marks a deletion that leaves nothing in the trash.
	Permanent bool
	// Methods are the call's method and those that mean the same on its route.
	Methods []string
	// Template is the site's own route for the call, with {name} for each capture, or "" if its index has none.
	Template string

	// Tool is the ability that the call names, if any.
	Tool *Tool
	// Describes marks a call that only reads about Tool. It needs the same capabilities
	// as a run, but runs nothing and is never held.
	Describes bool
	// Via is the gateway's own tool that makes the call, if one does.
	Via *Tool
}

// Mapped reports whether the needs are known in full.
func (r *Requirement) Mapped() bool { return len(r.Rules) > 0 && r.Unmapped == "" }

// Need is one thing that a call does, and the capabilities that permit it.
type Need struct {
	// Action can start a sentence: "Publishing".
	Action string
	// AnyOf is met by holding all of one of its lists. An empty list is always
	// met. With no list, the gateway cannot tell what would meet it.
	AnyOf [][]string
	// Rule names where the need comes from.
	Rule string
	// Concealed is set where AnyOf would tell the status of a hidden post. A refusal then names one of these instead.
	Concealed []string
}

// MetBy reports whether someone who holds just those capabilities meets the need.
func (n Need) MetBy(holds func(capability string) bool) bool {
	return slices.ContainsFunc(n.AnyOf, func(list []string) bool {
		return !slices.ContainsFunc(list, func(capability string) bool { return !holds(capability) })
	})
}
