package ceilingmap

import (
	"bytes"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap/kses"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// textField is a parameter that WordPress passes through kses for users without unfiltered_html.
type textField struct {
	// name has a dot before each member's name.
	name   string
	faults kses.Faults
}

const footnotesField = "meta.footnotes"

func (t *postType) textFields(rules *kses.Rules) []textField {
	fields := []textField{{"title", rules.TitleFaults}, {"content", rules.ContentFaults}, {"excerpt", rules.ContentFaults}}
	switch t.name {
	case "attachment":
		return append(fields, textField{"caption", rules.ContentFaults}, textField{"description", rules.ContentFaults})
	case "nav_menu_item":
		return append(fields, textField{"attr_title", rules.ContentFaults}, textField{"description", rules.ContentFaults})
	}
	return fields
}

// judgeText finds the markup that the call adds to its object's texts. stored is nil for a new object.
func (r *resolution) judgeText(fields []textField, stored func() *answer) {
	for _, field := range append(fields, textField{footnotesField, r.kses.FootnoteFaults}) {
		path := strings.Split(field.name, ".")
		sent := sentText(r.call, path)
		// Only a text that has a fault costs a look-up.
		if !hasFault(sent, field.faults) {
			continue
		}
		var was jsontext.Value
		if stored != nil {
			was = rawText(stored().field(path...))
		}
		if r.judgeEdit(field, was, sent) {
			continue
		}
		// An item of a batch finds the stored text, or the one that an earlier item has left.
		for _, earlier := range slices.Backward(r.earlierWrites) {
			if left := sentText(earlier, path); left.Kind() == '"' {
				r.judgeEdit(field, left, sent)
				break
			}
		}
	}
}

func sentText(call *wprest.Call, path []string) jsontext.Value {
	if len(path) > 1 {
		return rawjson.At(call.Params[path[0]], path[1:]...)
	}
	return rawText(call.Params[path[0]])
}

// judgeTextsBesideContent is for the texts that share a page with a post's content. A save by a user without
// unfiltered_html would strip a script from the content, and so such a user could not change how that is read.
func (r *resolution) judgeTextsBesideContent(t *postType, id int64) {
	contentField, others := "content.raw", []string{"title", "excerpt", footnotesField}
	if t.name == "attachment" {
		contentField, others = "description", []string{"title", "caption"}
	}
	content := func() string {
		stored := r.ask(itemRoute(t.route, id), "context", "edit", "_fields", contentField)
		return rawjson.String(rawText(stored.field(strings.Split(contentField, ".")...)))
	}
	for _, name := range others {
		path := strings.Split(name, ".")
		value := sentText(r.call, path)
		if value == nil || !r.actual {
			continue
		}
		was, sent := rawjson.String(rawText(r.storedPost(t, id).field(path...))), rawjson.String(value)
		if name == footnotesField {
			was, sent = kses.ShownFootnotes(was), kses.ShownFootnotes(sent)
		}
		if r.kses.Disturbs(was, sent, content) {
			r.needUnfiltered(name, "a change that may alter how the markup in the post's content is read")
		}
	}
}

// judgeEdit needs unfiltered_html for what a value adds to the one that it replaces, and reports whether it adds any.
// In a value that is no text, the gateway cannot tell how the parts are put together, so only all of it can be kept.
func (r *resolution) judgeEdit(field textField, was, sent jsontext.Value) (adds bool) {
	stored := ""
	if sent.Kind() == '"' {
		stored = rawjson.String(was)
	} else if was != nil && sameJSON(was, sent) {
		return false
	}
	for text := range stringsOf(sent) {
		for fault := range field.faults(stored, text) {
			adds = true
			r.noteFault(field.name, fault)
		}
	}
	return adds
}

func hasFault(value jsontext.Value, faults kses.Faults) bool {
	for text := range stringsOf(value) {
		for range faults("", text) {
			return true
		}
	}
	return false
}

// maxFaults bounds the constructs that a refusal names.
const maxFaults = 10

// addedMarkup gathers a call's forbidden constructs in one need, so that one refusal names them all.
type addedMarkup struct {
	need  int // its index
	named []string
	count int
}

func (r *resolution) noteFault(field string, fault kses.Fault) {
	m := &r.markup
	if m.count == 0 || r.Needs[m.need].Rule != r.rule {
		r.countFaults()
		*m = addedMarkup{need: len(r.Needs)}
		r.needForMarkup("")
	}
	if m.count++; m.count > maxFaults {
		return
	}
	var notes []string
	if fault.Line > 0 {
		notes = append(notes, fmt.Sprint("line ", fault.Line))
	}
	if quote := fault.Quote(); quote != "" {
		notes = append(notes, "at "+quote)
	}
	if fault.Stored {
		notes = append(notes, "which is stored, but which this call changes, moves or puts in other surroundings")
	}
	named := fmt.Sprintf("%s in %.80q", fault.Construct, field)
	if notes != nil {
		named += " (" + strings.Join(notes, ", ") + ")"
	}
	m.named = append(m.named, named)
	r.Needs[m.need].Action = "Storing " + strings.Join(m.named, "; and ")
}

// countFaults completes the need once all of them are known.
func (r *resolution) countFaults() {
	if more := r.markup.count - maxFaults; more > 0 {
		r.Needs[r.markup.need].Action += fmt.Sprintf("; and %d more", more)
	}
}

func (r *resolution) needForMarkup(action string) {
	r.Needs = append(r.Needs, Need{Action: action, AnyOf: all("unfiltered_html"), Rule: r.rule, ForMarkup: true})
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

// stringsOf yields every string in a value, the names of members included.
func stringsOf(value jsontext.Value) iter.Seq[string] {
	return func(yield func(string) bool) {
		if value.Kind() == '"' {
			yield(rawjson.String(value))
			return
		}
		tokens := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		for token, err := tokens.ReadToken(); err == nil; token, err = tokens.ReadToken() {
			if token.Kind() == '"' && !yield(token.String()) {
				return
			}
		}
	}
}

func firstFault(value jsontext.Value, check func(string) string) string {
	for text := range stringsOf(value) {
		if construct := check(text); construct != "" {
			return construct
		}
	}
	return ""
}

func (r *resolution) needUnfiltered(field, construct string) {
	if construct != "" {
		r.noteFault(field, kses.Fault{Construct: construct})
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
