package undo

import (
	"bytes"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/snapshot"
	"wp-agent-gateway/wprest"
)

// This file works out, without I/O, whether and how a change can be taken back.

// assess compares the object as it is now with what the agent found and left.
func (s *Snapshots) assess(now *snapshot.Snapshot) (State, string) {
	switch {
	case now == nil && s.Subject.Creates, s.Subject.Creates && now.Text("status") == "trash":
		return Undone, "It is gone already."
	case now == nil:
		return Skipped, "It no longer exists."
	case s.After == nil && s.Before != nil && len(s.Before.Changed(now)) == 0:
		return Undone, "The write left no trace."
	case s.After == nil:
		return Skipped, "The write's outcome is unknown, so its changes cannot be told from someone else's."
	case !s.Subject.Creates && !overlap(s.Before.Changed(now), s.written()):
		return Undone, "It is already as it was."
	}
	since := s.After.Changed(now)
	if s.After.Text("status") == "future" && now.Text("status") == "publish" {
		since = slices.DeleteFunc(since, func(name string) bool { return name == "status" }) // only its time has come
	}
	if s.Subject.Kind == ceilingmap.SiteSettings {
		// Each setting stands alone.
		since = slices.DeleteFunc(since, func(name string) bool { return !slices.Contains(s.written(), name) })
	}
	if len(since) > 0 {
		return Skipped, "It has been changed since: " + strings.Join(since, ", ") + "."
	}
	return Ready, ""
}

// written lists the fields that the write changed.
func (s *Snapshots) written() []string { return s.Before.Changed(s.After) }

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// trashes reports whether taking the change back means the trash.
func (s *Snapshots) trashes() bool {
	return s.Subject.Creates || s.Before.Text("status") == "trash" && s.After.Text("status") != "trash"
}

// action says what the undo does.
func (s *Snapshots) action() string {
	switch {
	case s.trashes():
		return "Move it to the trash."
	case s.After.Text("status") == "trash":
		return "Restore it from the trash."
	}
	return "Put back " + strings.Join(s.written(), ", ") + "."
}

// reverted predicts the object once the change is taken back.
func (s *Snapshots) reverted(now *snapshot.Snapshot) *snapshot.Snapshot {
	if s.Subject.Creates {
		return nil
	}
	next := &snapshot.Snapshot{Floating: s.Before.Floating, Fields: maps.Clone(now.Fields)}
	for _, name := range s.written() {
		next.Fields[name] = s.Before.Fields[name]
	}
	return next
}

// revert returns the call that takes the change back. It sends only the fields that changed.
func (s *Snapshots) revert() *wprest.Call {
	call := &wprest.Call{Method: http.MethodPost, Route: s.Subject.Route, Params: wprest.Params{}}
	if s.trashes() {
		call.Method = http.MethodDelete
		return call
	}
	var meta rawjson.Object
	for _, name := range s.written() {
		if key, isMeta := strings.CutPrefix(name, "meta."); isMeta {
			meta = append(meta, rawjson.Member{Name: key, Value: s.Before.Fields[name]})
		} else {
			call.Params[name] = s.Before.Fields[name]
		}
	}
	if meta != nil {
		call.Params["meta"] = meta.Value()
	}
	switch s.Subject.Kind {
	case ceilingmap.Post, ceilingmap.Media:
		s.restoreDate(call.Params)
	case ceilingmap.Comment:
		keepOrigin(call.Params, s.Before.Fields)
	}
	return call
}

// restoreDate lets a draft's date float again, and pins that of any other post.
func (s *Snapshots) restoreDate(params wprest.Params) {
	moved := params.Has("date") || params.Has("date_gmt")
	delete(params, "date_gmt")
	if s.Before.Floating && (moved || params.Has("status")) {
		params["date"] = jsontext.Value("null")
	} else if moved {
		params["date"] = s.Before.Fields["date"]
	}
}

// keepOrigin resends a comment's address and browser, which every update would replace with the gateway's.
func keepOrigin(params wprest.Params, stored map[string]jsontext.Value) {
	for _, name := range []string{"author_ip", "author_user_agent"} {
		if delete(params, name); rawjson.String(stored[name]) != "" {
			params[name] = stored[name]
		}
	}
	if bytes.Equal(params["author"], []byte("0")) {
		delete(params, "author") // REST cannot make a comment a visitor's again
	}
}

// CommentsOf lists what must be kept of a post's comments before it is trashed:
// WordPress restores them only when the post leaves the trash by wp_untrash_post.
func CommentsOf(postRoute string) *wprest.Call {
	return &wprest.Call{Method: http.MethodGet, Route: "/wp/v2/comments", Params: wprest.Params{
		"post": rawjson.Quote(path.Base(postRoute)), "status": rawjson.Quote("any"), "type": rawjson.Quote("all"),
		"context": rawjson.Quote("edit"), "orderby": rawjson.Quote("id"), "_fields": rawjson.Quote("id,status,author_ip,author_user_agent"),
	}}
}

// restoreComment returns the call that gives a kept comment its status back.
func restoreComment(kept jsontext.Value) *wprest.Call {
	fields := map[string]jsontext.Value{}
	for _, member := range rawjson.Members(kept) {
		fields[member.Name] = member.Value
	}
	call := &wprest.Call{Method: http.MethodPost, Route: "/wp/v2/comments/" + string(fields["id"]), Params: wprest.Params{"status": fields["status"]}}
	keepOrigin(call.Params, fields)
	return call
}
