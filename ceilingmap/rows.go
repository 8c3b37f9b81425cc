package ceilingmap

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// Rows judges the objects in a reply. Call Learn first, and the rest within [Session.Settle].
type Rows struct {
	// Fields must be in each row, whatever _fields asks for.
	Fields []string
	// Keyed marks a reply that is an object of rows, not an array.
	Keyed bool

	one   int64 // the object that the call reads, or 0 for a list
	learn func(row rawjson.Object)
	need  func(id int64, key string) Need
	trim  func(row rawjson.Object, offered func(string) bool)
}

// ofWrite is for the reply to a write, which WordPress shows to whoever made it.
func (r *Rows) ofWrite() *Rows {
	r.need = nil
	return r
}

// Learn takes the facts of every row in a reply, so that none needs a look-up.
func (r *Rows) Learn(reply jsontext.Value) {
	switch {
	case r.learn == nil:
	case reply.Kind() == '{':
		r.learn(rawjson.Members(reply))
	default:
		eachRow(reply, r.learn)
	}
}

// Need returns what seeing a row needs. id is its "id", and key its key in a keyed reply.
func (r *Rows) Need(id int64, key string) Need {
	if r.need == nil {
		return Need{AnyOf: anyone}
	}
	return r.need(id, key)
}

// Trim rewrites the members of a row that tell what the site's user may do.
func (r *Rows) Trim(row []rawjson.Member, offered func(capability string) bool) {
	if r.trim != nil {
		r.trim(row, offered)
	}
}

func (r *resolution) rowNeed(action string, c caps) Need {
	return Need{Action: action, AnyOf: c, Rule: r.Rules[0]}
}

// LinkNeed returns what WordPress asks before it shows a link that describes the
// user's rights, as get_available_actions does. Other links need nothing.
func (s *Session) LinkNeed(of *Requirement, relation string) Need {
	action, ok := strings.CutPrefix(relation, "wp:action-")
	if relation == "wp:active-theme" {
		return Need{AnyOf: s.anyEditor.or(all("switch_themes"))}
	}
	if !ok || action == "run" {
		return Need{AnyOf: anyone}
	}
	names := capNames{byRole: map[string]string{"publish_posts": "edit_theme_options"}} // templates
	if of.postType != nil {
		names = of.postType.caps
	}
	needed := unknown
	switch action {
	case "publish":
		needed = all(names.of("publish_posts"))
	case "unfiltered-html", "edit-css":
		needed = all("unfiltered_html")
	case "sticky":
		needed = all(names.of("edit_others_posts"), names.of("publish_posts"))
	case "assign-author":
		needed = all(names.of("edit_others_posts"))
	}
	for _, t := range s.taxonomies {
		if strings.TrimPrefix(action, "create-") == t.param {
			needed = all(t.caps.of(t.creating()))
		} else if strings.TrimPrefix(action, "assign-") == t.param {
			needed = all(t.caps.of("assign_terms"))
		}
	}
	return Need{AnyOf: needed}
}

// PrivatePostsNeed returns what seeing every private post of a type needs.
func (s *Session) PrivatePostsNeed(typeName string) Need {
	if t := s.postType(typeName); t != nil {
		return Need{AnyOf: all(t.caps.of("read_private_posts"))}
	}
	return Need{}
}
