package ceilingmap

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

const avatarRoute = "/wp/v2/block-renderer/core/avatar"

// learnOwner finds out whether a post is the user's own where its type hides the
// author, as register_post_type's defaults do. Nothing in REST shows it, but
// render_block_core_avatar names and links the author of any post. That costs
// three look-ups, so it is done only for the call's own object, and only when
// the need is not met without.
func (r *resolution) learnOwner(p *post, need func(*post) caps) {
	if p == nil || p.author != 0 || !r.actual || r.UserID == 0 || need(p).metBy(r.holds) || !r.Knows(avatarRoute) {
		return
	}
	avatar := func(of string, id int64) jsontext.Value {
		return r.ask(avatarRoute, "context", "edit", "attributes.isLink", "1", "attributes.linkTarget", "_blank", of, strconv.FormatInt(id, 10)).field("rendered")
	}
	const user = "attributes.userId"
	own, author := avatar(user, r.UserID), avatar("post_id", p.id)
	if len(own) <= len(`""`) || !bytes.Equal(own, author) {
		return
	}
	// A site could draw everybody alike.
	if stranger := avatar(user, r.UserID+1); stranger != nil && !bytes.Equal(own, stranger) {
		p.author = r.UserID
	}
}
