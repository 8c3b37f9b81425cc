package ceilingmap

import (
	"slices"
)

// concealed keeps the refusal of a need from telling the status of a post that the principal may not see.
// Such a need names the same capabilities whatever the status is.
func (s *Session) concealed(need Need) Need {
	if s.Surplus == nil || need.MetBy(s.Surplus.Can) {
		return need
	}
	for _, t := range s.types {
		if instead := t.whateverTheStatus(slices.Concat(need.AnyOf...)); instead != nil && s.hidesAPostOf(t) {
			need.Concealed = instead
			break
		}
	}
	return need
}

// whateverTheStatus returns what to name in place of capabilities that go by a post's status, or nil if these do not.
func (t *postType) whateverTheStatus(capabilities []string) []string {
	names := func(generics ...string) []string {
		for i, generic := range generics {
			generics[i] = t.caps.of(generic)
		}
		return generics
	}
	needsOneOf := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(capabilities, name) })
	}
	if deleting := names("delete_others_posts", "delete_published_posts", "delete_private_posts"); needsOneOf(deleting) {
		return deleting
	}
	// Whoever has the two capabilities returned here sees every post that is not private, so naming them tells nothing.
	if needsOneOf(names("edit_others_posts", "read_private_posts")) {
		return names("edit_others_posts", "edit_published_posts")
	}
	return nil
}

func (s *Session) hidesAPostOf(t *postType) bool {
	for _, p := range s.posts.known {
		if p != nil && p.typ == t && p.status != "inherit" && !s.seePost(p).metBy(s.Surplus.Can) {
			return true
		}
	}
	return false
}
