package ceilingmap

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"wp-agent-gateway/internal/rawjson"
)

// addPostRules follows WP_REST_Posts_Controller and the controllers beside it.
func (m *Map) addPostRules(t *postType) {
	add := func(methods, suffix string, rule func(*resolution, *postType)) {
		m.addCoreRule(methods, t.route+suffix, func(r *resolution) {
			r.postType = t
			r.Dangerous = t.isMenu() && r.Write
			if t.name == "nav_menu_item" && !r.Write {
				r.need("Reading menus", r.anyEditor.or(all("edit_theme_options")))
			}
			rule(r, t)
			if r.Write && r.Rows == nil && r.actual {
				r.Rows = r.postRows(t).ofWrite()
			}
		})
	}
	add(http.MethodGet, "", (*resolution).listPosts)
	add(http.MethodPost, "", (*resolution).createPost)
	add(http.MethodGet, "/{id}", (*resolution).getPost)
	add(editable, "/{id}", (*resolution).updatePost)
	add(http.MethodDelete, "/{id}", (*resolution).removePost)

	add(http.MethodPost, "/{id}/autosaves", (*resolution).autosave)
	for _, suffix := range []string{"/{id}/autosaves", "/{parent}/autosaves/{id}", "/{parent}/revisions", "/{parent}/revisions/{id}"} {
		add(http.MethodGet, suffix, (*resolution).readHistory)
	}
	add(http.MethodDelete, "/{parent}/revisions/{id}", (*resolution).removeRevision)

	if t.name == "attachment" {
		add(http.MethodPost, "/{id}/post-process", (*resolution).updatePost)
		for _, suffix := range []string{"/{id}/edit", "/{id}/sideload", "/{id}/finalize"} {
			add(http.MethodPost, suffix, (*resolution).editImage)
		}
	}
}

func (r *resolution) listPosts(t *postType) {
	editing := all(t.caps.of("edit_posts"))
	if r.editContext() {
		r.need("Listing with context=edit", editing)
	}
	// sanitize_post_statuses
	statuses := r.params.List("status")
	private := t.caps.of("read_private_posts")
	if r.params.Has("status") && len(statuses) == 0 && r.UserCapabilities[private] && !r.holds(private) {
		// With no status, WP_Query would search and count every private post that its user can read.
		r.set("status", rawjson.Quote(t.defaultStatus()))
	}
	for _, status := range statuses {
		status = strings.ToLower(status)
		if status == "private" {
			r.need("Listing by that status", editing.or(all(private)))
		} else if status != t.defaultStatus() {
			r.need("Listing by that status", editing)
			break
		}
	}
	r.Rows = r.postRows(t)
	onlyPublished := t.name != "attachment" && !slices.ContainsFunc(statuses, func(status string) bool { return status != "publish" })
	if onlyPublished && len(r.Set) == 0 && t.isForVisitors() {
		r.readAsVisitor()
	}
}

// isForVisitors is false for the types whose published posts take a capability to read.
func (t *postType) isForVisitors() bool { return t.name != "wp_block" && t.name != "nav_menu_item" }

func (t *postType) defaultStatus() string {
	if t.name == "attachment" {
		return "inherit"
	}
	return "publish"
}

func (r *resolution) getPost(t *postType) {
	r.Rows = r.postRows(t)
	r.Rows.one = r.id("id")
	if t.isForVisitors() {
		r.readAsVisitor()
	}
}

