// Package abilities spells the REST call that runs an ability: its method, route and input.
//
// Rules and waivers name a method and a route, so a run must be the same call
// whichever door it came through. The package does no I/O and grants nothing.
package abilities

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// Run returns the call, without input. described is what the site says of the ability, or nil.
func Run(name string, described jsontext.Value) *wprest.Call {
	return &wprest.Call{Method: method(Annotations(described)), Route: ceilingmap.AbilitiesRoute + "/" + name + "/run", Params: wprest.Params{}}
}

// Annotations are Params, because PHP decides what is true of them.
func Annotations(described jsontext.Value) wprest.Params {
	notes := wprest.Params{}
	for _, note := range rawjson.Members(rawjson.At(described, "meta", "annotations")) {
		notes[note.Name] = note.Value
	}
	return notes
}

// method follows WP_REST_Abilities_V1_Run_Controller::validate_request_method.
func method(notes wprest.Params) string {
	switch {
	case notes.Bool("readonly"):
		return http.MethodGet
	case notes.Bool("destructive") && notes.Bool("idempotent"):
		return http.MethodDelete
	}
	return http.MethodPost
}
