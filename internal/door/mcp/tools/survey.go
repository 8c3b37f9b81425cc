package tools

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/text/passage"
	"wp-agent-gateway/internal/text/replace"
	"wp-agent-gateway/wprest"
)

// storedTexts are the paths of an object's texts, as context=edit shows them.
var storedTexts = [][]string{{"content", "raw"}, {"title", "raw"}, {"excerpt", "raw"}, {"caption", "raw"}, {"description", "raw"}, {"meta", "footnotes"}}

// storedTextFields spares WordPress the rendering where it can. It gives a file's caption and description whole or not at all.
const storedTextFields = "id,status,content.raw,title.raw,excerpt.raw,caption,description,meta.footnotes"

// whyLeft tells a model why a place is not replaced, and how to have it replaced.
var whyLeft = map[replace.Kind]string{
	replace.Below:   "An address below the old one. Set match to paths if it has moved too.",
	replace.Longer:  "Part of a longer address or word. If it should change, replace that in a call of its own.",
	replace.Setting: "In a class, a shortcode, a block's setting or code, where a change may break the block.",
	replace.Similar: "Not quite the old text: its case, scheme or host differs. If it should change, replace that in a call of its own.",
	replace.Unfit:   "In a script or a style, which a quote, bracket or space in the new text could break. Nothing in this object is changed.",
}

// tally counts an object's places of one kind, and shows the first.
type tally struct {
	Count  int    `json:"count"`
	Sample string `json:"sample"`
}

// change is what a replacement makes of one object.
type change struct {
	tallies map[replace.Kind]tally
	// fields holds each changed text but the content, which edits make into content.
	fields  wprest.Params
	edits   []passage.Edit
	content string
}

func (c change) isPossible() bool {
	return c.tallies[replace.Replaced].Count > 0 && c.tallies[replace.Unfit].Count == 0
}

// changeOf reads a row's texts as they are stored, or else as they are rendered.
func changeOf(r *replace.Replacer, row jsontext.Value) change {
	const sampleMargin, longestSample = 20, 160
	c := change{tallies: map[replace.Kind]tally{}, fields: wprest.Params{}}
	for _, path := range storedTexts {
		field, value := path[0], rawjson.At(row, path...)
		if value == nil && field != "meta" {
			value = rawjson.At(row, field, "rendered")
		}
		stored, find := rawjson.String(value), r.InHTML
		if field == "meta" {
			find = r.InJSON
		}
		places := find(stored)
		for _, p := range places {
			t := c.tallies[p.Kind]
			if t.Count++; t.Count == 1 {
				start, end := replace.Around(stored, p, sampleMargin)
				t.Sample = strings.Clone(text.Shorten(strings.Join(strings.Fields(stored[start:end]), " "), longestSample))
			}
			c.tallies[p.Kind] = t
		}
		switch changed := replace.Apply(stored, places); {
		case changed == stored:
		case field == "content":
			c.edits, c.content = replace.Edits(stored, places), changed
		case field == "meta":
			c.fields[field] = with(nil, path[1], rawjson.Quote(changed)).Value()
		default:
			c.fields[field] = rawjson.Quote(changed)
		}
	}
	return c
}

// finding is an object in the answer.
type finding struct {
	Object
	Status string `json:"status,omitzero"`
	Title  string `json:"title,omitzero"`
	tally
	NeedsApproval bool   `json:"needs_approval,omitzero"`
	Why           string `json:"why,omitzero"`
	// edits are kept for a real run, if they are all that changes.
	edits []passage.Edit
}

// mostLeft bounds each list of what stays as it is.
const mostLeft = 50

// remainder says what a replacement does not change.
type remainder struct {
	CannotChange []finding `json:"cannot_change,omitzero"`
	Left         []finding `json:"left,omitzero"`
	NotListed    int       `json:"more_not_listed,omitzero"`
	NotFound     []int64   `json:"nothing_to_replace_in,omitzero"`
	NotSearched  []string  `json:"not_searched,omitzero"`
}

func (r *remainder) note(list *[]finding, f finding, why string) {
	if f.Why = why; len(*list) < mostLeft {
		*list = append(*list, f)
	} else {
		r.NotListed++
	}
}

