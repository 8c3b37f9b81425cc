package ceilingmap

import "slices"

// This file is map_meta_cap for posts. A nil post is one that the site would
// not show, and nothing is known to permit anything on it.

func (s *Session) owns(p *post) bool {
	return p.author != 0 && p.author == s.UserID && s.sharesPosts(p.typ)
}

func isPublished(status string) bool { return status == "publish" || status == "future" }

func (s *Session) editPost(p *post) caps { return s.changePost("edit", p) }

// changePost follows the cases edit_post and delete_post.
func (s *Session) changePost(verb string, p *post) caps {
	if p == nil {
		return unknown
	}
	of := func(whose string) string { return p.typ.caps.of(verb + whose + "_posts") }
	var needed []string
	switch {
	case !p.typ.caps.mapsMetaCaps():
		return all(p.typ.caps.of(verb + "_post"))
	case s.owns(p) && isPublished(p.status):
		needed = []string{of("_published")}
	case s.owns(p) && p.status == "trash":
		// It goes by the status from before, which REST does not show.
		needed = []string{of(""), of("_published")}
	case s.owns(p):
		needed = []string{of("")}
	case isPublished(p.status):
		needed = []string{of("_others"), of("_published")}
	case p.status == "private":
		needed = []string{of("_others"), of("_private")}
	default:
		needed = []string{of("_others")}
	}
	if p.author == 0 && !isPublished(p.status) {
		needed = append(needed, of("")) // it may as well be the user's own
	}
	if p.author == 0 && p.status == "trash" {
		needed = append(needed, of("_published"))
	}
	if s.isPrivacyPage(p) {
		needed = union(needed, s.PrivacyCapabilities())
	}
	return all(needed...)
}

// isPrivacyPage cannot ask: REST does not show wp_page_for_privacy_policy. Unless
// the operator names the page, it is taken to be the one that wp_install_defaults makes.
func (s *Session) isPrivacyPage(p *post) bool {
	if id := s.rules.settings.PrivacyPage; id != nil {
		return p.id == *id
	}
	return p.typ.name == "page" && (p.id == 3 || p.slug == "privacy-policy")
}

func (r *resolution) deletePost(p *post) caps {
	deleting := r.changePost("delete", p)
	if p == nil || p.typ.name != "page" {
		return deleting
	}
	front := r.frontPages
	// An older index does not name the front page.
	if (r.actual || r.before68) && r.UserCapabilities["manage_options"] {
		settings := r.ask("/wp/v2/settings", "_fields", "page_on_front,page_for_posts")
		if !settings.ok() {
			return deleting.and(all("manage_options"))
		}
		front = frontPages(settings.body)
	}
	if slices.Contains(front[:], p.id) && p.status == "trash" { // trashing it has just reset the setting
		return deleting.and(all("manage_options"))
	} else if slices.Contains(front[:], p.id) {
		return all("manage_options")
	}
	return deleting
}

// readPostCap follows the case read_post.
func (s *Session) readPostCap(p *post) caps {
	if p == nil {
		return unknown
	}
	if !p.typ.caps.mapsMetaCaps() {
		return all(p.typ.caps.of("read_post"))
	}
	switch status := s.effectiveStatus(p); {
	case status.public || s.owns(p):
		return all(p.typ.caps.of("read"))
	case status.private && p.author == 0: // it may as well be the user's own
		return all(p.typ.caps.of("read_private_posts"), p.typ.caps.of("read"))
	case status.private:
		return all(p.typ.caps.of("read_private_posts"))
	}
	return s.editPost(p)
}

// effectiveStatus follows get_post_status: an attachment has that of its post.
func (s *Session) effectiveStatus(p *post) status {
	switch {
	case p.status != "inherit":
		return s.statuses[p.status]
	case p.parent == 0:
		return s.statuses["publish"]
	}
	if parent := s.posts.get(p.parent, ""); parent != nil {
		return s.statuses[parent.status]
	}
	return status{}
}

// seePost follows WP_REST_Posts_Controller::check_read_permission.
func (s *Session) seePost(p *post) caps {
	switch {
	case p == nil:
		return unknown
	case p.typ.name == "wp_block": // WP_REST_Blocks_Controller
		return s.readPostCap(p)
	case s.statuses[p.status].public, p.status == "inherit" && p.parent == 0:
		return anyone
	case p.status != "inherit":
		return s.readPostCap(p)
	case s.owns(p) && s.holds("read"):
		return all("read")
	}
	parent := s.posts.get(p.parent, "")
	if parent != nil && parent.status == "inherit" {
		parent = nil // attachments that are each other's parents
	}
	return s.seePost(parent).or(s.readPostCap(p))
}

var statusAdjectives = map[string]string{"publish": "published ", "future": "scheduled ", "trash": "trashed ", "inherit": ""}

// describe names a post by what decides its capabilities: "another user's published page".
func (s *Session) describe(p *post) string {
	if p == nil {
		return "this post"
	} else if !s.owns(p) && (p.status == "inherit" || !s.seePost(p).metBy(s.holds)) {
		return "this " + p.typ.name // nothing is told of a post that may be hidden
	}
	whose := "another user's "
	if s.owns(p) {
		whose = "your own "
	} else if p.author == 0 {
		whose = "anyone's "
	}
	adjective, ok := statusAdjectives[p.status]
	if !ok {
		adjective = p.status + " "
	}
	if s.isPrivacyPage(p) {
		return "the privacy policy page"
	}
	return whose + adjective + p.typ.name
}
