package ceilingmap

import (
	"slices"
	"strings"

	"wp-agent-gateway/ceilingmap/change"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"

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
	// Opaque marks a call that the gateway cannot see into: no rule of the operator's, a pack's or core's covers all
	// of it. An ability's own declaration does not count. If it is unmapped, WordPress can still judge it for an own user.
	Opaque bool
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
	// Changes returns what the call may do to each of its objects. It is nil unless [Session.Adjusts] is set.
	Changes func() []change.Change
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
	// ForMarkup marks a need that the same call would not have without the markup that it adds.
	ForMarkup bool
}

// IsCores reports whether the need mirrors a check that WordPress itself makes.
func (n Need) IsCores() bool { return strings.HasPrefix(n.Rule, "core: ") }

// MetBy reports whether someone who holds just those capabilities meets the need.
func (n Need) MetBy(holds func(capability string) bool) bool {
	return slices.ContainsFunc(n.AnyOf, func(list []string) bool {
		return !slices.ContainsFunc(list, func(capability string) bool { return !holds(capability) })
	})
}

// Resolved is what a call needs, and how to keep its reply within the ceiling.
type Resolved struct {
	Requirement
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

	// Sender is [User] unless the principal has surplus.
	Sender Sender
	// UnmappedFields names the fields and the meta keys, as meta.KEY, that a write has no rule for.
	UnmappedFields []string
	// PluginSave is what a pack says that a plugin's route saves, or nil. [Map.Save] knows core's routes.
	PluginSave *Save

	postType *postType
	// screen is set where the reply's objects may hold what plugins made with surplus.
	screen *resolution
	// screenOwn takes its place on the routes of a pack.
	screenOwn func(row rawjson.Object) rawjson.Object
	// unchanged are the plugins' fields that the call sends back as it read them.
	unchanged []fieldPath
	// changesAgain is set if a later item of the batch writes to the same object. A visitor would then be shown that item's text.
	changesAgain bool
}

// Include adds the requirement of a batch itself to that of one of its items.
func (r *Resolved) Include(batch *Resolved) {
	r.Needs = append(r.Needs, batch.Needs...)
	r.Dangerous = r.Dangerous || batch.Dangerous
}
