package ceilingmap

import (
	"slices"

	"wp-agent-gateway/internal/rawjson"
)

// This file has the rules for a guest: a person's assistant that acts as somebody else's WordPress user. WordPress
// shows every user its own drafts, comments and profile with no capability, and the person is not that user.

// guestLacks reports whether the principal is a guest whose person is not known to hold the capability.
func (s *Session) guestLacks(capability string) bool { return s.Guest != nil && !s.Guest(capability) }

// borrowerLacks is guestLacks, where the user holds more than the ceiling and so was not made for the agent.
func (s *Session) borrowerLacks(capability string) bool {
	return s.Surplus != nil && s.OwnUser == nil && s.guestLacks(capability)
}

// sharesPosts reports whether the user's posts of a type count as the principal's own. For a guest, that takes a capability that has [Map.OthersForms].
func (s *Session) sharesPosts(t *postType) bool {
	return s.Guest == nil || slices.ContainsFunc(slices.Concat(editingOwn, deletingOwn), func(generic string) bool { return s.Guest(t.caps.of(generic)) })
}

// profileForGuests has the fields of a user that are public, and those that only say what the agent can do.
var profileForGuests = []string{"id", "name", "url", "description", "link", "slug", "avatar_urls", "roles", "capabilities", "extra_capabilities", "_links", "_embedded"}

// withoutProfile takes from the user's own row what WordPress shows others only if they can edit users.
func (s *Session) withoutProfile(row rawjson.Object) rawjson.Object {
	if rawjson.Int(row.Get("id")) != s.UserID {
		return row
	}
	return slices.DeleteFunc(row, func(field rawjson.Member) bool { return !slices.Contains(profileForGuests, field.Name) })
}
