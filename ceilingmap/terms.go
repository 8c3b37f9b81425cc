package ceilingmap

import "net/http"

// addTermRules follows WP_REST_Terms_Controller and WP_REST_Menus_Controller.
func (m *Map) addTermRules(t *taxonomy) {
	isMenu := t.name == "nav_menu"
	read := func(r *resolution) {
		if isMenu {
			r.need("Reading menus", r.anyEditor.or(all("edit_theme_options")))
		}
		if r.editContext() {
			r.need("Reading "+t.param+" with context=edit", all(t.caps.of("edit_terms")))
		}
	}
	write := func(action, generic string) func(*resolution) {
		return func(r *resolution) {
			r.need(action+" "+t.param, all(t.caps.of(generic)))
			r.Dangerous = isMenu
			r.judgeText(nil, r.storedItself())
		}
	}
	m.addCoreRule(http.MethodGet, t.route, func(r *resolution) {
		read(r)
		if r.differs("post", "0") && r.UserID != 0 { // the site judges a visitor itself
			r.need("Listing the "+t.param+" of that post", r.seeTermsOf(r.postParam("post")))
		}
	})
	m.addCoreRule(http.MethodPost, t.route, write("Creating", t.creating()))
	m.addCoreRule(http.MethodGet, t.route+"/{id}", read)
	m.addCoreRule(editable, t.route+"/{id}", write("Editing", "edit_terms"))
	m.addCoreRule(http.MethodDelete, t.route+"/{id}", write("Deleting", "delete_terms"))
}

// creating is the generic capability that creates a term: anyone who may tag may make a tag.
func (t *taxonomy) creating() string {
	if t.hierarchical {
		return "edit_terms"
	}
	return "assign_terms"
}

// seeTermsOf follows check_read_terms_permission_for_post.
func (s *Session) seeTermsOf(p *post) caps {
	if p != nil && p.typ.viewable && s.statuses[p.status].public {
		return anyone
	}
	return s.readPostCap(p)
}
