package ceilingmap

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// PublicRow is a published post as a visitor is shown it.
type PublicRow struct {
	rawjson.Row
	// Hints are the user's targetHints for the post, or nil.
	Hints jsontext.Value
}

// PublicRow is the short way for a row of a list of posts. Most published posts are the same for the user as for a
// visitor, but for what [Resolved.Screen] takes from the visitor's row anyway. That row then stands for the user's.
// It is zero for any other post, and known is false until the visitor has been asked. Use it within [Session.WithFacts].
func (r *Resolved) PublicRow(row rawjson.Object) (_ PublicRow, known bool) {
	screen := r.screen
	id := rawjson.Int(row.Get("id"))
	if p := screen.posts.known[id]; p == nil || p.status != "publish" || !screen.isPublic(p) {
		return PublicRow{}, true
	}
	set := screen.publicRows(id)
	public := set.rows.get(id, "")
	if public == nil {
		_, known = set.rows.known[id]
		return PublicRow{}, known
	}
	hints, alike := compareRows(row, public.Members)
	if !alike {
		return PublicRow{}, true
	}
	return PublicRow{*public, hints}, true
}

// HasPublicRows reports whether the call asks for whole rows, as a visitor could. Only then may PublicRow be used.
func (r *Resolved) HasPublicRows() bool {
	return r.screen != nil && r.ListsPosts() && len(r.Hide) == 0 &&
		!r.screen.editContext() && !r.screen.fieldsAreChosen() && !r.screen.params.Has("_embed")
}

// compareRows reports whether the visitor's row has each of the user's members, in the same order.
// Rendered texts and the hints, which it returns, may differ.
func compareRows(user, visitor rawjson.Object) (hints jsontext.Value, alike bool) {
	for _, member := range user {
		for len(visitor) > 0 && visitor[0].Name != member.Name {
			visitor = visitor[1:]
		}
		switch {
		case len(visitor) == 0:
			return nil, false
		case member.Name == "_links":
			var before, after []byte
			before, hints, after = cutHints(member.Value)
			if otherBefore, _, otherAfter := cutHints(visitor[0].Value); !bytes.Equal(before, otherBefore) || !bytes.Equal(after, otherAfter) {
				return nil, false
			}
		case !bytes.Equal(member.Value, visitor[0].Value) && !slices.Contains(renderedFields, member.Name):
			return nil, false
		}
	}
	return hints, true
}

// cutHints finds the first targetHints in a row's links, if those are plain methods, as get_target_hints_for_link gives.
func cutHints(links []byte) (before, hints, after []byte) {
	const name, opening = `,"targetHints":`, `{"allow":[`
	start := bytes.Index(links, []byte(name+opening))
	if start < 0 {
		return links, nil, nil
	}
	start += len(name)
	rest := bytes.TrimLeftFunc(links[start+len(opening):], func(c rune) bool { return 'A' <= c && c <= 'Z' || c == '"' || c == ',' })
	after, ok := bytes.CutPrefix(rest, []byte("]}"))
	if hints = links[start : len(links)-len(after)]; !ok || bytes.Count(hints, []byte(`"`))%2 != 0 {
		return links, nil, nil
	}
	return links[:start], hints, after
}
