package ceilingmap

import (
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// post is what the rules need to know of a stored post.
type post struct {
	id      int64
	typ     *postType
	author  int64 // 0 where the type does not show it
	status  string
	slug    string
	parent  int64 // an attachment's post
	sticky  bool
	date    string
	dateGMT string
	// protected means that it has a password. A partial post does not tell.
	protected bool
	partial   bool
}

// anotherUser is the author of a post of which it matters only that it is somebody else's.
const anotherUser = -1

type comment struct {
	id       int64
	post     int64
	postType string
	author   int64
	approved bool
	note     bool
}

const (
	postFacts    = "id,author,status,slug,post,sticky,date,date_gmt,content.protected,excerpt.protected"
	commentFacts = "id,post,author,status,type"
	commentsPath = "/wp/v2/comments"
	usersPath    = "/wp/v2/users"
	maxPerPage   = 100
)

// readPost returns nil for a row that lacks the facts, as one in the embed context does.
func readPost(t *postType, row rawjson.Object) *post {
	p := &post{
		id: rawjson.Int(row.Get("id")), typ: t, author: rawjson.Int(row.Get("author")),
		status: rawjson.String(row.Get("status")), slug: rawjson.String(row.Get("slug")),
		sticky: rawjson.True(row.Get("sticky")),
		date:   rawjson.String(row.Get("date")), dateGMT: rawjson.String(row.Get("date_gmt")),
		partial: true,
	}
	if p.id == 0 || p.status == "" || t.name == "attachment" && row.Get("post") == nil {
		return nil
	}
	if t.name == "attachment" {
		p.parent = rawjson.Int(row.Get("post"))
	}
	for _, field := range []string{"excerpt", "content"} {
		if protected := rawjson.At(row.Get(field), "protected"); protected != nil {
			p.protected, p.partial = rawjson.True(protected), false
			break
		}
	}
	return p
}

// readComment takes a note for any other comment where WordPress does, before 6.9.
func (m *Map) readComment(row rawjson.Object) *comment {
	c := &comment{
		id: rawjson.Int(row.Get("id")), post: rawjson.Int(row.Get("post")), author: rawjson.Int(row.Get("author")),
		approved: rawjson.String(row.Get("status")) == "approved", note: rawjson.String(row.Get("type")) == "note" && !m.before69,
	}
	if c.id == 0 || row.Get("post") == nil || row.Get("status") == nil || row.Get("type") == nil {
		return nil
	}
	for up := range rawjson.Elements(rawjson.At(row.Get("_links"), "up")) {
		c.postType = rawjson.String(rawjson.At(up, "post_type"))
	}
	return c
}

// wholePost is posts.get for a rule that must know about the password.
func (s *Session) wholePost(id int64, typeName string) *post {
	p := s.posts.get(id, typeName)
	if p != nil && p.partial {
		s.posts.want(id, p.typ.name)
		return nil
	}
	return p
}

// fetchPosts asks each type's collection in turn, because no route finds a post by its id alone.
func (s *Session) fetchPosts(ctx context.Context) error {
	wanted := s.posts.wanted
	s.posts.wanted = nil
	for id := range wanted {
		s.posts.put(id, nil)
	}
	for _, t := range s.types {
		var ids []int64
		for id, typeName := range wanted {
			if typeName == t.name || typeName == "" && !t.isMenu() {
				ids = append(ids, id)
			}
		}
		if t.hasOwnController() {
			continue
		}
		err := s.fetchRows(ctx, t.route, ids, func(row rawjson.Object) {
			if p := readPost(t, row); p != nil {
				p.partial = false
				s.posts.put(p.id, p)
				delete(wanted, p.id)
			}
		}, "_fields", postFacts, "status", s.everyStatus(t))
		if err != nil {
			return err
		}
	}
	return nil
}

// everyStatus is the widest status filter that sanitize_post_statuses lets the site's user send.
func (s *Session) everyStatus(t *postType) string {
	own, wide := "publish", "any,trash,auto-draft"
	if t.name == "attachment" {
		own, wide = "inherit", "inherit,private,trash"
	}
	switch {
	case s.UserCapabilities[t.caps.of("edit_posts")]:
		return wide
	case s.UserCapabilities[t.caps.of("read_private_posts")]:
		return own + ",private"
	}
	return own
}

func (s *Session) fetchComments(ctx context.Context) error {
	params := []string{"_fields", commentFacts + ",_links"}
	if s.UserCapabilities["edit_posts"] {
		params = append(params, "status", "any", "type", "all")
	}
	return s.fetchRows(ctx, commentsPath, s.comments.takeWanted(), s.learnComment, params...)
}

func (s *Session) learnComment(row rawjson.Object) {
	if c := s.readComment(row); c != nil {
		s.comments.put(c.id, c)
	}
}

func (s *Session) fetchAuthors(ctx context.Context) error {
	return s.fetchRows(ctx, usersPath, s.authors.takeWanted(), func(row rawjson.Object) {
		s.authors.put(rawjson.Int(row.Get("id")), &struct{}{})
	}, "_fields", "id", "has_published_posts", "true")
}

// takeWanted returns the wanted ids, which count as hidden unless they are then found.
func (f *facts[T]) takeWanted() []int64 {
	ids := slices.Collect(maps.Keys(f.wanted))
	f.wanted = nil
	for _, id := range ids {
		f.put(id, nil)
	}
	return ids
}

func (s *Session) fetchRows(ctx context.Context, route string, ids []int64, learn func(rawjson.Object), params ...string) error {
	return (&rowSet{lookup: s.lookup, list: wprest.Get(route, params...)}).fetch(ctx, ids, func(row *rawjson.Row) { learn(row.Members) })
}

func eachRow(list jsontext.Value, use func(rawjson.Object)) {
	for row := range rawjson.Elements(list) {
		use(rawjson.Members(row))
	}
}
