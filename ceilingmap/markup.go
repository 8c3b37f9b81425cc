package ceilingmap

import (
	"bytes"
	"fmt"
	"path"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap/kses"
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

// judgeText finds the markup that needs more than editing does.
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
	footnotes := rawjson.At(r.params["meta"], "footnotes")
	if construct := firstFault(footnotes, r.kses.Footnotes); construct != "" && !unchanged(footnotes, "meta", "footnotes") {
		r.needUnfiltered("meta.footnotes", construct)
	}
}

// sameJSON compares two values, whatever their spacing and the escapes in their strings.
func sameJSON(a, b jsontext.Value, options ...jsontext.Options) bool {
	a, b = a.Clone(), b.Clone()
	return a.Format(options...) == nil && b.Format(options...) == nil && bytes.Equal(a, b)
}

// inAnyOrder has sameJSON disregard the order of members and the spelling of numbers, which a client's library may change.
var inAnyOrder = json.JoinOptions(jsontext.ReorderRawObjects(true), jsontext.CanonicalizeRawInts(true), jsontext.CanonicalizeRawFloats(true))

// rawText returns the stored part of a field that may be written {"raw": …}.
func rawText(field jsontext.Value) jsontext.Value {
	if field.Kind() == '{' {
		return rawjson.At(field, "raw")
	}
	return field
}

// firstFault checks every string in a value, the names of members included.
func firstFault(value jsontext.Value, check func(string) string) string {
	if value.Kind() == '"' {
		return check(rawjson.String(value))
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for token, err := tokens.ReadToken(); err == nil; token, err = tokens.ReadToken() {
		if token.Kind() != '"' {
			continue
		}
		if construct := check(token.String()); construct != "" {
			return construct
		}
	}
	return ""
}

func (r *resolution) needUnfiltered(field, construct string) {
	if construct != "" {
		r.need(fmt.Sprintf("Storing %s in %.80q", construct, field), all("unfiltered_html"))
	}
}

func (r *resolution) judgeFileTypes() {
	for _, file := range r.call.Files {
		if capability, construct := kses.Upload(file.Name); capability != "" {
			r.need("Uploading "+construct, all(capability))
		}
	}
}

func (r *resolution) judgeFiles() {
	r.judgeFileTypes()
	for _, file := range r.call.Files {
		// insert_attachment takes a missing title from a photo's metadata, which
		// cannot be checked here, or else from a multipart file's name.
		title, _ := r.params.Text("title")
		retitled := file.Photo && (r.params.Empty("title") || title == "0") && r.match.Captures == nil && !r.holds("unfiltered_html")
		if retitled {
			r.set("title", rawjson.Quote(titleOfFile(file.Name)))
		}
		if retitled || file.Field != "" {
			r.needUnfiltered("filename", r.kses.Title(file.Name))
		}
	}
}

// titleOfFile is a file's name as a title that PHP's empty() does not take for none.
func titleOfFile(name string) string {
	if title := strings.TrimSuffix(name, path.Ext(name)); title != "" && title != "0" {
		return title
	}
	return name
}
