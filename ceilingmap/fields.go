package ceilingmap

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// This file judges what a write's fields do to a post.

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

// judgeSlug follows wp_insert_post, which leaves a pending post no slug unless its editor may publish.
func (r *resolution) judgeSlug(t *postType, states []post) {
	publishing := all(t.caps.of("publish_posts"))
	if t.name == "attachment" || publishing.metBy(r.holds) {
		return
	}
	pending := 0
	for _, p := range states {
		if r.outcomes(p)[0] == "pending" {
			pending++
		}
	}
	switch {
	case pending == 0:
	case pending == len(states):
		r.set("slug", rawjson.Quote(""))
	case !r.params.Empty("slug"): // it depends on an earlier item of the batch
		r.need("Choosing the slug of a post that may be pending", publishing)
	}
}

// publishes is true also for a plugin's public status, for which WordPress asks nothing.
func (r *resolution) publishes() bool {
	name, _ := r.params.Text("status")
	// register_post_status stores names in lower case, so WordPress refuses "Draft" as invalid.
	if name != strings.ToLower(name) {
		return false
	}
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
	local, _ := time.Parse(wprest.DateLayout, p.date)
	gmt, _ := time.Parse(wprest.DateLayout, p.dateGMT)
	for name, stored := range map[string]string{"date": p.date, "date_gmt": p.dateGMT} {
		text, _ := r.params.Text(name)
		if !r.params.Has(name) || text == stored && stored != "" {
			continue
		}
		when, err := time.Parse(time.RFC3339, text)
		if err != nil {
			when, err = time.Parse(wprest.DateLayout, text)
			if name == "date" {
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
		sent, _ := r.params.Text("status")
		status = cmp.Or(sent, "draft")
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
		// Assume the worst: the post is due now, in the easternmost time zone.
		p.date = r.now.UTC().Add(14 * time.Hour).Format(wprest.DateLayout)
		p.dateGMT = r.now.UTC().Format(wprest.DateLayout)
	}
	if r.namesAnotherUser("author") {
		p.author = anotherUser
	} else if r.differs("author", "0") && p.typ.hasAuthor {
		p.author = r.UserID
	}
	// A write can fail after the status has changed and before the stickiness has.
	for _, sticky := range []bool{p.sticky, r.params.Bool("sticky") || p.sticky && !r.params.Has("sticky")} {
		for _, status := range statuses {
			p.status, p.sticky = status, sticky
			if !slices.Contains(r.foreseen[p.id], p) {
				r.foreseen[p.id] = append(r.foreseen[p.id], p)
			}
		}
	}
}
