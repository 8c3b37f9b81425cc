package ceilingmap

import (
	"net/http"
	"slices"
	"time"

	"wp-agent-gateway/internal/rawjson"
)

// addPostRules follows WP_REST_Posts_Controller and the controllers beside it.
func (m *Map) addPostRules(t *postType) {
	add := func(methods, suffix string, rule func(*resolution, *postType)) {
		m.addCoreRule(methods, t.route+suffix, func(r *resolution) {
			r.postType, r.Dangerous = t, t.isMenu() && r.Write
			if t.name == "nav_menu_item" && !r.Write {
				r.need("Reading menus", r.anyEditor.or(all("edit_theme_options")))
			}
			rule(r, t)
			if r.Write {
				r.Rows = r.postRows(t).ofWrite()
			}
		})
	}
	add(http.MethodGet, "", (*resolution).listPosts)
	add(http.MethodPost, "", (*resolution).createPost)
	add(http.MethodGet, "/{id}", (*resolution).getPost)
	add(editable, "/{id}", (*resolution).updatePost)
	add(http.MethodDelete, "/{id}", (*resolution).removePost)

	// An autosave of one's own draft updates the post itself, so each is judged as an update.
	add(http.MethodPost, "/{id}/autosaves", (*resolution).updatePost)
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
	for _, status := range r.params.List("status") {
		if status == "private" {
			r.need("Listing by that status", editing.or(all(t.caps.of("read_private_posts"))))
		} else if status != t.defaultStatus() {
			r.need("Listing by that status", editing)
			break
		}
	}
	r.Rows = r.postRows(t)
}

func (t *postType) defaultStatus() string {
	if t.name == "attachment" {
		return "inherit"
	}
	return "publish"
}

func (r *resolution) getPost(t *postType) {
	r.Rows = r.postRows(t)
	r.Rows.one = r.id("id")
}

func (r *resolution) postRows(t *postType) *Rows {
	fields := []string{"id", "author", "status"}
	switch t.name {
	case "attachment":
		fields = append(fields, "post")
	case "page":
		fields = append(fields, "slug")
	}
	return &Rows{
		Fields: fields,
		learn: func(row rawjson.Object) {
			if p := readPost(t, row); p != nil {
				r.posts.put(p.id, p)
			}
		},
		need: func(id int64, _ string) Need {
			p := r.posts.get(id, t.name)
			// Nothing about a hidden post is told, not even whose it is.
			if r.editContext() {
				return r.rowNeed("Reading this "+t.name+" with context=edit", r.editPost(p).and(r.seePost(p)))
			}
			return r.rowNeed("Reading this "+t.name, r.seePost(p))
		},
	}
}

func (r *resolution) createPost(t *postType) {
	r.need("Creating a "+t.name, all(t.caps.of("create_posts")))
	r.judgeFields(post{typ: t})
	r.judgeText(t.textFields(r.kses), nil)
}

