package undo

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// This file builds, without I/O, the calls that take a change back.

// revert returns the calls in order. They send only the fields that changed.
func (s *Snapshots) revert() []*wprest.Call {
	trash := &wprest.Call{Method: http.MethodDelete, Route: s.Subject.Route, Params: wprest.Params{}}
	if s.Subject.Creates {
		return []*wprest.Call{trash}
	}
	update := &wprest.Call{Method: http.MethodPost, Route: s.Subject.Route, Params: s.oldFields()}
	if !s.trashes() {
		return []*wprest.Call{update}
	}
	// The trash sets these itself.
	delete(update.Params, "status")
	delete(update.Params, "slug")
	if len(update.Params) == 0 {
		return []*wprest.Call{trash}
	}
	return []*wprest.Call{update, trash}
}

// oldValues returns the named fields as they were before the write.
func (s *Snapshots) oldValues(names ...string) wprest.Params {
	params := wprest.Params{}
	var meta rawjson.Object
	for _, name := range names {
		if s.Before.Fields[name] == nil {
			continue // only its digest is known, since the object has moved on
		}
		if key, isMeta := strings.CutPrefix(name, "meta."); isMeta {
			meta = append(meta, rawjson.Member{Name: key, Value: s.Before.Fields[name]})
		} else {
			params[name] = s.Before.Fields[name]
		}
	}
	if meta != nil {
		params["meta"] = meta.Value()
	}
	return params
}

func (s *Snapshots) oldFields() wprest.Params {
	params := s.oldValues(s.written()...)
	switch s.Subject.Kind {
	case ceilingmap.Post:
		s.restoreDate(params)
	case ceilingmap.Media:
		s.restoreDate(params)
		respell(params, "post", `null`, `0`)
		respell(params, "status", `"inherit"`, `"publish"`) // which wp_insert_post turns into inherit
	case ceilingmap.Comment:
		keepClientFields(params, s.Before.Fields)
		s.restoreAuthor(params)
	}
	return params
}

// respell replaces a value that WordPress shows, but does not take.
func respell(params wprest.Params, name, shown, taken string) {
	if string(params[name]) == shown {
		params[name] = jsontext.Value(taken)
	}
}

// restoreDate leaves a draft without a date if it had none, and gives any other post its old date.
func (s *Snapshots) restoreDate(params wprest.Params) {
	moved := params.Has("date") || params.Has("date_gmt")
	delete(params, "date_gmt")
	if s.Before.Floating && (moved || params.Has("status")) {
		params["date"] = jsontext.Value("null")
	} else if moved {
		params["date"] = s.Before.Fields["date"]
	}
}

// keepClientFields resends a comment's address and browser, which every update would replace with the gateway's.
func keepClientFields(params wprest.Params, stored map[string]jsontext.Value) {
	for _, name := range []string{"author_ip", "author_user_agent"} {
		delete(params, name)
		if rawjson.String(stored[name]) != "" {
			params[name] = stored[name]
		}
	}
}

// restoreAuthor resends what WordPress would otherwise take from the user's profile.
func (s *Snapshots) restoreAuthor(params wprest.Params) {
	if bytes.Equal(params["author"], []byte("0")) {
		delete(params, "author") // REST cannot make a comment a visitor's again
	} else if params.Has("author") {
		for _, name := range []string{"author_name", "author_email", "author_url"} {
			params[name] = s.Before.Fields[name]
		}
	}
}
