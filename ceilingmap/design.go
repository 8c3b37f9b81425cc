package ceilingmap

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// This file has the rules for themes, styles, templates, widgets, plugins and
// rendering, where they go beyond a row of core.yaml.

var plainWord = regexp.MustCompile(`^[\w-]*$`)

// readThemes follows WP_REST_Themes_Controller: editors may see the active theme.
func (r *resolution) readThemes() {
	r.need("Reading themes other than the active one", r.either(all("switch_themes").or(all("manage_network_themes")), func() caps {
		active := slices.Equal(r.params.List("status"), []string{"active"})
		if stylesheet, ok := r.match.Captures["stylesheet"]; ok {
			active = false
			eachRow(r.ask("/wp/v2/themes", "status", "active", "_fields", "stylesheet").field(), func(theme rawjson.Object) {
				active = rawjson.String(theme.Get("stylesheet")) == stylesheet
			})
		}
		if active {
			return r.anyEditor
		}
		return unknown
	}))
}

// stylesType falls back on the capabilities of posts, which the type has on releases that do not describe it.
func (m *Map) stylesType() *postType {
	return cmp.Or(m.postType("wp_global_styles"), &postType{caps: capNames{owner: "post"}})
}

func (r *resolution) readGlobalStyles() {
	r.postType = r.stylesType()
	if !r.before68 {
		r.need("Reading global styles", all("edit_posts"))
	}
	if r.before68 || r.editContext() {
		r.need("Reading global styles to edit them", all("edit_theme_options"))
	}
}

func (r *resolution) writeGlobalStyles() {
	r.postType = r.stylesType()
	r.judgeText([]textField{{"title", r.kses.TitleFaults}}, r.storedItself())
	for _, name := range []string{"styles", "settings"} {
		if !r.params.Has(name) {
			continue
		}
		construct := r.kses.GlobalStyles(r.params[name])
		if construct != "" && !sameJSON(r.ask(r.call.Route, "context", "edit", "_fields", name).field(name), r.params[name]) {
			r.needUnfiltered(name, construct)
		}
	}
}

func (r *resolution) writeTemplate() {
	// wp_insert_post files a new template under its theme, and a part under its area, only for a user who may assign terms.
	if r.actual && !r.holds("edit_posts") && !strings.HasSuffix(r.call.Route, "/autosaves") &&
		(r.match.Captures == nil || r.params.Has("area") || rawjson.String(r.ask(r.call.Route, "context", "edit", "_fields", "source").field("source")) == "theme") {
		r.need("Saving a template for the first time, or changing a part's area,", all("edit_posts"))
	}
	r.judgeText([]textField{{"title", r.kses.TitleFaults}, {"content", r.kses.ContentFaults}, {"description", r.kses.ContentFaults}}, r.storedItself())
}

// writeWidget checks all of a widget's text, since each kind of widget filters
// its own. Settings that are not sent as plain values cannot be checked.
func (r *resolution) writeWidget() {
	raw := rawjson.At(r.params["instance"], "raw")
	if raw == nil || raw.Kind() == 'n' {
		if !r.params.Empty("instance") || !r.params.Empty("form_data") {
			r.need("Sending a widget's settings encoded, and not as instance.raw,", all("unfiltered_html"))
		}
		return
	}
	if !hasFault(raw, r.kses.ContentFaults) {
		return
	}
	var stored jsontext.Value
	if len(r.match.Captures) > 0 {
		stored = r.ask(r.call.Route, "context", "edit", "_fields", "instance").field("instance", "raw")
	}
	// The other settings may decide how the text is shown, so the text is compared on its own only if they stay.
	was, sent, texts := rawjson.Members(stored), rawjson.Members(raw), []string{"title", "content", "text"}
	others := func(settings rawjson.Object) jsontext.Value { return slices.Clone(settings).Without(texts...).Value() }
	if len(sent) == 0 || !sameJSON(others(was), others(sent), inAnyOrder) {
		r.judgeEdit(textField{"instance", r.kses.ContentFaults}, nil, raw)
		return
	}
	for _, name := range texts {
		r.judgeEdit(textField{"instance.raw." + name, r.kses.ContentFaults}, was.Get(name), sent.Get(name))
	}
}

func (r *resolution) installPlugin() {
	// For an Allow header, WordPress does not fill in the default status.
	if r.overrides("status", "inactive") || !r.actual {
		r.need("Activating a plugin", all("activate_plugins"))
	}
}

// renderBlock follows WP_REST_Block_Renderer_Controller.
func (r *resolution) renderBlock() {
	if r.differs("post_id", "0") {
		r.need("Rendering a block for that post", r.editPost(r.postParam("post_id")))
	} else {
		r.need("Rendering a block", all("edit_posts"))
	}
	// These fetch the caller's URL, or publish a menu if the site has none, or render stored blocks that can.
	switch strings.ToLower(r.match.Captures["name"]) {
	case "core/rss", "core/legacy-widget", "core/template-part", "core/pattern", "core/block", "core/post-content":
		r.Write, r.Dangerous = true, true
	case "core/navigation":
		r.Write, r.Dangerous = true, true
		r.need("Rendering a navigation block, which can create a menu,", all("edit_theme_options"))
	}
}
