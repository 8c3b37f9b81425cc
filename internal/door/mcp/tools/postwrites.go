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
				"To change passages, send edits instead, with each old_text copied from the content that post-get returns: all else is kept as it is.",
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
	Status        string         `json:"status,omitzero" jsonschema:"draft, pending (ready for review), publish, private, or future with a date. That date must lie ahead."`
	Date          string         `json:"date,omitzero" jsonschema:"The time of publication in the site's time zone, such as 2030-01-31T09:00:00."`
	Slug          *string        `json:"slug,omitzero" jsonschema:"The last part of its address."`
	Author        *int64         `json:"author,omitzero" min:"1" jsonschema:"The id of its author, if not your own user."`
	Parent        *int64         `json:"parent,omitzero" min:"0" jsonschema:"The id of a page's parent, or 0 for none."`
	FeaturedMedia *int64         `json:"featured_media,omitzero" min:"0" jsonschema:"The id of its featured image, from media-list or media-upload, or 0 for none."`
	Categories    []termRef      `json:"categories,omitzero" jsonschema:"All of its categories, each by name or id. One that does not exist is created, if you may. Write a name of digits as name:2027."`
	Tags          []termRef      `json:"tags,omitzero" jsonschema:"All of its tags, given as categories are. One that does not exist is created."`
	CommentStatus string         `json:"comment_status,omitzero" enum:"open closed" jsonschema:"Whether it takes comments."`
	Sticky        *bool          `json:"sticky,omitzero" jsonschema:"Whether it stays at the top of the blog."`
	Meta          jsontext.Value `json:"meta,omitzero" jsonschema:"Registered custom fields, by key."`
}

// CustomTerms holds the terms of taxonomies that have no argument of their own.
type CustomTerms struct {
	Terms map[string][]termRef `json:"terms,omitzero" jsonschema:"For each custom taxonomy, by name, all of its terms, given as categories are."`
}

