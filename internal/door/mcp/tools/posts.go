package tools

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/wprest"
)

const (
	postSummary = "id,type,status,title,slug,author,date,modified,link"
	postDetails = postSummary + ",date_gmt,parent,featured_media,comment_status,sticky,alt_text,caption,source_url,meta"
	// maxContent bounds, in characters, the content in one answer.
	maxContent = 50_000
)

func (families) PostReaders() []*Tool {
	return []*Tool{
		define(Tool{
			Name: "post.list", Title: "List posts", Needs: hasPostTypes,
			Description: "Lists or searches posts, pages or any other post type, without their content: post-get has that. " +
				"Only published ones are listed unless status is given. Those that you may not read are left out, " +
				"so a page can be short or empty: go on while there is a next_page. site_time gives today's date and the site's time zone.",
		}, listPosts),
		define(Tool{
			Name: "post.get", Title: "Read a post", Needs: hasPostTypes,
			Description: "Reads one post, page or other post type. If you may edit it, or propose an edit, content_format is raw: the stored block markup, " +
				"which is what post-update takes. Otherwise it is rendered: the HTML that a reader sees, which must never be sent back as content. " +
				"Content past 50,000 characters comes in parts: see next_offset.",
		}, getPost),
	}
}

type postQuery struct {
	Type       string  `json:"type,omitzero" default:"post" jsonschema:"The post type: post, page or a custom type."`
	Status     string  `json:"status,omitzero" jsonschema:"publish (the default), draft, pending, future, private, trash or any. Several may be joined by commas. All but publish need the right to edit the type."`
	Search     string  `json:"search,omitzero" jsonschema:"Words to find in the title, excerpt or content."`
	Slug       string  `json:"slug,omitzero" jsonschema:"Only the post with this slug."`
	Author     int64   `json:"author,omitzero" min:"1" jsonschema:"Only posts by the user with this id."`
	Categories []int64 `json:"categories,omitzero" min:"1" jsonschema:"Only posts in one of these categories, by id from term-list."`
	Tags       []int64 `json:"tags,omitzero" min:"1" jsonschema:"Only posts with one of these tags, by id from term-list."`
	After      string  `json:"after,omitzero" jsonschema:"Only posts dated after this time, such as 2030-01-31T09:00:00. A day alone means its start."`
	Before     string  `json:"before,omitzero" jsonschema:"Only posts dated before this time."`
	OrderBy    string  `json:"orderby,omitzero" enum:"date modified title id relevance" jsonschema:"What to sort by: date unless given. relevance needs search."`
	Order      string  `json:"order,omitzero" enum:"asc desc" jsonschema:"The direction: desc unless given."`
	Paging
}

func listPosts(ctx context.Context, gateway Gateway, q postQuery) (any, error) {
	typ, err := postTypeNamed(gateway.Site(), q.Type)
	if err != nil {
		return nil, err
	}
	q.After, q.Before = orMidnight(q.After), orMidnight(q.Before)
	call := get(typ.Route, "_fields", postSummary, "status", q.Status, "search", q.Search, "slug", q.Slug, "author", digits(q.Author),
		"categories", joinIDs(q.Categories), "tags", joinIDs(q.Tags), "after", q.After, "before", q.Before, "orderby", q.OrderBy, "order", q.Order)
	if err := cmp.Or(checkDeclared(gateway.Site(), call, "the type "+typ.Name),
		checkStatuses(gateway.Site(), q.Status), checkTime("after", q.After), checkTime("before", q.Before)); err != nil {
		return nil, err
	}
	public := typ.Name != attachment && (q.Status == "" || q.Status == "publish")
	return q.listDated(ctx, gateway, call, public, picking(postSummary))
}

type postToRead struct {
	Target
	Offset   int    `json:"offset,omitzero" min:"0" jsonschema:"The character at which the content starts: next_offset of the last answer."`
	Password string `json:"password,omitzero" jsonschema:"The password of a protected post that you may not edit."`
}

func getPost(ctx context.Context, gateway Gateway, p postToRead) (any, error) {
	site := gateway.Site()
	typ, err := postTypeNamed(site, p.Type)
	if err != nil {
		return nil, err
	}
	fields := postDetails
	for _, taxonomy := range taxonomiesOf(site, typ) {
		fields += "," + taxonomy.Param
	}
	stored, err := fetchRawIfPermitted(ctx, gateway, get(itemRoute(typ.Route, p.ID), "_fields", fields+",excerpt,content", "password", p.Password))
	if err != nil {
		return nil, p.explain(site, typ, err)
	}
	shown := pick(stored, fields)
	if excerpt := textOf(rawjson.At(stored, "excerpt")); excerpt != "" {
		shown = with(shown, "excerpt", rawjson.Quote(excerpt))
	}
	return withContent(shown, rawjson.At(stored, "content"), p.Offset).Value(), nil
}

// fetchRawIfPermitted reads with context=edit where that needs neither a refusal nor a person.
func fetchRawIfPermitted(ctx context.Context, gateway Gateway, view *wprest.Call) (jsontext.Value, error) {
	edit := inEditContext(view)
	if permitted, err := permitsUser(ctx, gateway, edit); err != nil {
		return nil, err
	} else if permitted {
		// A plugin may still refuse it.
		if body, err := fetch(ctx, gateway, edit); !siteSaid(err, http.StatusUnauthorized, http.StatusForbidden) {
			return body, err
		}
	}
	return fetch(ctx, gateway, view)
}

func inEditContext(call *wprest.Call) *wprest.Call {
	return call.With(wprest.Texts("context", "edit"))
}

// permitsUser is Permits, for a call that the site refuses every visitor.
func permitsUser(ctx context.Context, gateway Gateway, call *wprest.Call) (bool, error) {
	if gateway.Site().UserID == 0 {
		return false, nil
	}
	return gateway.Permits(ctx, call.Clone())
}

func withContent(shown rawjson.Object, content jsontext.Value, offset int) rawjson.Object {
	if content == nil {
		return shown
	}
	format := "raw"
	if rawjson.At(content, format) == nil {
		format = "rendered"
	}
	if rawjson.True(rawjson.At(content, "protected")) {
		shown = with(shown, "password_protected", jsontext.Value("true"))
	}
	_, unread := text.CutAfter(rawjson.String(rawjson.At(content, format)), offset)
	part, rest := text.CutAfter(unread, maxContent)
	if rest != "" {
		shown = with(shown, "next_offset", jsontext.Value(strconv.Itoa(offset+maxContent)))
	}
	switch {
	case format == "rendered" && offset == 0 && part == "":
		shown = with(shown, "note", rawjson.Quote("The post is empty, or its text is shown only to those who may edit it."))
	case format == "rendered":
		shown = with(shown, "note", rawjson.Quote("This is rendered HTML, not what the post stores. Never send it back as content: "+
			"that would destroy the post's blocks, embeds and shortcodes. If you may change the post, send post-update one edit at a time."))
	case offset > 0 || rest != "":
		shown = with(shown, "note", rawjson.Quote("This is only a part of the content. Sent back as content, it would replace the whole: send post-update edits instead."))
	}
	return with(with(shown, "content_format", rawjson.Quote(format)), "content", rawjson.Quote(part))
}

func taxonomiesOf(site *ceilingmap.Map, typ ceilingmap.PostType) []ceilingmap.Taxonomy {
	return slices.DeleteFunc(site.Taxonomies(), func(t ceilingmap.Taxonomy) bool { return !slices.Contains(typ.Taxonomies, t.Name) })
}