func (r *resolution) updatePost(t *postType) {
	id := r.id("id")
	states := r.states(t, id)
	for _, p := range states {
		r.need("Editing "+r.describe(&p), r.editPost(&p))
		r.judgeFields(p)
		r.foresee(p, r.outcomes(p))
	}
	stored := func() *answer { return r.storedPost(t, id) }
	if len(states) > 1 {
		stored = nil // an earlier item may have changed it
	}
	r.judgeText(t.textFields(r.kses), stored)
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

func (r *resolution) historyOf(t *postType) []post {
	if _, ok := r.match.Captures["parent"]; ok {
		return r.states(t, r.id("parent"))
	}
	return r.states(t, r.id("id"))
}

func (r *resolution) readHistory(t *postType) {
	for _, p := range r.historyOf(t) {
		r.need("Reading the revisions of this "+t.name, r.editPost(&p))
	}
}

func (r *resolution) removeRevision(t *postType) {
	for _, p := range r.historyOf(t) {
		r.need("Deleting a revision of "+r.describe(&p), r.deletePost(&p).and(r.editPost(&p)))
	}
}

// judgeFields follows what update_item_permissions_check and handle_status_param
// ask of the fields of a post that is in state p.
func (r *resolution) judgeFields(p post) {
	of := p.typ.caps.of
	if r.differs("status", p.status) && r.publishes() {
		r.need("Publishing", all(of("publish_posts")))
	}
	if p.status == "future" && r.mayBecomeDue(p) {
		r.need("Publishing a scheduled post by moving its date", all(of("publish_posts")))
	}
	if r.namesAnotherUser("author") {
		r.need("Naming another author", all(of("edit_others_posts")))
	}
	if r.params.Has("sticky") && r.params.Bool("sticky") != p.sticky {
		r.need("Changing whether a post is sticky", all(of("edit_others_posts"), of("publish_posts")))
	}
	for _, name := range p.typ.taxonomies {
		if tax := r.taxonomy(name); tax != nil && !r.params.Empty(tax.param) {
			r.need("Assigning "+tax.param, all(tax.caps.of("assign_terms")))
		}
	}
	if p.typ.name == "attachment" {
		r.judgeMedia(p)
	}
}

// publishes is true also for a plugin's public status, for which WordPress asks nothing.
func (r *resolution) publishes() bool {
	name, _ := r.params.Text("status")
	status, known := r.statuses[name]
	return !known || status.public || status.private || name == "future"
}

// dueMargin covers wp_insert_post's minute, a change of daylight saving and clocks that differ.
const dueMargin = 65 * time.Minute

// mayBecomeDue reports whether a new date could make wp_insert_post publish a scheduled post.
func (r *resolution) mayBecomeDue(p post) bool {
	if status, _ := r.params.Text("status"); status == "draft" || status == "pending" {
		return false
	}
	const layout = "2006-01-02T15:04:05"
	local, _ := time.Parse(layout, p.date)
	gmt, _ := time.Parse(layout, p.dateGMT)
	for name, stored := range map[string]string{"date": p.date, "date_gmt": p.dateGMT} {
		text, _ := r.params.Text(name)
		if !r.params.Has(name) || text == stored && stored != "" {
			continue
		}
		when, err := time.Parse(time.RFC3339, text)
		if err != nil {
			if when, err = time.Parse(layout, text); name == "date" {
				when = when.Add(gmt.Sub(local))
			}
		}
		if err != nil || when.Before(r.now.Add(dueMargin)) {
			return true
		}
	}
	return false
}

func (r *resolution) judgeMedia(p post) {
	// On an update WordPress checks nothing, and shows the file with that post.
	if id, ok := r.params.Int("post"); !r.params.Empty("post") && (!ok || id != 0 && id != p.parent) {
		r.need("Attaching media to that post", r.editPost(r.postParam("post")))
	}
	if !r.params.Empty("url") && p.id == 0 {
		r.Dangerous = true // create_item_from_url fetches it
	}
	r.judgeFiles()
}

// outcomes lists the statuses that an update may leave a post with.
func (r *resolution) outcomes(p post) []string {
	status := p.status
	if r.params.Has("status") {
		if status, _ = r.params.Text("status"); status == "" {
			status = "draft"
		}
	}
	if isPublished(status) {
		return []string{"publish", "future"} // the date decides
	}
	return []string{status}
}

// foresee notes, for the later items of a batch, what this call may make of a post.
func (r *resolution) foresee(p post, statuses []string) {
	if !r.actual || !r.Write {
		return
	}
	if r.foreseen == nil {
		r.foreseen = map[int64][]post{}
	}
	if r.params.Has("date") || r.params.Has("date_gmt") {
		p.date, p.dateGMT = r.now.UTC().Add(14*time.Hour).Format("2006-01-02T15:04:05"), r.now.UTC().Format("2006-01-02T15:04:05")
	}
	if r.namesAnotherUser("author") {
		p.author = -1
	} else if r.differs("author", "0") && p.typ.hasAuthor {
		p.author = r.UserID
	}
	// A write can fail after the status has changed and before the stickiness has.
	for _, sticky := range []bool{p.sticky, r.params.Bool("sticky") || p.sticky && !r.params.Has("sticky")} {
		for _, status := range statuses {
			if p.status, p.sticky = status, sticky; !slices.Contains(r.foreseen[p.id], p) {
				r.foreseen[p.id] = append(r.foreseen[p.id], p)
			}
		}
	}
}
