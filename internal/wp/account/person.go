package account

import (
	"context"
	"maps"

	"wp-agent-gateway/ceilingmap"
)

// This file describes a person who has signed in. In doubt, an agent's user is taken to hold more than it
// shows, so that the gateway checks more. A person's rights permit things, so there doubt counts for less.

// DescribePerson asks the site afresh what the user may do. It neither uses nor keeps an earlier description.
func (a *Account) DescribePerson(ctx context.Context) (*ceilingmap.Map, error) {
	ctx, cancel := context.WithTimeout(ctx, a.site.describeWithin)
	defer cancel()
	return a.describe(ctx, surelySuperAdmin)
}

// Shown returns the user's id and its map of capabilities as the site shows them now. It takes one request.
func (a *Account) Shown(ctx context.Context) (Shown, error) {
	var d ceilingmap.Description
	err := a.identify(ctx, &d)
	return Shown{d.UserID, d.UserCapabilities}, err
}

// Shown is what /users/me says of a user.
type Shown struct {
	ID           int64
	Capabilities map[string]bool
}

// Equal reports whether the user has been given or has lost nothing between the two.
func (s Shown) Equal(other Shown) bool {
	return s.ID == other.ID && maps.Equal(s.Capabilities, other.Capabilities)
}
