package ceilingmap

import (
	"net/http"
	"strconv"

	"wp-agent-gateway/internal/rawjson"
)

// This file applies what packs say of a post type. The rules go by the type, not
// by its route, so they hold under any rest_base, and for autosaves too.

type postTypeRule struct {
	PostTypeRule
	postType string
	name     string
}

func (r *resolution) applyPostTypeRules() {
	if r.match == nil || !r.Write || r.call.Method == http.MethodDelete {
		return
	}
	for _, rule := range r.rules.postTypes {
		t := r.Map.postType(rule.postType)
		if t == nil {
			continue
		}
		if rule.DangerousStatus && r.postType == t && r.mayChangeStatus() || rule.DangerousComments && r.mayAddCommentTo(t) {
			r.use(rule.name)
			r.Dangerous = true
		}
	}
}

// mayChangeStatus compares with the stored post, so that one which is read and sent back is not held.
func (r *resolution) mayChangeStatus() bool {
	if len(r.match.Captures) == 0 {
		return r.differs("status", "draft", "pending")
	}
	p := r.posts.known[r.id("id")]
	if p == nil {
		p = &post{status: "future"} // nothing is known, so any status or date counts
	}
	changes := func(name, stored string) bool {
		text, _ := r.params.Text(name)
		return r.params.Has(name) && text != stored
	}
	// wp_insert_post chooses between publish and future by the date.
	movesDate := changes("date", p.date) || changes("date_gmt", p.dateGMT)
	return changes("status", p.status) || isPublished(p.status) && movesDate
}

// mayAddCommentTo reports whether the call creates a comment on a post of the type, or moves one there.
func (r *resolution) mayAddCommentTo(t *postType) bool {
	switch r.match.Template {
	case commentsPath:
		if r.params.Empty("post") || r.isNote() {
			return false
		}
	case commentsPath + "/{id}":
		if r.params.Empty("post") || !r.differs("post", strconv.FormatInt(r.storedCommentsPost(), 10)) {
			return false
		}
	default:
		return false
	}
	p := r.postParam("post")
	return p == nil || p.typ == t
}

// storedCommentsPost shares the look-up of changeComment.
func (r *resolution) storedCommentsPost() int64 {
	return rawjson.Int(r.stored(itemRoute(commentsPath, r.id("id")), commentFacts+",_links").field("post"))
}
