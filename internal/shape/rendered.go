package shape

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// privateInLoop finds the classes that get_post_class gives a private post in a query loop.
var privateInLoop = regexp.MustCompile(`wp-block-post post-\d+ [\w-]+ type-([\w-]+) status-private`)

var withheld = rawjson.Quote("<!-- Withheld by the gateway: this rendering lists private posts. -->")

// withholdPrivateRendering empties rendered HTML in which a query loop, run with
// the site's user's rights, shows a private post.
func (s *pass) withholdPrivateRendering(fields rawjson.Object) {
	for i, field := range fields {
		if !bytes.Contains(field.Value, []byte(" status-private")) {
			continue
		}
		if field.Name == "rendered" && s.showsPrivatePost(field.Value) {
			fields[i].Value = withheld
		} else if field.Value.Kind() == '{' {
			inner := rawjson.Members(field.Value)
			s.withholdPrivateRendering(inner)
			fields[i].Value = inner.Value()
		}
	}
}

func (s *pass) showsPrivatePost(html jsontext.Value) bool {
	return slices.ContainsFunc(privateInLoop.FindAllSubmatch(html, -1), func(match [][]byte) bool {
		return !s.sees(s.Session.PrivatePostsNeed(string(match[1])))
	})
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