func (r *resolution) postRows(t *postType) *Rows {
	fields := []string{"id", "author", "status"}
	itself := func(row rawjson.Object) *post { return r.posts.get(rawjson.Int(row.Get("id")), t.name) }
	trim := r.plainPermalinks(itself, "link")
	switch t.name {
	case "post":
		trim = r.plainPermalinks(itself, "link", "permalink_template")
	case "attachment":
		fields = append(fields, "post")
		trim = r.plainPermalinks(itself, "link", "permalink_template")
	case "page":
		fields = append(fields, "slug")
	case "nav_menu_item":
		fields = append(fields, "type", "object", "object_id")
		trim = r.plainPermalinks(r.linkedPost, "url")
	}
	creates := r.Write && len(r.match.Captures) == 0
	return &Rows{
		Fields: fields,
		trim:   trim,
		learn: func(row rawjson.Object) {
			if p := readPost(t, row); p != nil {
				if creates && row.Get("author") == nil {
					p.author = r.UserID // the type takes no other
				} else if known := r.posts.known[p.id]; known != nil && row.Get("author") == nil {
					p.author = known.author
				}
				r.posts.put(p.id, p)
			}
		},
		need: func(id int64, _ string) Need {
			p := r.posts.get(id, t.name)
			if len(r.match.Captures) > 0 && r.editContext() {
				r.learnOwner(p, r.editPost)
			} else if len(r.match.Captures) > 0 {
				r.learnOwner(p, r.seePost)
			}
			// Nothing about a hidden post is told, not even whose it is.
			switch {
			case r.editContext() && len(r.match.Captures) == 0 && !r.before68:
				return r.rowNeed("Listing this "+t.name+" with context=edit", r.editPost(p))
			case r.editContext():
				return r.rowNeed("Reading this "+t.name+" with context=edit", r.editPost(p).and(r.seePost(p)))
			}
			return r.rowNeed("Reading this "+t.name, r.seePost(p))
		},
	}
}

func (r *resolution) createPost(t *postType) {
	r.need("Creating a "+t.name, all(t.caps.of("create_posts")))
	r.judgeFields(post{typ: t})
	r.judgeSlug(t, []post{{typ: t}})
	r.judgeText(t.textFields(r.kses), nil)
	r.judgeMenuBlocks(t, nil)
}

func (r *resolution) updatePost(t *postType) {
	id := r.id("id")
	states := r.states(t, id)
	for _, p := range states {
		r.need("Editing "+r.describe(&p), r.editPost(&p))
		r.judgeFields(p)
		r.foresee(p, r.outcomes(p))
	}
	r.judgeSlug(t, states)
	stored := func() *answer { return r.storedPost(t, id) }
	r.judgeText(t.textFields(r.kses), stored)
	r.judgeTextsBesideContent(t, id)
	if len(states) > 1 {
		stored = nil // an earlier item may have changed it
	}
	r.judgeMenuBlocks(t, stored)
}

// autosave is judged as an update, because one of the user's own draft updates the post itself.
func (r *resolution) autosave(t *postType) {
	r.updatePost(t)
	r.Rows = r.historyRows(t)
}

func (r *resolution) editImage(t *postType) {
	r.need("Editing an image", all("upload_files"))
	r.updatePost(t)
}

func (r *resolution) removePost(t *postType) {
	for _, p := range r.states(t, r.id("id")) {
		r.need("Deleting "+r.describe(&p), r.deletePost(&p))
		r.foresee(p, []string{"trash"})
	}
}

// historyOwner is the id of the post whose revisions or autosaves the call is about.
func (r *resolution) historyOwner() int64 {
	if _, ok := r.match.Captures["parent"]; ok {
		return r.id("parent")
	}
	return r.id("id")
}

func (r *resolution) historyRows(t *postType) *Rows {
	return &Rows{
		trim: r.plainPermalinks(func(rawjson.Object) *post { return r.posts.get(r.historyOwner(), t.name) }, "preview_link"),
		learn: func(row rawjson.Object) {
			// An autosave that updated the post itself has its id and author, but does not show its status.
			if p := r.posts.known[r.historyOwner()]; r.Write && p != nil && rawjson.Int(row.Get("id")) == p.id {
				status, _ := r.params.Text("status")
				p.status, p.author = cmp.Or(status, p.status), cmp.Or(rawjson.Int(row.Get("author")), p.author)
			}
		},
	}
}

func (r *resolution) readHistory(t *postType) {
	for _, p := range r.states(t, r.historyOwner()) {
		r.need("Reading the revisions of this "+t.name, r.editPost(&p))
	}
	r.Rows = r.historyRows(t)
}

func (r *resolution) removeRevision(t *postType) {
	for _, p := range r.states(t, r.historyOwner()) {
		r.need("Deleting a revision of "+r.describe(&p), r.deletePost(&p).and(r.editPost(&p)))
	}
}
