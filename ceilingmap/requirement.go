// Package ceilingmap says what a call needs: which primitive capabilities,
// whether it writes and whether it is dangerous.
//
// Like WordPress's map_meta_cap, the answer depends on the route, the parameters
// and the stored object. The package does no I/O: it is handed a [Lookup] for the
// facts that a rule asks for. A fact that is unknown, and a parameter that is
// not plainly harmless, always count against the caller.
package ceilingmap

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/wprest"
)

// Requirement is what a call needs. The zero value is unmapped.
type Requirement struct {
	// Rules names what mapped the call. With none, the call is unmapped.
	Rules []string
	// Needs must all be met.
	Needs []Need
	// Never says why no principal may make the call, if so.
	Never string
	// Unmapped says what no rule covers, and how an operator can add one.
	Unmapped string
	// Missing is the site's own error, when the call's object does not exist.
	Missing jsontext.Value

	Write     bool
	Dangerous bool
	// Permanent marks a deletion that leaves nothing in the trash.
	Permanent bool
	// Methods are the call's method and those that mean the same on its route.
	Methods []string
	// Template is the site's own route for the call, with {name} for each capture, or "" if its index has none.
	Template string

	// Tool is the ability that the call runs, or only reads about if Describes is set.
	Tool      *Tool
	Describes bool
	// Via is the gateway's own tool that makes the call, if one does.
	Via *Tool
	// Catalog marks the list of abilities, which is curated.
	Catalog bool

	// Set holds parameters to send in place of the caller's, so that the site
	// does for its user what it would do for the ceiling. Nil values remove.
	Set wprest.Params
	// Rows judges the objects in the reply, where the site's user may see more
	// of them than the ceiling.
	Rows *Rows
	// Hide lists dotted paths that the site would leave out of the ceiling's reply.
	Hide []string

	postType *postType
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
}

// MetBy reports whether someone who holds just those capabilities meets the need.
func (n Need) MetBy(holds func(capability string) bool) bool { return caps(n.AnyOf).metBy(holds) }

// caps is a Need's AnyOf, with the algebra to build one.
type caps [][]string

var (
	anyone  = caps{{}}
	unknown = caps(nil)
)

func all(capabilities ...string) caps { return caps{union(nil, capabilities)} }

func union(left, right []string) []string {
	both := append(make([]string, 0, len(left)+len(right)), left...)
	for _, capability := range right {
		if !slices.Contains(both, capability) {
			both = append(both, capability)
		}
	}
	return slices.Clip(both)
}

func (c caps) and(other caps) caps {
	var product caps
	for _, left := range c {
		for _, right := range other {
			product = product.or(caps{union(left, right)})
		}
	}
	return product
}

func (c caps) or(other caps) caps {
	sum := slices.Clip(c)
	for _, list := range other {
		if len(list) == 0 {
			return anyone
		}
		if !sum.metBy(func(capability string) bool { return slices.Contains(list, capability) }) {
			sum = append(sum, list)
		}
	}
	return sum
}

func (c caps) metBy(holds func(string) bool) bool {
	return slices.ContainsFunc(c, func(list []string) bool {
		return !slices.ContainsFunc(list, func(capability string) bool { return !holds(capability) })
	})
}
