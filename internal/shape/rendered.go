package shape

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

var (
	// postInLoop finds the classes that get_post_class gives a post in a query loop: its id, type, status and the rest.
	postInLoop = regexp.MustCompile(`wp-block-post post-(\d+) [\w-]+ type-([\w-]+) status-([\w-]+)([^"]*)`)
	// latestPostsText marks the Latest Posts block where it shows each post's text.
	latestPostsText = regexp.MustCompile(`wp-block-latest-posts__post-(?:full-content|excerpt)`)
	// galleryOf finds the post whose attachments gallery_shortcode lists.
	galleryOf = regexp.MustCompile(`gallery galleryid-(\d+)`)
	// markers are a part of each of those. They start at a rare letter, which makes the search quick.
	markers = [][]byte{[]byte("k-post post-"), []byte("k-latest-posts__"), []byte("y galleryid-")}
)

var withheld = rawjson.Quote("<!-- Withheld by the gateway: this rendering may show posts that the agent cannot read. -->")

// withholdRendering empties rendered HTML in which a block or a gallery, run with the rights of
// the site's user, shows more of other posts than the ceiling may see.
func (s *pass) withholdRendering(p *Plan, fields rawjson.Object) {
	for i, field := range fields {
		if field.Name != "rendered" && field.Value.Kind() != '{' || !slices.ContainsFunc(markers, func(marker []byte) bool { return bytes.Contains(field.Value, marker) }) {
			continue
		}
		if field.Name == "rendered" && s.showsHiddenPost(p, field.Value) {
			fields[i].Value = withheld
		} else if field.Value.Kind() == '{' {
			inner := rawjson.Members(field.Value)
			s.withholdRendering(p, inner)
			fields[i].Value = inner.Value()
		}
	}
}

func (s *pass) showsHiddenPost(p *Plan, html jsontext.Value) bool {
	// This block does not say which posts it shows, nor whether they have passwords.
	hidden := p.liftsPasswords && latestPostsText.Match(html) && !s.Subject.MaySee(s.Session.UnlockNeed(0, "post"))
	for _, match := range postInLoop.FindAllStringSubmatch(string(html), -1) {
		id, _ := strconv.ParseInt(match[1], 10, 64)
		private := match[3] != "publish" && !s.Subject.MaySee(s.Session.PrivatePostsNeed(match[2]))
		unlocked := strings.Contains(match[4], " post-password-protected") && !s.Subject.MaySee(s.Session.UnlockNeed(id, match[2]))
		hidden = hidden || private || unlocked
	}
	for _, match := range galleryOf.FindAllSubmatch(html, -1) {
		id, _ := strconv.ParseInt(string(match[1]), 10, 64)
		hidden = !s.Subject.MaySee(s.Session.GalleryNeed(id, p.liftsPasswords)) || hidden
	}
	return hidden
}

// blankProtected empties the text of an embedded post that has a password. Under
// context=edit, WordPress lifts the protection of every post that its user can edit.
func blankProtected(fields rawjson.Object) {
	for _, name := range []string{"content", "excerpt"} {
		if text := rawjson.Members(fields.Get(name)); rawjson.True(text.Get("protected")) {
			text.Replace("rendered", rawjson.Quote(""))
			fields.Replace(name, text.Value())
		}
	}
}

// blankDeleted keeps the rendered text of a deleted post with a password from
// one who could delete it but not edit it, as can_access_password_content does.
func (s *pass) blankDeleted(fields rawjson.Object) {
	if previous := rawjson.Members(fields.Get("previous")); previous != nil {
		s.blankDeleted(previous)
		fields.Replace("previous", previous.Value())
	} else if rawjson.True(rawjson.At(fields.Get("content"), "protected")) &&
		!s.Subject.MaySee(s.Session.UnlockNeed(rawjson.Int(fields.Get("id")), rawjson.String(fields.Get("type")))) {
		blankProtected(fields)
	}
}