// writeFields builds the call that sets the fields. Its terms may still be names, which savePost resolves.
func writeFields(site *ceilingmap.Map, typ ceilingmap.PostType, route string, fields any, terms map[string][]termRef) (*wprest.Call, error) {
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

// savedPost sums up the reply to a write, with the terms and the image that it has set. It names those, and the custom fields,
// that the reply does not show: WordPress drops unknown ones without a word.
func savedPost(site *ceilingmap.Map, typ ceilingmap.PostType, call *wprest.Call, reply *Reply) jsontext.Value {
	var missing []string
	fields := postSummary
	for _, field := range rawjson.Members(call.Params["meta"]) {
		if rawjson.At(reply.Body, "meta", field.Name) == nil {
			missing = append(missing, "meta: "+shorten(field.Name))
		}
	}
	for _, taxonomy := range taxonomiesOf(site, typ) {
		if call.Params.Has(taxonomy.Param) {
			fields += "," + taxonomy.Param
		}
		kept := slices.Collect(rawjson.Elements(rawjson.At(reply.Body, taxonomy.Param)))
		for id := range rawjson.Elements(call.Params[taxonomy.Param]) {
			if !slices.ContainsFunc(kept, func(k jsontext.Value) bool { return bytes.Equal(k, id) }) {
				missing = append(missing, taxonomy.Param+": "+string(id))
			}
		}
	}
	if image := call.Params["featured_media"]; image != nil && !bytes.Equal(image, rawjson.At(reply.Body, "featured_media")) {
		missing = append(missing, "featured_media: "+string(image))
	} else if image != nil {
		fields += ",featured_media"
	}
	shown := written(reply, fields)
	for _, name := range []string{"overwrote", "dropped"} {
		if warning := rawjson.At(reply.Body, name); warning != nil {
			shown = with(shown, name, warning)
		}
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
	if err := checkDates(ctx, gateway, typ, map[int64]*wprest.Call{0: call}); err != nil {
		return nil, err
	}
	return savePost(ctx, gateway, typ, call, nil)
}

// ChangedFields adds those that only an attachment has, which exists before it is changed.
type ChangedFields struct {
	PostFields
	AltText *string `json:"alt_text,omitzero" jsonschema:"For the type attachment: what the image shows."`
	Caption *string `json:"caption,omitzero" jsonschema:"For the type attachment: its caption."`
}

// textEdit is [passage.Edit] with a schema.
type textEdit struct {
	OldText    string `json:"old_text" min:"1" jsonschema:"A passage that occurs exactly once in the content. Quotes, dashes and entities may be spelt as a reader sees them."`
	NewText    string `json:"new_text" jsonschema:"What takes its place. Empty removes it."`
	ReplaceAll bool   `json:"replace_all,omitzero" jsonschema:"Replace the passage wherever it occurs."`
}

type postChange struct {
	Target
	Edits   []textEdit `json:"edits,omitzero" jsonschema:"Up to 100 passages to replace, in order. If one does not fit, nothing is changed."`
	OldText string     `json:"old_text,omitzero" min:"1" jsonschema:"With new_text, a short way to send one edit."`
	NewText *string    `json:"new_text,omitzero" jsonschema:"What takes the place of old_text. Empty removes it."`
	ChangedFields
	CustomTerms
}

// edits returns the passages to replace, whichever way they were sent.
func (p postChange) edits() (edits []passage.Edit, err error) {
	for _, edit := range p.Edits {
		edits = append(edits, passage.Edit(edit))
	}
	switch isShort := p.OldText != ""; {
	case isShort != (p.NewText != nil):
		return nil, invalid(`"old_text" and "new_text" go together: send both.`)
	case isShort && edits != nil:
		return nil, invalid(`Send either "edits", or "old_text" and "new_text", but not both.`)
	case isShort:
		edits = []passage.Edit{{OldText: p.OldText, NewText: *p.NewText}}
	case len(edits) > passage.MostEdits:
		return nil, invalid("One call takes at most %d edits, and this one has %d.", passage.MostEdits, len(edits))
	}
	if edits != nil && p.Content != nil {
		return nil, invalid(`Send either "content" or passages to replace, but not both.`)
	}
	return edits, nil
}

func updatePost(ctx context.Context, gateway Gateway, p postChange) (any, error) {
	site := gateway.Site()
	typ, err := postTypeNamed(site, p.Type)
	if err != nil {
		return nil, err
	}
	edits, err := p.edits()
	if err != nil {
		return nil, err
	}
	call, err := writeFields(site, typ, itemRoute(typ.Route, p.ID), p.ChangedFields, p.Terms)
	if err != nil {
		return nil, err
	}
	if len(call.Params) == 0 && edits == nil {
		return nil, invalid("Nothing to change: give at least one field, such as title, content or status.")
	}
	if err := checkDates(ctx, gateway, typ, map[int64]*wprest.Call{p.ID: call}); err != nil {
		return nil, err
	}
	saved, err := savePost(ctx, gateway, typ, call, edits)
	if err != nil {
		return nil, p.explain(site, typ, err)
	}
	return saved, nil
}

// savePost finds or creates the terms that a write names, sends it with any edits, and sums up the reply.
func savePost(ctx context.Context, gateway Gateway, typ ceilingmap.PostType, call *wprest.Call, edits []passage.Edit) (any, error) {
	created, err := resolveTerms(ctx, gateway, typ, call, edits)
	if err != nil {
		return nil, err
	}
	reply, err := send(ctx, gateway, call, edits)
	if err != nil && created != nil {
		return nil, &NotedError{Err: err, Note: noteOnCreated(created)}
	} else if err != nil {
		return nil, err
	}
	shown := savedPost(gateway.Site(), typ, call, reply)
	if created != nil {
		shown = with(rawjson.Members(shown), "created_terms", rawjson.Array(created)).Value()
	}
	return shown, nil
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