// survey gathers the objects that have the old text, and keeps none of their content.
type survey struct {
	gateway  Gateway
	replacer *replace.Replacer
	dryRun   bool
	changes  []finding
	remainder
}

// add takes a page's rows, unless they would bring the changes past what one call can make.
func (s *survey) add(ctx context.Context, typ ceilingmap.PostType, rows []jsontext.Value, stored bool) (taken bool) {
	changes := make([]change, len(rows))
	count := len(s.changes)
	for i, row := range rows {
		if changes[i] = changeOf(s.replacer, row); stored && changes[i].isPossible() {
			count++
		}
	}
	if count > MostObjects {
		return false
	}
	for i, c := range changes {
		f := finding{Object: Object{Type: typ.Name, ID: idOf(rows[i])}, Status: rawjson.String(rawjson.At(rows[i], "status"))}
		f.Title = text.Shorten(textOf(rawjson.At(rows[i], "title")), 80)
		for _, kind := range slices.Sorted(maps.Keys(c.tallies)) {
			switch f.tally = c.tallies[kind]; {
			case kind == replace.Unfit:
				s.note(&s.CannotChange, f, whyLeft[kind])
			case kind != replace.Replaced:
				s.note(&s.Left, f, whyLeft[kind])
			case !stored:
				s.note(&s.CannotChange, f, s.whyNotEditable(ctx, typ, f.ID))
			case c.isPossible():
				s.addChange(ctx, typ, f, c)
			}
		}
	}
	return true
}

// whyNotEditable is for an object whose stored text the agent is not given.
func (s *survey) whyNotEditable(ctx context.Context, typ ceilingmap.PostType, id int64) string {
	if len(s.CannotChange) < mostLeft {
		if held, _ := s.gateway.Rehearse(ctx, change{fields: wprest.Params{}}.write(typ, id)); held {
			return "Even reading its stored text needs approval. Propose the change with post-update."
		}
	}
	return "You may not edit it."
}

// size is about the bytes that the survey holds.
func (s *survey) size() int {
	const perFinding = 1 << 10
	size := perFinding * (len(s.changes) + len(s.CannotChange) + len(s.Left))
	for _, f := range s.changes {
		for _, edit := range f.edits {
			size += len(edit.OldText) + len(edit.NewText)
		}
	}
	return size
}

// addChange has a dry run learn what the real one will: whether the write is held or refused.
func (s *survey) addChange(ctx context.Context, typ ceilingmap.PostType, f finding, c change) {
	var refusal string
	if s.dryRun {
		whole := c.write(typ, f.ID)
		if c.edits != nil {
			whole = whole.With(wprest.Texts("content", c.content))
		}
		f.NeedsApproval, refusal = s.gateway.Rehearse(ctx, whole)
	} else if len(c.fields) == 0 {
		f.edits = c.edits
	}
	if refusal != "" {
		s.note(&s.CannotChange, f, refusal)
	} else {
		s.changes = append(s.changes, f)
	}
}

func (c change) write(typ ceilingmap.PostType, id int64) *wprest.Call {
	return &wprest.Call{Method: http.MethodPost, Route: itemRoute(typ.Route, id), Params: c.fields}
}

// replaceIn reads an object afresh if a text of it is sent whole, which would undo what someone has saved since the search.
func (s *survey) replaceIn(ctx context.Context, f finding) (any, error) {
	typ := must(postTypeNamed(s.gateway.Site(), f.Type))
	c := change{fields: wprest.Params{}, edits: f.edits}
	if f.edits == nil {
		row, err := fetch(ctx, s.gateway, inEditContext(get(itemRoute(typ.Route, f.ID), "_fields", storedTextFields)))
		if err != nil {
			return nil, err
		}
		if c = changeOf(s.replacer, row); !c.isPossible() {
			return nil, invalid("Someone has changed it since it was searched. Make another dry run.")
		}
		f.tally = c.tallies[replace.Replaced]
	}
	reply, err := send(ctx, s.gateway, c.write(typ, f.ID), c.edits)
	if err != nil {
		return nil, err
	}
	return with(written(reply, "overwrote"), "replaced", rawjson.Encode(f.Count)).Value(), nil
}
