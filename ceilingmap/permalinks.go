package ceilingmap

import (
	"net/url"
	"strconv"
	"strings"

	"wp-agent-gateway/internal/rawjson"
)

// This file follows wp_force_plain_post_permalink: a private post's permalink
// holds its slug only for those who may read it.

// plainPermalinks returns a trim for rows whose given fields link to the post that about names.
func (r *resolution) plainPermalinks(about func(rawjson.Object) *post, fields ...string) func(rawjson.Object, func(string) bool) {
	return func(row rawjson.Object, offered func(string) bool) {
		for _, field := range fields {
			link := row.Get(field)
			if link.Kind() != '"' || string(link) == `""` {
				continue
			}
			p := about(row)
			// An attachment's permalink goes on from that of its post.
			if p == nil || !r.hidesSlug(p, offered) && !r.hidesSlug(r.posts.get(p.parent, ""), offered) {
				return
			}
			row.Replace(field, rawjson.Quote(r.plainPermalink(p)+permalinkTail(rawjson.String(link))))
		}
	}
}

func (s *Session) hidesSlug(p *post, offered func(string) bool) bool {
	return p != nil && s.effectiveStatus(p).private && !s.readPostCap(p).metBy(offered)
}

func (m *Map) plainPermalink(p *post) string {
	id := strconv.FormatInt(p.id, 10)
	switch p.typ.name {
	case "page", "attachment":
		return m.home + "/?" + p.typ.name + "_id=" + id
	case "post", "wp_block", "wp_navigation":
		return m.home + "/?p=" + id
	}
	return m.home + "/?post_type=" + url.QueryEscape(p.typ.name) + "&p=" + id
}

// permalinkTail is what get_comment_link or get_preview_post_link added to a permalink.
func permalinkTail(link string) string {
	if at := strings.Index(link, "#comment-"); at >= 0 {
		return "/" + link[at:]
	}
	_, query, _ := strings.Cut(link, "?")
	if at := strings.Index(query, "preview"); at >= 0 {
		return "&" + query[at:]
	}
	return ""
}

// linkedPost is the post that a menu item leads to, if any.
func (r *resolution) linkedPost(item rawjson.Object) *post {
	if rawjson.String(item.Get("type")) != "post_type" {
		return nil
	}
	return r.posts.get(rawjson.Int(item.Get("object_id")), rawjson.String(item.Get("object")))
}
