// Package snapshot holds the raw, writable fields of a stored object at one moment.
//
// WordPress has no conditional update, so comparing snapshots is how an approval
// or an undo learns that someone else has been there since. It does no I/O.
package snapshot

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// Subject is the object of a write, and the fields that can be written on it.
type Subject struct {
	ceilingmap.Target
	Writable []string `json:"writable"`
}

// Of returns the subject of a write. The site's index says what is writable,
// so fields that plugins add are covered.
func Of(m *ceilingmap.Map, call *wprest.Call) Subject {
	s := Subject{Target: m.Target(call)}
	route := s.Route
	if s.Creates {
		route += "/1"
	}
	if match := m.Index.Find(http.MethodOptions, route); match != nil {
		s.Writable = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(match.Args()))), func(name string) bool {
			return name == "id" || name == "context" || name == "force"
		})
	}
	return s
}

// Fields is the _fields that a snapshot needs, or "" for all. It spares the site the rendering.
func (s Subject) Fields() string {
	if s.Kind == "" || s.Kind == ceilingmap.SiteSettings {
		return ""
	}
	fields := []string{"id", "link", "modified", "modified_gmt"}
	if s.Kind == ceilingmap.Post || s.Kind == ceilingmap.Media {
		fields = append(fields, "_links")
	}
	for _, name := range s.Writable {
		// The other controllers leave out a field of which only a part is asked for.
		if s.Kind == ceilingmap.Post && (name == "title" || name == "content" || name == "excerpt") {
			name += ".raw"
		}
		fields = append(fields, name)
	}
	return strings.Join(fields, ",")
}

// HasRaw reports whether WordPress shows the field as {"raw": …, "rendered": …}.
func HasRaw(name string) bool {
	return name == "title" || name == "content" || name == "excerpt" || name == "caption" || name == "description"
}

// Lookup is the call whose reply [Subject.Read] takes.
func (s Subject) Lookup() *wprest.Call {
	call := wprest.Get(s.Route, "context", "edit")
	if fields := s.Fields(); fields != "" {
		call.Params["_fields"] = rawjson.Quote(fields)
	}
	return call
}

// Snapshot is an object's state. A nil one is an object that could not be read.
type Snapshot struct {
	Title    string `json:"title"`
	Link     string `json:"link"`
	Modified string `json:"modified"`
	// SavedAt is zero for an object that does not say, as only posts and media do.
	SavedAt time.Time `json:"saved_at,omitzero"`
	// Floating marks a draft that has no date of its own, and shows that of its last save.
	Floating bool `json:"floating"`
	// Fields holds compact JSON. Each meta key is a field of its own, "meta.KEY".
	Fields map[string]jsontext.Value `json:"fields"`
	// Digests stands in for the fields that [Snapshot.Abridged] has left out.
	Digests map[string]string `json:"digests,omitzero"`
	// Links is the reply's _links, which tell of the user's rights and of the latest revision.
	Links jsontext.Value `json:"-"`
}

// Read takes a snapshot from the site's reply in the edit context.
func (s Subject) Read(reply jsontext.Value, now time.Time) *Snapshot {
	object := rawjson.Members(reply)
	if object == nil {
		return nil
	}
	writable := wprest.Params{}
	for _, name := range s.Writable {
		if value := object.Get(name); value != nil {
			writable[name] = value
		}
	}
	snap := &Snapshot{
		Link: rawjson.String(object.Get("link")), Modified: rawjson.String(object.Get("modified")),
		Fields: Flatten(writable), Links: object.Get("_links").Clone(),
	}
	// Each field gets memory of its own, so that the rest of the reply can be freed.
	for name, value := range snap.Fields {
		snap.Fields[name], _ = jsontext.AppendFormat(make([]byte, 0, len(value)), value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	}
	snap.Title = Title(snap.Fields)
	snap.SavedAt, _ = time.Parse(wprest.DateLayout, rawjson.String(object.Get("modified_gmt")))
	if status := snap.Text("status"); status == "draft" || status == "pending" {
		date, _ := time.Parse(wprest.DateLayout, snap.Text("date"))
		gmt, _ := time.Parse(wprest.DateLayout, snap.Text("date_gmt"))
		modified, err := time.Parse(wprest.DateLayout, snap.Modified)
		// REST does not say. A draft created with a date of its own shows that as modified too.
		snap.Floating = err == nil && date.Sub(modified).Abs() <= 2*time.Second && gmt.Before(now.Add(5*time.Minute))
	}
	return snap
}

// Flatten puts parameters in the form of a snapshot's fields: raw text, and meta by key.
func Flatten(params wprest.Params) map[string]jsontext.Value {
	fields := map[string]jsontext.Value{}
	for name, value := range params {
		members := rawjson.Members(value)
		switch {
		case name == "meta" && (members != nil || string(value) == "[]"):
			for _, member := range members {
				fields["meta."+member.Name] = member.Value
			}
		case members.Get("raw") != nil && HasRaw(name):
			fields[name] = members.Get("raw")
		default:
			fields[name] = value
		}
	}
	return fields
}

// Title picks the text that people know an object by. It goes to webhooks, so it is never content behind a password.
func Title(fields map[string]jsontext.Value) string {
	text := cmp.Or(rawjson.String(fields["title"]), rawjson.String(fields["name"]))
	if text == "" && rawjson.String(fields["password"]) == "" {
		text = firstWords(rawjson.String(fields["content"]))
	}
	title := []rune(text[:min(len(text), 81*utf8.UTFMax)])
	if len(title) > 80 {
		return string(title[:79]) + "…"
	}
	return string(title)
}

// Text returns a field that is a string.
func (s *Snapshot) Text(name string) string {
	if s == nil {
		return ""
	}
	return rawjson.String(s.Fields[name])
}

// Changed lists the fields, of those that both have, in which the snapshots differ.
func (s *Snapshot) Changed(other *Snapshot) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(s.Fields)), maps.Keys(s.Digests))
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool {
		isDate := name == "date" || name == "date_gmt"
		return !other.Has(name) || s.Same(other, name) || isDate && s.Floating && other.Floating
	})
}

// Has reports whether the snapshot holds a field, whole or as a digest.
func (s *Snapshot) Has(name string) bool { return s.Fields[name] != nil || s.Digests[name] != "" }

// Same reports whether both snapshots hold a field, with the same value.
func (s *Snapshot) Same(other *Snapshot, name string) bool {
	if a, b := s.Fields[name], other.Fields[name]; a != nil && b != nil {
		return same(name, a, b)
	}
	return s.Has(name) && s.Digest(name) == other.Digest(name)
}

// same ignores the order of a list of ids: a post's terms come by name, so renaming one reorders them.
func same(name string, a, b jsontext.Value) bool {
	ids := func(list jsontext.Value) (sorted []int64) {
		if strings.HasPrefix(name, "meta.") || list.Kind() != '[' || json.Unmarshal(list, &sorted) != nil {
			return nil
		}
		slices.Sort(sorted)
		return sorted
	}
	return bytes.Equal(a, b) || len(ids(a)) > 0 && slices.Equal(ids(a), ids(b))
}

// Untouched reports whether nobody has saved the object between two snapshots.
func Untouched(a, b *Snapshot) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Modified == b.Modified && len(a.Changed(b)) == 0
}
