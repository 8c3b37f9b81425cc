package ceilingmap

import (
	"context"
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap/kses"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// This file finds what a save would destroy. WordPress merges a write with the stored object and sends
// all of its text through kses, so even a new title can take an <iframe> out of the content.

// StoredObject is an object, as far as its losses depend on it.
type StoredObject struct {
	// Fields holds raw values by name, and meta as "meta.KEY".
	Fields map[string]jsontext.Value
	Links  jsontext.Value
}

// Loss is markup that WordPress would remove from a field.
type Loss struct {
	Field, Construct string
	// Line is where the construct is, counted from 1, or 0 if the field has no lines.
	Line int
	// Cause says why, as a clause.
	Cause string
	// Lacking is the capability that would prevent it, if any would.
	Lacking string
	// Keeper says in a sentence who could save the object and keep the markup. It is "" if nobody could.
	Keeper string
	// New is set for markup that only the call has. The stored object does not lose it.
	New bool
}

// Save is a write that sends an existing object's text through kses.
type Save struct {
	// Route is the object's own.
	Route string

	texts  []savedText
	filter filter
	// autosave updates the post itself only if that is the user's own draft.
	autosave bool
}

type savedText struct {
	name   string
	losses kses.Losses
	// ifSent marks a field that WordPress leaves alone unless the call has it.
	ifSent bool
}

// filter says for whom WordPress runs kses on a kind of object.
type filter int

const (
	unlessLinked  filter = iota // not for a user whom the object's links offer unfiltered HTML
	unlessCapable               // the same, for an object without such links
	forComments                 // as unlessCapable, but always on a visitor's comment (wp_update_comment)
	forEveryone
)

// Save describes what a call saves, or is nil if it sends no stored text through kses.
func (m *Map) Save(call *wprest.Call) *Save {
	if call.Reads() {
		return nil
	}
	match := m.Index.Find(call.Method, call.Route)
	if match == nil {
		return nil
	}
	template, autosave := strings.CutSuffix(match.Template, "/autosaves")
	collection, isItem := strings.CutSuffix(strings.Replace(template, usersPath+"/me", usersPath+"/{id}", 1), "/{id}")
	texts, filter := m.savedTexts(collection)
	// Of all deletions, only wp_trash_post saves.
	deletes := call.Method == http.MethodDelete && (filter != unlessLinked || call.Params.Bool("force"))
	source, _ := call.Params.Text("source")
	resetsTemplate := source == "theme" && isTemplates(collection) && call.Method != http.MethodDelete
	if !isItem || texts == nil || deletes || resetsTemplate {
		return nil
	}
	save := &Save{Route: strings.TrimSuffix(call.Route, "/autosaves"), texts: texts, filter: filter, autosave: autosave}
	if target := m.Target(call); target.Kind != "" {
		save.Route = target.Route
	}
	return save
}

// noteSavedTexts adds to the stored texts that a plugin's route sends through kses. A permanent deletion saves none.
func (r *resolution) noteSavedTexts(rule RouteRule) {
	if len(rule.Saves) == 0 || r.call.Reads() || r.call.Method == http.MethodDelete && r.params.Bool("force") {
		return
	}
	if r.PluginSave == nil {
		r.PluginSave = &Save{Route: r.call.Route, filter: unlessCapable}
	}
	for _, name := range rule.Saves {
		text := savedText{name: name, losses: r.kses.ContentLosses}
		if slices.Contains(rule.Titles, name) {
			text.losses = r.kses.TitleLosses
		}
		r.PluginSave.texts = append(r.PluginSave.texts, text)
	}
}

func isTemplates(collection string) bool {
	return collection == "/wp/v2/templates" || collection == "/wp/v2/template-parts"
}

func (m *Map) savedTexts(collection string) ([]savedText, filter) {
	title := savedText{name: "title", losses: m.kses.TitleLosses}
	content := func(name string) savedText { return savedText{name: name, losses: m.kses.ContentLosses} }
	switch {
	case collection == commentsPath:
		return []savedText{{name: "content", losses: m.kses.CommentLosses}}, forComments
	case collection == usersPath, slices.ContainsFunc(m.taxonomies, func(t *taxonomy) bool { return t.route == collection }):
		return []savedText{{name: "description", losses: m.kses.TitleLosses}}, forEveryone
	case isTemplates(collection):
		return []savedText{title, content("content"), content("description")}, unlessLinked
	case collection == "/wp/v2/global-styles":
		return []savedText{title, {name: "styles", losses: m.kses.StyleLosses}, {name: "settings", losses: m.kses.StyleLosses}}, unlessCapable
	case collection == "/wp/v2/widgets":
		return []savedText{{name: "instance", losses: m.widgetLosses, ifSent: true}}, unlessCapable
	}
	for _, t := range m.types {
		switch {
		case t.route != collection || t.hasOwnController():
		case t.name == "attachment":
			return []savedText{title, content("caption"), content("description")}, unlessLinked
		case t.name == "nav_menu_item":
			return []savedText{title, content("attr_title"), content("description")}, unlessLinked
		default:
			footnotes := savedText{name: "meta.footnotes", losses: m.kses.FootnoteLosses, ifSent: true}
			return []savedText{title, content("content"), content("excerpt"), footnotes}, unlessLinked
		}
	}
	return nil, forEveryone
}

// widgetLosses checks the settings that core's text, HTML and block widgets filter.
func (m *Map) widgetLosses(instance string) iter.Seq[kses.Fault] {
	settings := rawjson.Members(rawText(jsontext.Value(instance)))
	return m.kses.ContentLosses(rawjson.String(settings.Get("content")) + rawjson.String(settings.Get("text")))
}

// Fields names what [Session.Losses] needs of the object.
func (save *Save) Fields() []string {
	fields := []string{"status", "author"}
	for _, text := range save.texts {
		fields = append(fields, text.name)
	}
	return fields
}

// Lookup is the call that shows those fields, for an object of which no snapshot is taken.
func (save *Save) Lookup() *wprest.Call {
	// Asking for the raw content alone spares the rendering.
	fields := strings.Replace(strings.Join(save.Fields(), ","), "content", "content.raw", 1)
	return wprest.Get(save.Route, "context", "edit", "_fields", "id,_links,"+fields)
}

// VisibleLookup is Lookup for a comment that its user may change, and yet may not read for editing. It is nil for other objects.
func (save *Save) VisibleLookup() *wprest.Call {
	if save.filter != forComments {
		return nil
	}
	return wprest.Get(save.Route, "_fields", "author,content")
}

// addedToComments matches what the filters of comment_text add to the stored markup.
var addedToComments = regexp.MustCompile(`</?p>|<br />|<img [^>]*class="wp-smiley"[^>]*>`)

// VisibleComment reads the reply to VisibleLookup.
func VisibleComment(reply jsontext.Value) map[string]jsontext.Value {
	content := addedToComments.ReplaceAllLiteralString(rawjson.String(rawjson.At(reply, "content", "rendered")), "")
	return map[string]jsontext.Value{"author": rawjson.At(reply, "author"), "content": rawjson.Quote(content)}
}

// Fragile names the stored fields from which the save may remove something.
func (save *Save) Fragile(stored StoredObject) (names []string) {
	for _, loss := range save.losses(stored, nil) {
		names = append(names, loss.Field)
	}
	return names
}

// Losses returns what WordPress would remove if the user sent those fields to the stored object: the first loss of each field.
func (s *Session) Losses(ctx context.Context, save *Save, stored StoredObject, sent map[string]jsontext.Value) ([]Loss, error) {
	if save.autosave && !s.isOwnDraft(stored) {
		return nil, nil
	}
	losses := save.losses(stored, sent)
	if len(losses) == 0 {
		return nil, nil
	}
	cause, lacking, keeper := `the WordPress user lacks "unfiltered_html" on this site`, "unfiltered_html", s.keeperOfMarkup()
	if keeper == "" {
		cause += ", as everyone does where DISALLOW_UNFILTERED_HTML is set"
	}
	switch {
	case save.filter == forEveryone, save.filter == forComments && rawjson.Int(stored.Fields["author"]) == 0:
		cause, lacking, keeper = "WordPress filters this text on every save, whoever makes it", "", ""
	case save.filter != unlessLinked:
		var unfiltered bool
		if err := s.WithFacts(ctx, func() { unfiltered = s.savesUnfiltered() }); err != nil || unfiltered {
			return nil, err
		}
	}
	for i := range losses {
		losses[i].Cause, losses[i].Lacking, losses[i].Keeper = cause, lacking, keeper
	}
	return losses, nil
}

// isOwnDraft follows WP_REST_Autosaves_Controller::create_item. A type may hide its author.
func (s *Session) isOwnDraft(stored StoredObject) bool {
	author := stored.Fields["author"]
	return strings.HasSuffix(rawjson.String(stored.Fields["status"]), "draft") && (author == nil || rawjson.Int(author) == s.UserID)
}

func (save *Save) losses(stored StoredObject, sent map[string]jsontext.Value) (losses []Loss) {
	if save.filter == unlessLinked && offersUnfiltered(stored.Links) {
		return nil
	}
	for _, text := range save.texts {
		if loss := text.loss(stored.Fields[text.name], sent[text.name]); loss.Construct != "" {
			losses = append(losses, loss)
		}
	}
	return losses
}

// maxConstructs bounds the kinds of stored markup that are told apart. Past it, any counts as stored.
const maxConstructs = 1000

// loss prefers a construct that the stored text has too, since the call then means to keep it.
func (t savedText) loss(stored, sent jsontext.Value) Loss {
	loss := Loss{Field: t.name}
	// WordPress ignores null, and anything but a string in place of one.
	if sent == nil || sent.Kind() == 'n' || stored.Kind() == '"' && sent.Kind() != '"' {
		if !t.ifSent {
			for lost := range t.losses(textOf(stored)) {
				return Loss{Field: t.name, Construct: lost.Construct, Line: lost.Line}
			}
		}
		return loss
	}
	var had map[string]bool
	for lost := range t.losses(textOf(sent)) {
		if had == nil {
			loss.Construct, loss.New = lost.Construct, true
			had = map[string]bool{}
			for old := range t.losses(textOf(stored)) {
				had[old.Construct] = true
				if len(had) > maxConstructs {
					break
				}
			}
		}
		if had[lost.Construct] || len(had) > maxConstructs {
			return Loss{Field: t.name, Construct: lost.Construct, Line: lost.Line}
		}
	}
	return loss
}

// textOf is a string's text, and any other value's JSON.
func textOf(value jsontext.Value) string {
	if value.Kind() == '"' {
		return rawjson.String(value)
	}
	return string(value)
}

func offersUnfiltered(links jsontext.Value) bool {
	return rawjson.At(links, "wp:action-unfiltered-html") != nil || rawjson.At(links, "https://api.w.org/action-unfiltered-html") != nil
}

// savesUnfiltered asks for the links of any post that the user may edit, since the user's
// capabilities do not show DISALLOW_UNFILTERED_HTML or a network's limits. In doubt it is false.
func (s *Session) savesUnfiltered() bool {
	for _, t := range s.types {
		if t.hasOwnController() {
			continue
		}
		found := s.ask(t.route, "context", "edit", "status", s.everyStatus(t), "per_page", "1", "_fields", "id,_links")
		if found == nil {
			return false
		}
		for row := range rawjson.Elements(found.field()) {
			return offersUnfiltered(rawjson.At(row, "_links"))
		}
	}
	return false
}
