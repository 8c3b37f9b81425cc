package kses

import (
	"fmt"
	"iter"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

type footnote struct {
	ID      jsontext.Value `json:"id"` // a string or a number
	Content string         `json:"content"`
}

// FootnoteFaults is Faults for the JSON text of meta.footnotes (_wp_filter_post_meta_footnotes).
// A note is compared with the stored one of its id.
func (r *Rules) FootnoteFaults(stored, sent string) iter.Seq[Fault] {
	return func(yield func(Fault) bool) {
		notes, ok := readFootnotes(sent)
		if !ok {
			if sent != stored {
				yield(Fault{Construct: `the footnotes, which must be a JSON list of objects with only "id" and "content"`})
			}
			return
		}
		old, _ := readFootnotes(stored)
		unused := map[string]*footnote{}
		for i, note := range old {
			unused[string(note.ID)] = &old[i]
		}
		passes := true
		for i, note := range notes {
			for fault := range r.noteFaults(unused[string(note.ID)], note, i+1) {
				if passes = false; !yield(fault) {
					return
				}
			}
			delete(unused, string(note.ID))
		}
		if !passes || old == nil {
			return
		}
		// The notes are shown as one list, so each is part of the surroundings of the next.
		for fault := range r.faults(asList(old), asList(notes), r.post) {
			if fault.Line = 0; !yield(fault) {
				return
			}
		}
	}
}

// noteFaults checks one note. stored is nil for a new one.
func (r *Rules) noteFaults(stored *footnote, note footnote, number int) iter.Seq[Fault] {
	return func(yield func(Fault) bool) {
		id, was := strings.Trim(string(note.ID), `"`), ""
		if stored != nil {
			was = stored.Content
		}
		switch kind := note.ID.Kind(); {
		case stored == nil && (kind != '"' && kind != '0' || isEmptyToPHP(id) || !consistsOf(id, isSlug)):
			yield(Fault{Construct: fmt.Sprintf("the id of footnote %d, which must be letters, digits, - and _", number)})
		case isEmptyToPHP(note.Content) && (stored == nil || was != note.Content):
			yield(Fault{Construct: fmt.Sprintf("the empty footnote %d", number)})
		default:
			for fault := range r.faults(was, note.Content, r.post) {
				fault.Construct = fmt.Sprintf("%s in footnote %d", fault.Construct, number)
				if !yield(fault) {
					return
				}
			}
		}
	}
}

func readFootnotes(jsonText string) (notes []footnote, ok bool) {
	if jsonText == "" {
		return nil, true
	}
	decoder := jsontext.NewDecoder(strings.NewReader(jsonText), json.RejectUnknownMembers(true))
	if start, err := decoder.ReadToken(); err != nil || start.Kind() != '[' || !isJSONToPHP(jsonText) {
		return nil, false
	}
	for decoder.PeekKind() != ']' {
		var note footnote
		// A note without an id is no note, and a long list of them would take far more memory than its text.
		if json.UnmarshalDecode(decoder, &note) != nil || note.ID == nil {
			return nil, false
		}
		notes = append(notes, note)
	}
	return notes, true
}

// ShownFootnotes is the markup that a page shows for the JSON text of meta.footnotes.
func ShownFootnotes(jsonText string) string {
	notes, _ := readFootnotes(jsonText)
	return asList(notes)
}

// asList follows render_block_core_footnotes.
func asList(notes []footnote) string {
	var list strings.Builder
	for _, note := range notes {
		id := string(note.ID)
		if note.ID.Kind() == '"' {
			id = rawjson.String(note.ID)
		}
		list.WriteString(`<li id="` + id + `">` + note.Content + "</li>")
	}
	return list.String()
}

func isEmptyToPHP(text string) bool { return text == "" || text == "0" }
