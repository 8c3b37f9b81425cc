package ceilingmap

import (
	"wp-agent-gateway/wprest"
)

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

	// Sender is other than the user only with surplus.
	Sender Sender
	// ChangesAgain is set if a later item of its batch writes to the same object, so that a visitor would see that one's text.
	ChangesAgain bool
	// UnmappedFields names the fields and the meta keys, as meta.KEY, that a write has no rule for.
	UnmappedFields []string

	postType *postType
	// screen is set where the reply's objects may hold what plugins made with surplus.
	screen    *resolution
	unchanged []fieldPath
}

// Include adds the requirement of a batch itself to that of one of its items.
func (r *Resolved) Include(batch *Resolved) {
	r.Needs = append(r.Needs, batch.Needs...)
	r.Dangerous = r.Dangerous || batch.Dangerous
}
