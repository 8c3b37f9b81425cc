package ceilingmap

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap/render"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/wprest"
)

// This file replaces the HTML in a reply, because blocks and shortcodes show what the
// user with surplus may see. A visitor's takes its place, or else the stored markup.

// renderedFields are those that WordPress gives as {"raw": …, "rendered": …} for posts, comments and templates.
var renderedFields = []string{"title", "content", "excerpt", "caption", "description"}

// summarised names, for a field that wp_trim_excerpt fills when it is empty, the field that it fills it from.
var summarised = map[string]string{"excerpt": "content", "caption": "description"}

var noText = jsontext.Value(`""`)

func (r *resolution) replaceRendered(row rawjson.Object) {
	// A widget has no stored markup.
	row.Replace("rendered", noText)
	if row.Get("rendered_form").Kind() == '"' {
		row.Replace("rendered_form", noText)
	}
	if r.kind.postType == nil && r.kind.collection != commentsPath && !strings.HasPrefix(r.Template, "/wp/v2/template") {
		return
	}
	replaced := slices.Clone(row)
	for i, field := range row {
		text := rawjson.Members(field.Value)
		wasHeldBack := field.Name == "content" && r.kind.postType != nil
		if !slices.Contains(renderedFields, field.Name) || text.Get("rendered") == nil && !wasHeldBack {
			continue
		}
		text = text.Without("rendered")
		if r.asksFor(field.Name+".rendered") && !r.isSyncedPattern(field.Name) {
			at := min(slices.IndexFunc(text, func(m rawjson.Member) bool { return m.Name == "raw" })+1, len(text))
			text = slices.Insert(text, at, rawjson.Member{Name: "rendered", Value: r.rendering(row, field.Name)})
		}
		if wasHeldBack {
			text = slices.DeleteFunc(text, func(m rawjson.Member) bool { return !r.asksFor("content." + m.Name) })
		}
		replaced[i].Value = phpObject(text)
	}
	copy(row, replaced)
}

// isSyncedPattern is true for the one content that WordPress gives no rendering of.
func (r *resolution) isSyncedPattern(field string) bool {
	return field == "content" && r.kind.isPost() && r.kind.postType.name == "wp_block"
}

// asksFor reports whether the call's _fields cover a part of a field.
func (r *resolution) asksFor(part string) bool {
	asked := r.params.List("_fields")
	field, _, _ := strings.Cut(part, ".")
	return len(asked) == 0 || slices.Contains(asked, field) || slices.Contains(asked, part)
}

// rendering returns the HTML of one of a row's fields.
func (r *resolution) rendering(row rawjson.Object, field string) jsontext.Value {
	id := rawjson.Int(row.Get("id"))
	hasRaw := rawjson.At(row.Get(field), "raw") != nil
	public := r.asVisitor(id).Get(field)
	// A password keeps the text from a visitor, but not from an editor.
	if html := rawjson.At(public, "rendered"); html != nil && !r.changesAgain && (!hasRaw || !rawjson.True(rawjson.At(public, "protected"))) {
		return html
	}
	isTitle, isComment := field == "title", r.kind.collection == commentsPath
	if !isTitle && !isComment && !r.mayReadStoredText(id, field, hasRaw) {
		return noText
	}
	stored, known := r.storedText(row, field)
	if !known {
		return noText
	} else if stored == nil && (isTitle || isComment) {
		// The user cannot read it as stored. Core runs no block or shortcode in these two.
		return rawjson.At(row.Get(field), "rendered")
	}
	if !isTitle && !r.hasRoomToRender(id, field, stored) {
		return noText
	}
	markup, html := rawjson.String(stored), render.Content
	switch {
	case isTitle:
		html = strings.TrimSpace
	case isComment:
		html = render.Paragraphs
	case summarised[field] != "" && !r.kind.isHistory && strings.TrimSpace(markup) == "":
		whole, _ := r.storedText(row, summarised[field])
		if !r.hasRoomToRender(id, summarised[field], whole) {
			return noText
		}
		markup, html = rawjson.String(whole), render.Excerpt
	}
	// Nothing is kept from a reader who gets the stored markup as well.
	hides := render.Hides
	if !isTitle && r.kind.isPost() && !r.mayEdit(id) {
		hides = render.MayHide
	}
	if !hasRaw && hides(markup) {
		return noText
	}
	return rawjson.Quote(html(markup))
}

// maxRendered bounds the stored markup that one request renders, because rendering copies it several times.
const maxRendered = 8 << 20

// renderedText names one field of one object in a call's reply.
type renderedText struct {
	call  *resolution
	id    int64
	field string
}

