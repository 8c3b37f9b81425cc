package tools

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/passage"
	"wp-agent-gateway/wprest"
)

func (families) PostWriters() []*Tool {
	return []*Tool{
		define(Tool{
			Name: "post.create", Title: "Create a post", Write: true,
			Description: "Creates a post, page or other post type, as a draft unless status says otherwise. " +
				"Publishing or scheduling takes a further right. Each call makes a new one: change it with post-update.",
			Needs: forSomeType(func(t ceilingmap.PostType) []string {
				if t.Name == attachment {
					return nil
				}
				return []string{t.Create}
			}),
		}, createPost),
		define(Tool{
			Name: "post.update", Title: "Update a post", Write: true, Overwrites: true,
			Description: "Changes the given fields of a post, page or other post type, and leaves the rest. content replaces the whole text. " +
				"To change one passage, send old_text and new_text instead, with old_text copied from the raw content that post-get returns.",
			Needs: forSomeType(func(t ceilingmap.PostType) []string { return t.Edit }),
		}, updatePost),
		define(Tool{
			Name: "post.delete", Title: "Delete a post", Write: true, Dangerous: true, Overwrites: true, Idempotent: true,
			Description: "Moves a post, page or other post type to the trash, or with force deletes it for good. " +
				"It usually waits for a person's approval: approval-status tells the outcome.",
			Needs: forSomeType(func(t ceilingmap.PostType) []string { return t.Delete }),
		}, deletePost),
	}
}

// PostFields holds what is sent on to WordPress as it is.
type PostFields struct {
	Title         *string        `json:"title,omitzero" jsonschema:"The title."`
	Content       *string        `json:"content,omitzero" jsonschema:"The whole text, as HTML or block markup. Not Markdown."`
	Excerpt       *string        `json:"excerpt,omitzero" jsonschema:"A short summary."`
	Status        string         `json:"status,omitzero" jsonschema:"draft, pending (ready for review), publish, private, or future with a date. future with a date that has passed publishes at once."`
	Date          string         `json:"date,omitzero" jsonschema:"The time of publication in the site's time zone, such as 2030-01-31T09:00:00."`
	Slug          *string        `json:"slug,omitzero" jsonschema:"The last part of its address."`
	Author        *int64         `json:"author,omitzero" min:"1" jsonschema:"The id of its author, if not your own user."`
	Parent        *int64         `json:"parent,omitzero" min:"0" jsonschema:"The id of a page's parent, or 0 for none."`
	FeaturedMedia *int64         `json:"featured_media,omitzero" min:"0" jsonschema:"The id of its featured image, from media-list or media-upload, or 0 for none."`
	Categories    []int64        `json:"categories,omitzero" min:"1" jsonschema:"All of its categories, by id from term-list."`
	Tags          []int64        `json:"tags,omitzero" min:"1" jsonschema:"All of its tags, by id from term-list."`
	CommentStatus string         `json:"comment_status,omitzero" enum:"open closed" jsonschema:"Whether it takes comments."`
	Sticky        *bool          `json:"sticky,omitzero" jsonschema:"Whether it stays at the top of the blog."`
	Meta          jsontext.Value `json:"meta,omitzero" jsonschema:"Registered custom fields, by key."`
}

// CustomTerms holds the terms of taxonomies that have no argument of their own.
type CustomTerms struct {
	Terms map[string][]int64 `json:"terms,omitzero" jsonschema:"For each custom taxonomy, by name, the ids of all of its terms."`
}

// writeFields builds the call that sets the fields.
func writeFields(site *ceilingmap.Map, typ ceilingmap.PostType, route string, fields any, terms map[string][]int64) (*wprest.Call, error) {
	call := post(route, fields)
	status, date := rawjson.String(call.Params["status"]), rawjson.String(call.Params["date"])
	if status == "future" && date == "" {
		return nil, invalid(`The status future needs a "date". Without one, WordPress may publish at once.`)
	}
	for _, name := range slices.Sorted(maps.Keys(terms)) {
		taxonomy, err := taxonomyNamed(taxonomiesOf(site, typ), name)
		if err != nil {
			return nil, err
		}
		if call.Params.Has(taxonomy.Param) {
			return nil, invalid("The terms of %q are given twice.", taxonomy.Name)
		}
		call.Params[taxonomy.Param] = must(json.Marshal(terms[name]))
	}
	return call, cmp.Or(checkDeclared(site, call, "the type "+typ.Name), checkStatuses(site, status), checkTime("date", date))
}

