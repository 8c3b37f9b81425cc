package change

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

func (w *write) postSlug() Value {
	status, stored, wasIn := w.askedStatus(), known(""), known("")
	if w.before != nil {
		stored, wasIn = w.before.Field("slug"), w.before.Field("status")
	}
	for _, needed := range []Value{status, stored, wasIn} {
		if needed.JSON == nil {
			return needed.doubt()
		}
	}
	slug := w.laidOver("slug", readSlug, known(""))
	isNew := !same(slug.JSON, stored.JSON)
	isMadeUnique := !isDraft(status.text()) || w.sent("slug") != nil && w.Action != Autosave
	if w.Kind == Post && !isNew && slug.text() != "" && isMadeUnique {
		if rival := w.rival(slug.text()); rival.Unknown != "" {
			return rival
		}
	}
	switch {
	case wasIn.text() == "trash" && status.text() != "trash":
		return unknown("WordPress gives back the slug from before the trash").asked(askedOf(slug))
	case status.text() == "pending" && !w.Post.MayPublish:
		return known("")
	case slug.JSON == nil, slug.text() == "" && isDraft(status.text()):
		return slug
	case slug.text() == "" || slug.text() == "0":
		return unknown(`WordPress makes it from the title, unless the call sends "slug"`).asked(slug.JSON)
	case !isMadeUnique:
		return slug
	case w.Kind == Post && !isNew && !isDraft(wasIn.text()) && !isDraft(status.text()) && w.keepsParent():
		return slug
	}
	return w.unique(slug).asked(slug.JSON)
}

func askedOf(value Value) jsontext.Value {
	if value.Asked != nil {
		return value.Asked
	}
	return value.JSON
}

func (w *write) keepsParent() bool {
	return w.sent("parent") == nil || same(readID(w.sent("parent")).JSON, w.before.Field("parent").JSON)
}

// unique follows wp_unique_post_slug, which adds a number to a slug that is taken or reserved.
func (w *write) unique(slug Value) Value {
	taken := unknown("WordPress adds a number if another post has that slug")
	reserved := []string{"feed", "rdf", "rss", "rss2", "atom", "embed"}
	if w.Kind == Media || w.Post.EveryStatus == "" || w.isLater || slices.Contains(reserved, slug.text()) ||
		wprest.IsDigits(strings.TrimPrefix(slug.text(), "page")) {
		return taken
	}
	lists := []*wprest.Call{wprest.Get(w.Collection, "slug", slug.text(), "status", w.Post.EveryStatus, "_fields", "id")}
	if w.Hierarchical {
		lists = append(lists, wprest.Get("/wp/v2/media", "slug", slug.text(), "_fields", "id"))
	}
	for _, list := range lists {
		if other := w.otherIn(list, taken); other.Unknown != "" {
			return other
		}
	}
	return slug
}

// rival returns an unknown value if another post has the slug that this one is to keep, and otherwise the zero Value.
// A draft can take a published post's slug, and that post then gets a number when it is next saved.
// It goes by the posts that the user can see, which include all that the agent can have made.
func (w *write) rival(slug string) Value {
	if w.followsSlug {
		return unknown("an earlier item of the batch may take that slug, so send this one alone")
	}
	list := wprest.Get(w.Collection, "slug", strings.TrimSuffix(slug, "__trashed"), "status", "any", "_fields", "id")
	if w.Hierarchical {
		parent := w.after.Field("parent")
		if parent.JSON == nil {
			return parent.doubt()
		}
		list.Params["parent"] = rawjson.Quote(string(parent.JSON))
	}
	return w.otherIn(list, unknown("another post has that slug, so WordPress would add a number to this one's"))
}

// otherIn returns taken if a list has a post beside the call's own, and the zero Value if it has none.
func (w *write) otherIn(list *wprest.Call, taken Value) Value {
	found := w.ask(list, "the posts with that slug")
	if found.Unknown != "" {
		return found
	}
	for row := range rawjson.Elements(found.JSON) {
		if rawjson.Int(rawjson.At(row, "id")) != w.ID {
			return taken
		}
	}
	return Value{}
}
