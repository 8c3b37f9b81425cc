package resolver

import (
	"bytes"
	"fmt"
	"path"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/kses"
	"wp-agent-gateway/internal/rawjson"
)

// textField is a parameter that WordPress passes through kses for users without unfiltered_html.
type textField struct {
	name  string
	check func(string) string
}

func (t *postType) textFields(rules *kses.Rules) []textField {
	fields := []textField{{"title", rules.Title}, {"content", rules.Content}, {"excerpt", rules.Content}}
	switch t.name {
	case "attachment":
		return append(fields, textField{"caption", rules.Content}, textField{"description", rules.Content})
	case "nav_menu_item":
		return append(fields, textField{"attr_title", rules.Content}, textField{"description", rules.Content})
	}
	return fields
}

// judgeText finds the markup and the meta keys that need more than editing does.
// What is sent back as stored is no change. stored may be nil.
func (r *resolution) judgeText(fields []textField, stored func() *answer) {
	unchanged := func(sent jsontext.Value, path ...string) bool {
		if stored == nil {
			return false
		}
		was := stored().field(path...)
		return sameJSON(was, sent) || len(path) == 1 && sameJSON(rawText(was), sent)
	}
	for _, field := range fields {
		sent := rawText(r.params[field.name])
		if construct := firstFault(sent, field.check); construct != "" && !unchanged(sent, field.name) {
			r.needUnfiltered(field.name, construct)
		}
	}
	for _, meta := range rawjson.Members(r.params["meta"]) {
		if meta.Name == "footnotes" {
			if construct := firstFault(meta.Value, r.kses.Footnotes); construct != "" && !unchanged(meta.Value, "meta", meta.Name) {
				r.needUnfiltered("meta.footnotes", construct)
			}
		} else if isProtectedMeta(meta.Name) && !unchanged(meta.Value, "meta", meta.Name) {
			r.needMetaRule(meta.Name)
		}
	}
}

// sameJSON compares a value from the site with a parameter, which is compact already.
func sameJSON(stored, sent jsontext.Value) bool {
	stored = stored.Clone()
	return stored.Format() == nil && bytes.Equal(stored, sent)
}

// rawText returns the stored part of a field that may be written {"raw": …}.
func rawText(field jsontext.Value) jsontext.Value {
	if field.Kind() == '{' {
		return rawjson.At(field, "raw")
	}
	return field
}

// firstFault checks every string in a value.
func firstFault(value jsontext.Value, check func(string) string) string {
	if value.Kind() == '"' {
		return check(rawjson.String(value))
	}
	for _, child := range valuesAt(value, []string{"*"}) {
		if construct := firstFault(child, check); construct != "" {
			return construct
		}
	}
	return ""
}

func (r *resolution) needUnfiltered(field, construct string) {
	if construct != "" {
		r.need(fmt.Sprintf("Storing %s in %q", construct, field), all("unfiltered_html"))
	}
}

func (r *resolution) judgeFiles() {
	for _, file := range r.call.Files {
		if capability, construct := kses.Upload(file.Name); capability != "" {
			r.need("Uploading "+construct, all(capability))
		}
		// insert_attachment takes a missing title from a photo's metadata, which
		// cannot be checked here, or else from a multipart file's name.
		title, _ := r.params.Text("title")
		retitled := file.Photo && (r.params.Empty("title") || title == "0") && r.match.Captures == nil && !r.holds("unfiltered_html")
		if retitled {
			r.set("title", rawjson.Quote(untitled(file.Name)))
		}
		if retitled || file.Field != "" {
			r.needUnfiltered("filename", r.kses.Title(file.Name))
		}
	}
}

// untitled is a file's name as a title that PHP's empty() does not take for none.
func untitled(name string) string {
	if title := strings.TrimSuffix(name, path.Ext(name)); title != "" && title != "0" {
		return title
	}
	return name
}

// isProtectedMeta follows is_protected_meta. Core's one such key in REST asks
// only for the right to edit its note.
func isProtectedMeta(key string) bool {
	visible := strings.TrimLeftFunc(key, func(r rune) bool { return r < ' ' || r > '~' })
	return strings.HasPrefix(visible, "_") && key != "_wp_note_status"
}

// needMetaRule stands in for the key's auth_callback, which REST does not show.
func (r *resolution) needMetaRule(key string) {
	mapped := false
	for _, pack := range append(r.rules.packs(), r.rules.settings.Own) {
		for _, pattern := range matching(pack.Meta, key) {
			mapped = true
			r.Needs = append(r.Needs, ceilingmap.Need{Action: fmt.Sprintf("Writing the meta key %.80q", key), AnyOf: all(pack.Meta[pattern].Requires...), Rule: pack.Name + ": " + pattern})
		}
	}
	if !mapped {
		r.Unmapped = fmt.Sprintf("The meta key %.80[1]q is protected, and nothing says which capability it needs. "+
			"An operator can add under the site's meta: %.80[1]q: {requires: [CAPABILITY]}", key)
	}
}
