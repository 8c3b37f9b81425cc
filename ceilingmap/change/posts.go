package change

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// This file follows WP_REST_Posts_Controller, the controllers beside it, and wp_insert_post.

func (w *write) postField(name string) Value {
	if w.Post.Taxonomies[name] != "" {
		return w.terms(name)
	}
	empty := known("")
	if w.Kind == Media && w.before == nil && (name == "title" || name == "caption" || name == "alt_text") {
		if empty = (Value{}); readText(w.sent(name)).text() == "" {
			return unknown("WordPress takes it from the file, unless the call sends %q", name)
		}
	}
	switch name {
	case "title":
		return w.laidOver(name, readTitle, empty)
	case "content":
		return w.laidOver(name, readContent, empty)
	case "excerpt", "caption", "description":
		return w.laidOver(name, readText, empty)
	case "alt_text":
		return w.laidOver(name, readLine, empty)
	case "template":
		return w.laidOver(name, readString, empty)
	case "format":
		return w.laidOver(name, readString, known("standard"))
	case "comment_status", "ping_status":
		return w.laidOver(name, readString, Value{})
	case "sticky":
		return w.laidOver(name, readBool, known(false))
	case "menu_order":
		return w.laidOver(name, readInt, known(0))
	case "post":
		return w.laidOver(name, orIfZero(Value{JSON: jsontext.Value("null")}), Value{JSON: jsontext.Value("null")})
	case "author":
		return w.laidOver(name, orIfZero(Value{}), known(w.site.UserID))
	case "parent":
		return w.parent()
	case "featured_media":
		return w.featuredMedia()
	case "password":
		return w.password()
	case "status":
		return w.postStatus()
	case "slug":
		return w.postSlug()
	case "date", "date_gmt":
		return w.date(name)
	}
	return w.kept(name, Value{})
}

func orIfZero(instead Value) reader {
	return func(sent jsontext.Value) Value {
		if n, ok := integer(sent); ok && n == 0 {
			return instead
		}
		return readID(sent)
	}
}

// maxTerms is what one look-up can confirm.
const maxTerms = 100

// terms follows wp_set_object_terms, which passes over an id that no term has.
func (w *write) terms(name string) Value {
	value := w.laidOver(name, readIDs, known([]int64{}))
	ids := idsIn(value.JSON)
	switch {
	case value.JSON == nil || (w.sent(name) == nil) == (len(ids) > 0):
		return value
	case w.sent(name) == nil:
		return w.unasked(name, w.defaultTerms(name))
	}
	stored := w.unlessStored(name, value.JSON, func() Value {
		if len(ids) > maxTerms {
			return unknown("the call names more than %d terms", maxTerms)
		}
		ids := slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return slices.Contains(w.site.StandIns, id) })
		if len(ids) == 0 {
			return value
		}
		include := strings.Trim(string(rawjson.Encode(ids)), "[]")
		found := w.ask(wprest.Get(w.Post.Taxonomies[name], "include", include, "per_page", strconv.Itoa(maxTerms), "_fields", "id"), "the terms")
		switch {
		case found.Unknown != "":
			return found
		case len(rawjson.Rows(found.JSON)) != len(ids):
			return unknown("the call names a term that does not exist")
		}
		return value
	})
	stored.Terms = value.JSON
	return stored
}

// defaultTerms are those that any save gives a post that has none.
func (w *write) defaultTerms(name string) Value {
	none := unknown("WordPress gives a default to a post that has none, so send %q", name)
	switch {
	case name == "tags" || name == "categories" && w.Type != "post":
		return known([]int64{})
	case name != "categories":
		return none
	}
	settings := w.ask(wprest.Get("/wp/v2/settings", "_fields", "default_category"), "the settings")
	if settings.LookUp != nil {
		return settings
	}
	if id := rawjson.Int(rawjson.At(settings.JSON, "default_category")); id != 0 {
		return known([]int64{id})
	}
	return none
}

// featuredMedia follows set_post_thumbnail, which takes only an image.
func (w *write) featuredMedia() Value {
	value := w.laidOver("featured_media", readID, known(0))
	if w.sent("featured_media") == nil || rawjson.Int(value.JSON) == 0 {
		return value
	}
	return w.unlessStored("featured_media", value.JSON, func() Value {
		file := w.ask(wprest.Get("/wp/v2/media/"+string(value.JSON), "_fields", "id,media_type"), "that file")
		switch {
		case file.Unknown != "":
			return file
		case rawjson.String(rawjson.At(file.JSON, "media_type")) != "image":
			return unknown("that file is no image")
		}
		return value
	})
}

// askedStatus is the status before the date has had its say.
func (w *write) askedStatus() Value {
	status := w.laidOver("status", readString, known("draft"))
	if w.Kind == Media && (w.before == nil && w.sent("status") == nil ||
		status.JSON != nil && !slices.Contains([]string{"private", "trash", "auto-draft"}, status.text())) {
		return known("inherit")
	}
	return status
}

func (w *write) password() Value {
	switch status := w.askedStatus(); {
	case status.JSON == nil:
		return status.doubt()
	case status.text() == "private":
		return known("")
	}
	return w.laidOver("password", readString, known(""))
}

func isDraft(status string) bool {
	return status == "draft" || status == "pending" || status == "auto-draft"
}

// trashed follows wp_trash_post, which saves the post once more.
func (w *write) trashed(name string) Value {
	switch {
	case name == "slug" || slices.Contains(derived, name):
		return unknown("WordPress rewrites it for the trash")
	case name == "date" || name == "date_gmt":
		return w.date(name)
	case w.Post.Taxonomies[name] != "":
		return w.terms(name)
	}
	return w.before.Field(name)
}

// autosaves follows WP_REST_Autosaves_Controller::create_item. It keeps the texts in a revision, which a person
// may restore, or it updates the user's own draft, unless someone has that open. It sets no terms in either case.
func (w *write) autosaves() []Change {
	only := func(names ...string) Change {
		c := w.Call
		c.Params = maps.Clone(c.Params)
		maps.DeleteFunc(c.Params, func(name string, _ jsontext.Value) bool { return c.IsOwn(name) && !slices.Contains(names, name) })
		return w.write(c, w.before).change()
	}
	texts := only("title", "content", "excerpt", "meta")
	revision := Change{Unknown: texts.Unknown, Before: w.before, Sent: texts.Sent}
	isKept := func(name string) bool { return w.IsOwn(name) && !isText(name) && name != "meta" }
	revision.Touched = slices.DeleteFunc(slices.Clone(texts.Touched), isKept)
	revision.After = NewObject(func(name string) Value {
		if isKept(name) || name == "ancestors" {
			return w.before.Field(name)
		}
		return texts.After.Field(name)
	})
	status, author := w.before.Field("status"), w.before.Field("author")
	if status.JSON != nil && status.text() != "draft" && status.text() != "auto-draft" || author.JSON != nil && rawjson.Int(author.JSON) != w.site.UserID {
		return []Change{revision}
	}
	return []Change{only("title", "content", "excerpt", "status", "date", "date_gmt", "slug", "author", "password", "parent",
		"menu_order", "comment_status", "ping_status"), revision}
}
