// Package abilities builds the REST call that runs an ability: its method, route and input.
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

// Annotations returns an ability's annotations as Params, whose Bool reads a value as WordPress does.
func Annotations(described jsontext.Value) wprest.Params {
	return wprest.ParamsOf(rawjson.At(described, "meta", "annotations"))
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