// hasRoomToRender counts each text once, however often the reply is shaped.
func (r *resolution) hasRoomToRender(id int64, field string, stored jsontext.Value) bool {
	text := renderedText{r, id, field}
	if r.rendered[text] || stored == nil {
		return true
	}
	if r.renderedBytes+len(stored) > maxRendered {
		return false
	}
	if r.rendered == nil {
		r.rendered = map[renderedText]bool{}
	}
	r.rendered[text] = true
	r.renderedBytes += len(stored)
	return true
}

// mayEdit reports whether the principal reads the post as its editors do. It may still need approval to change it.
func (r *resolution) mayEdit(id int64) bool {
	return r.editPost(r.posts.get(id, r.kind.postType.name)).metBy(func(capability string) bool {
		return r.holds(capability) || r.Surplus.Can(capability) && !principal.GatesReads(capability)
	})
}

// mayReadStoredText reports whether a post's text may come from its stored markup, which no plugin has filtered.
func (r *resolution) mayReadStoredText(id int64, field string, hasRaw bool) bool {
	if !r.kind.isPost() {
		return true // only an editor is shown revisions
	}
	p := r.posts.get(id, r.kind.postType.name)
	if p == nil {
		return false
	}
	mayEdit := r.mayEdit(id)
	if r.isPublic(p) {
		// What a visitor is not shown, a plugin hides. Until the visitor has been asked, nothing else is.
		if _, known := r.publicRows(id).get(id); !known || !mayEdit && !hasRaw {
			return false
		}
	}
	if field != "content" && field != "excerpt" || hasRaw && mayEdit {
		return true
	}
	// get_item refuses a wrong password, but takes "0" for none.
	password, _ := r.params.Text("password")
	gavePassword := r.call.Reads() && len(r.match.Captures) > 0 && password != "" && password != "0"
	p = r.wholePost(id, p.typ.name)
	return p != nil && (!p.protected || gavePassword)
}

// storedText returns a field's stored markup, which is nil if the user may not read that. known is false until the site has been asked.
func (r *resolution) storedText(row rawjson.Object, field string) (text jsontext.Value, known bool) {
	if raw := rawjson.At(row.Get(field), "raw"); raw != nil {
		return raw, true
	}
	id := rawjson.Int(row.Get("id"))
	if r.kind.postType == nil && r.kind.collection == "" {
		return nil, true
	}
	if r.kind.collection != "" && (!r.kind.isPost() || r.isPublic(r.posts.get(id, r.kind.postType.name))) {
		if _, asked := r.publicRows(id).get(id); !asked {
			return nil, false
		}
	}
	stored, known := r.storedRows().get(id)
	return rawjson.At(stored.Get(field), "raw"), known
}

// storedRows is the user's list of the reply's objects, with their texts as stored.
func (r *resolution) storedRows() *rowSet {
	if r.unrendered == nil {
		r.unrendered = r.rowSet("user", r.lookup, r.storedList())
	}
	return r.unrendered
}

func (r *resolution) storedList() *wprest.Call {
	fields := []string{"id", "title"}
	for _, name := range []string{"excerpt", "caption", "description"} {
		if r.asksFor(name+".rendered") || name == "description" && r.asksFor("caption.rendered") {
			fields = append(fields, name)
		}
	}
	t := r.kind.postType
	if t != nil && (r.asksFor("content.rendered") || r.asksFor("excerpt.rendered")) {
		fields = append(fields, r.storedContent()...)
	}
	list := wprest.Get(commentsPath, "context", "edit", "_fields", "id,content", "status", "any", "type", "all")
	if r.kind.isHistory {
		_, history, _ := strings.Cut(capture.ReplaceAllString(r.Template, ""), t.route)
		list = wprest.Get(itemRoute(t.route, r.historyOwner())+history, "context", "edit", "_fields", strings.Join(fields, ","))
	} else if t != nil {
		list = wprest.Get(t.route, "context", "edit", "_fields", strings.Join(fields, ","), "status", r.everyStatus(t))
	}
	return list
}

// menuBlock finds a block that publishes a menu when it is rendered on a site that has none, or that can hold such a block.
var menuBlock = regexp.MustCompile(`<!--\s+wp:(?:core/)?(navigation|pattern|template-part)\s`)

// judgeMenuBlocks is for text that WordPress cannot be asked not to render: a media item's, and before 7.1 a revision's.
func (r *resolution) judgeMenuBlocks(t *postType, stored func() *answer) {
	field := "content"
	if t.name == "attachment" {
		field = "description"
	}
	if r.Surplus == nil || t.name != "attachment" && !r.rendersRevisions() {
		return
	}
	sent := menuBlock.FindAllStringSubmatch(rawjson.String(rawText(r.params[field])), -1)
	if len(sent) == 0 || stored != nil && len(menuBlock.FindAllString(rawjson.String(stored().field(field, "raw")), -1)) >= len(sent) {
		return
	}
	r.need(fmt.Sprintf("Adding a %s block here, which can publish a menu,", sent[0][1]), all("edit_theme_options"))
}
