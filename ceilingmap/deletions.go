package ceilingmap

import "wp-agent-gateway/ceilingmap/change"

// changedByDeletion returns those of a permanent deletion's dependents that policies judge.
func (r *resolution) changedByDeletion() (found []change.Dependents) {
	for _, group := range r.DependentsOf(r.call, true).Groups {
		if t := r.Map.postType(group.objects); t != nil && r.statusesOfAll(t) == "" {
			group.List = nil
		}
		if group.field != "" {
			found = append(found, change.Dependents{Type: group.objects, Field: group.field, List: group.List})
		}
	}
	return found
}

// statusesOfAll is the filter that lists all posts of a type, or "" if the user cannot see them all.
func (r *resolution) statusesOfAll(t *postType) string {
	for _, capability := range []string{"edit_posts", "edit_others_posts", "read_private_posts"} {
		if !r.UserCapabilities[t.caps.of(capability)] {
			return ""
		}
	}
	return r.everyStatus(t)
}
