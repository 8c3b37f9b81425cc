package undo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"path"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/snapshot"
	"wp-agent-gateway/wprest"
)

// This file finds what stands in an undo's way, and does not show on the object itself.

// findLost notes the fields whose old markup the WordPress user may not store.
// now is needed only while the write's outcome is unknown.
func (j job) findLost(ctx context.Context, s *Snapshots, now *snapshot.Snapshot) error {
	after := cmp.Or(s.After, now)
	if s.Before == nil || after == nil {
		return nil
	}
	for _, name := range s.Before.Changed(after) {
		if !bytes.ContainsAny(s.Before.Fields[name], `<>&\`) {
			continue
		}
		call := &wprest.Call{Method: http.MethodPost, Route: s.Subject.Route, Params: s.oldValues(name)}
		_, err := j.Runner.Operate(ctx, Order{Operator: j.operator, Change: j.change, Call: call, Trial: true})
		if refusal, ok := errors.AsType[*Refusal](err); !ok && err != nil {
			return err
		} else if ok && refusal.Lacking == "unfiltered_html" {
			s.lost = append(s.lost, name)
		}
	}
	return nil
}

// findPlace notes whether a page that the undo may take off the site is its front or posts page.
// foreseen holds the settings that a plan's earlier steps will have changed.
func (j job) findPlace(ctx context.Context, s *Snapshots, foreseen map[string]jsontext.Value) error {
	if s.Subject.Noun != "page" || s.Before.Text("status") == "publish" {
		return nil
	}
	fields := wprest.Params{"_fields": rawjson.Quote("page_on_front,page_for_posts")}
	reply, err := j.send(ctx, &wprest.Call{Method: http.MethodGet, Route: settingsRoute, Params: fields}, nil)
	if isRefusal(err) {
		// Newer versions of WordPress tell everybody, in the index.
		reply, err = j.send(ctx, &wprest.Call{Method: http.MethodGet, Route: "/", Params: fields}, nil)
	}
	if err != nil && !isRefusal(err) {
		return err
	}
	for _, place := range []struct{ setting, name string }{{"page_for_posts", "posts page"}, {"page_on_front", "front page"}} {
		id := foreseen[place.setting]
		if id == nil {
			id = rawjson.At(bodyOf(reply), place.setting)
		}
		if string(id) == path.Base(s.Subject.Route) {
			s.place = place.name
		}
	}
	return nil
}
