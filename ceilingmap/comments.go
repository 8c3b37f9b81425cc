package ceilingmap

import (
	"net/http"
	"regexp"
	"strconv"
	"time"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// This file follows WP_REST_Comments_Controller.

var moderate = caps{{"moderate_comments"}}

func (r *resolution) isNote() bool {
	kind, _ := r.params.Text("type")
	return kind == "note" && !r.before69
}

func (r *resolution) listComments() {
	if r.overrides("status", "approve") || r.overrides("type", "comment") ||
		!r.params.Empty("author") || !r.params.Empty("author_exclude") || !r.params.Empty("author_email") {
		r.need("Filtering comments by status, type or author", all("edit_posts"))
	}
	posts := r.params.List("post")
	if r.editContext() && (!r.isNote() || len(posts) == 0) {
		r.need("Listing comments with context=edit", moderate)
	}
	for i, text := range posts {
		id, err := strconv.ParseInt(text, 10, 64)
		switch {
		case err != nil || id < 0 || i == maxPerPage:
			r.need("Listing the comments of posts that are not given as at most 100 plain ids", unknown)
			return
		case id == 0:
			r.need("Listing comments that have no post", moderate)
		case r.editContext() && r.isNote():
			r.need("Listing notes with context=edit", r.editPost(r.posts.get(id, "")))
		default:
			// A post that the site keeps from its user is the site's to refuse.
			if p := r.wholePost(id, ""); p != nil {
				r.need("Listing the comments of that post", r.seePostOfComment(p, len(posts) == 1))
			}
		}
	}
	r.Rows = r.commentRows(func(c *comment) caps { return r.seeComment(c, len(posts) == 1) })
}

func (r *resolution) getComment() {
	r.Rows = r.commentRows(func(c *comment) caps {
		needed := r.seeComment(c, true)
		if c.post != 0 {
			needed = needed.and(r.seePostOfComment(r.wholePost(c.post, c.postType), true))
		}
		switch {
		case r.editContext() && c.note:
			return needed.and(r.editComment(c))
		case r.editContext():
			return needed.and(moderate)
		}
		return needed
	})
	r.Rows.one = r.id("id")
}

func (r *resolution) commentRows(see func(*comment) caps) *Rows {
	return &Rows{
		Fields: []string{"id", "post", "author", "status", "type"},
		trim: r.plainPermalinks(func(row rawjson.Object) *post {
			if c := r.comments.get(rawjson.Int(row.Get("id")), ""); c != nil {
				return r.posts.get(c.post, c.postType)
			}
			return nil
		}, "link"),
		learn: r.learnComment,
		need: func(id int64, _ string) Need {
			needed := unknown
			if c := r.comments.get(id, ""); c != nil {
				needed = see(c)
			}
			return r.rowNeed("Reading this comment", needed)
		},
	}
}

// seeComment follows check_read_permission.
func (r *resolution) seeComment(c *comment, takesPassword bool) caps {
	public := unknown
	if c.approved && !c.note && c.post != 0 {
		public = r.seePostOfComment(r.wholePost(c.post, c.postType), takesPassword)
	}
	private := anyone
	if c.author == 0 || c.author != r.UserID || r.guestLacks("moderate_comments") {
		private = r.editComment(c)
	}
	if c.post == 0 {
		private = private.and(moderate)
	}
	return public.or(private)
}

// seePostOfComment follows check_read_post_permission.
func (r *resolution) seePostOfComment(p *post, takesPassword bool) caps {
	if p == nil || !p.protected {
		return r.seePost(p)
	}
	return r.either(r.editPost(p), func() caps {
		password, _ := r.params.Text("password")
		// PHP's empty() takes "0" for no password, and the site would then check none.
		if takesPassword && password != "" && password != "0" && r.ask(itemRoute(p.typ.route, p.id), "_fields", "id", "password", password).ok() {
			return r.seePost(p)
		}
		return unknown
	})
}

// editComment follows the case edit_comment of map_meta_cap.
func (r *resolution) editComment(c *comment) caps {
	if c.post == 0 {
		return all("edit_posts")
	}
	return r.editPost(r.posts.get(c.post, c.postType))
}

func (r *resolution) createComment() {
	r.Rows = r.commentRows(nil).ofWrite()
	r.judgeText([]textField{{"content", r.kses.CommentFaults}}, nil)
	if r.differs("author", strconv.FormatInt(r.UserID, 10)) || !r.params.Empty("author_ip") || r.borrowerLacks("moderate_comments") {
		r.need("Commenting as someone else", moderate)
	}
	if !moderate.metBy(r.holds) {
		r.Hide = []string{"author_email", "author_ip", "author_user_agent", "content.raw"}
	}
	if r.params.Has("status") && !r.isNote() {
		r.need("Choosing a comment's status", moderate)
		r.Dangerous = true
	}
	if r.params.Empty("post") {
		return // the site refuses it
	}
	id, ok := r.params.Int("post")
	if !ok {
		id = 0
	}
	p := r.wholePost(id, "")
	if r.isNote() {
		r.need("Adding a note to that post", r.editPost(p).and(r.seePostOfComment(p, true)))
		return
	}
	r.need("Commenting on that post", r.seePostOfComment(p, true))
	r.judgeFlood()
	if r.params.Has("status") {
		return
	}
	// wp_allow_comment approves at once what a moderator signs, or the post's author.
	signed := r.params.Has("author") || !r.namesGuest()
	if signed && r.UserCapabilities["moderate_comments"] && !moderate.metBy(r.holds) && (p == nil || !r.owns(p)) {
		r.set("status", rawjson.Quote("hold"))
	}
}

// floodInterval is that of wp_throttle_comment_flood.
const floodInterval = 15 * time.Second

// judgeFlood follows wp_check_comment_flood, which WordPress skips for a user who may moderate.
func (r *resolution) judgeFlood() {
	exempt := moderate.or(all("manage_options"))
	if !r.actual || r.Surplus == nil || exempt.metBy(r.holds) || !exempt.metBy(func(c string) bool { return r.UserCapabilities[c] }) {
		return
	}
	filters := [][]string{{"author", strconv.FormatInt(r.UserID, 10)}}
	if email, _ := r.params.Text("author_email"); r.namesGuest() {
		filters = append(filters, []string{"author_email", email})
	}
	for _, filter := range filters {
		latest := r.ask(commentsPath, append(filter, "status", "any", "type", "all", "per_page", "1", "_fields", "date_gmt")...)
		eachRow(latest.field(), func(row rawjson.Object) {
			written, err := time.Parse(wprest.DateLayout, rawjson.String(row.Get("date_gmt")))
			if err == nil && r.now.Sub(written) < floodInterval {
				r.need("Commenting again before 15 seconds have passed", exempt)
			}
		})
	}
}

var plainEmail = regexp.MustCompile(`^[\w.+-]+@[a-zA-Z0-9]+(?:[.-][a-zA-Z0-9]+)*\.[a-zA-Z]+$`)

// namesGuest reports whether the comment names a guest in a way that survives
// WordPress's cleaning. With no name left, it becomes the user's own.
func (r *resolution) namesGuest() bool {
	email, _ := r.params.Text("author_email")
	return plainEmail.MatchString(email)
}

func (r *resolution) changeComment() {
	r.Rows = r.commentRows(nil).ofWrite()
	id := r.id("id")
	route := itemRoute(commentsPath, id)
	stored := func() *answer { return r.stored(route, commentFacts+",_links") }
	var c *comment
	if r.actual {
		c = r.readComment(r.objectFacts(stored(), route, commentFacts+",_links"))
	} else {
		c = r.comments.get(id, "")
	}
	if c == nil {
		r.need("Changing this comment", moderate)
		c = &comment{note: true}
	} else {
		r.need("Changing this comment", r.either(moderate, func() caps { return r.editComment(c) }))
	}
	if r.call.Method == http.MethodDelete {
		return
	}
	// check_target_post_permission
	if r.differs("post", strconv.FormatInt(c.post, 10)) {
		target := r.editPost(r.postParam("post"))
		if !c.note {
			target = moderate.or(target)
		}
		r.need("Moving a comment to that post", target)
	}
	if !r.params.Empty("author_ip") {
		r.need("Changing a comment's address", moderate)
	}
	r.Dangerous = r.params.Has("status")
	r.judgeText([]textField{{"content", r.kses.CommentFaults}}, stored)
}
