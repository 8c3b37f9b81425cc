package kses

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Footnotes checks the JSON text of meta.footnotes (_wp_filter_post_meta_footnotes).
func (r *Rules) Footnotes(jsonText string) string {
	if jsonText == "" {
		return ""
	}
	const notAList = `the footnotes, which must be a JSON list of objects with only "id" and "content"`
	decoder := jsontext.NewDecoder(strings.NewReader(jsonText), json.RejectUnknownMembers(true))
	if start, err := decoder.ReadToken(); err != nil || start.Kind() != '[' || !isJSONToPHP(jsonText) {
		return notAList
	}
	for number := 1; decoder.PeekKind() != ']'; number++ {
		var note struct {
			ID      jsontext.Value `json:"id"` // a string or a number
			Content string         `json:"content"`
		}
		if json.UnmarshalDecode(decoder, &note) != nil {
			return notAList
		}
		id := strings.Trim(string(note.ID), `"`)
		if kind := note.ID.Kind(); kind != '"' && kind != '0' || isEmptyToPHP(id) || !consistsOf(id, isSlug) {
			return fmt.Sprintf("the id of footnote %d, which must be letters, digits, - and _", number)
		}
		if isEmptyToPHP(note.Content) {
			return fmt.Sprintf("the empty footnote %d", number)
		}
		if found := r.check(note.Content, r.post); found != "" {
			return fmt.Sprintf("%s in footnote %d", found, number)
		}
	}
	return ""
}

func isEmptyToPHP(text string) bool { return text == "" || text == "0" }