// savedPost sums up the reply to a write, and names the terms, image and custom fields
// that it does not show: WordPress drops unknown ones without a word.
func savedPost(site *ceilingmap.Map, typ ceilingmap.PostType, call *wprest.Call, reply *Reply) jsontext.Value {
	var missing []string
	for _, field := range rawjson.Members(call.Params["meta"]) {
		if rawjson.At(reply.Body, "meta", field.Name) == nil {
			missing = append(missing, "meta: "+shorten(field.Name))
		}
	}
	for _, taxonomy := range taxonomiesOf(site, typ) {
		kept := slices.Collect(rawjson.Elements(rawjson.At(reply.Body, taxonomy.Param)))
		for id := range rawjson.Elements(call.Params[taxonomy.Param]) {
			if !slices.ContainsFunc(kept, func(k jsontext.Value) bool { return bytes.Equal(k, id) }) {
				missing = append(missing, taxonomy.Param+": "+string(id))
			}
		}
	}
	if image := call.Params["featured_media"]; image != nil && !bytes.Equal(image, rawjson.At(reply.Body, "featured_media")) {
		missing = append(missing, "featured_media: "+string(image))
	}
	shown := written(reply, postSummary)
	if warning := rawjson.At(reply.Body, "overwrote"); warning != nil {
		shown = with(shown, "overwrote", warning)
	}
	if len(missing) > 0 {
		shown = with(shown, "not_saved", must(json.Marshal(missing)))
	}
	return shown.Value()
}

type newPost struct {
	Type string `json:"type,omitzero" default:"post" jsonschema:"The post type: post, page or a custom type."`
	PostFields
	CustomTerms
}

func createPost(ctx context.Context, gateway Gateway, p newPost) (any, error) {
	typ, err := postTypeNamed(gateway.Site(), p.Type)
	if err != nil {
		return nil, err
	}
	if typ.Name == attachment {
		return nil, invalid("An attachment is made from a file: use media-upload.")
	}
	p.Status = cmp.Or(p.Status, "draft")
	call, err := writeFields(gateway.Site(), typ, typ.Route, p.PostFields, p.Terms)
	if err != nil {
		return nil, err
	}
	reply, err := succeeded(gateway.Do(ctx, call))
	if err != nil {
		return nil, err
	}
	return savedPost(gateway.Site(), typ, call, reply), nil
}

// ChangedFields adds those that only an attachment has, which exists before it is changed.
type ChangedFields struct {
	PostFields
	AltText *string `json:"alt_text,omitzero" jsonschema:"For the type attachment: what the image shows."`
	Caption *string `json:"caption,omitzero" jsonschema:"For the type attachment: its caption."`
}

type postChange struct {
	Target
	OldText string  `json:"old_text,omitzero" min:"1" jsonschema:"A passage that occurs exactly once in the raw content."`
	NewText *string `json:"new_text,omitzero" jsonschema:"What takes the place of old_text. Empty removes it."`
	ChangedFields
	CustomTerms
}

func updatePost(ctx context.Context, gateway Gateway, p postChange) (any, error) {
	site := gateway.Site()
	typ, err := postTypeNamed(site, p.Type)
	if err != nil {
		return nil, err
	}
	call, err := writeFields(site, typ, itemRoute(typ.Route, p.ID), p.ChangedFields, p.Terms)
	var reply *Reply
	switch amends := p.OldText != ""; {
	case err != nil:
	case amends != (p.NewText != nil):
		err = invalid(`"old_text" and "new_text" go together: send both.`)
	case amends && p.Content != nil:
		err = invalid(`Send either "content", or "old_text" and "new_text", but not both.`)
	case amends:
		reply, err = succeeded(gateway.Amend(ctx, call, []passage.Edit{{OldText: p.OldText, NewText: *p.NewText}}))
	case len(call.Params) == 0:
		err = invalid("Nothing to change: give at least one field, such as title, content or status.")
	default:
		reply, err = succeeded(gateway.Do(ctx, call))
	}
	if err != nil {
		return nil, p.explain(site, typ, err)
	}
	return savedPost(site, typ, call, reply), nil
}

type postToDelete struct {
	Target
	Force bool `json:"force,omitzero" jsonschema:"Delete it for good, past the trash. This cannot be undone. Media has no trash, and needs it."`
}

func deletePost(ctx context.Context, gateway Gateway, p postToDelete) (any, error) {
	typ, err := postTypeNamed(gateway.Site(), p.Type)
	if err != nil {
		return nil, err
	}
	call := &wprest.Call{Method: http.MethodDelete, Route: itemRoute(typ.Route, p.ID), Params: wprest.Params{}}
	if p.Force {
		call.Params["force"] = rawjson.Quote("true")
	}
	reply, err := succeeded(gateway.Do(ctx, call))
	if err != nil {
		return nil, p.explain(gateway.Site(), typ, err)
	}
	if previous := rawjson.At(reply.Body, "previous"); previous != nil {
		return append(pick(previous, "id,type,title"), written(reply, "deleted")...).Value(), nil
	}
	return written(reply, "id,type,title,status").Value(), nil
}
