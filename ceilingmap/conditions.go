package ceilingmap

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/wprest"
)

// meetsCondition reports whether the call has the parameters on which a rule depends.
func (r *resolution) meetsCondition(rule routeRule) bool {
	if rule.When != "" {
		return slices.ContainsFunc(r.paramsAt(rule.When), r.mayBeTrue)
	}
	return slices.ContainsFunc(rule.WhenSent, func(path string) bool {
		return slices.ContainsFunc(r.paramsAt(path), func(value jsontext.Value) bool {
			if text, _ := wprest.ScalarText(value); rule.OneOf != nil && !slices.Contains(rule.OneOf, text) {
				return false
			}
			return !rule.UnlessStored || !r.isStored(rule, path, value)
		})
	})
}

// isStored reports whether the call's object has that value already.
func (r *resolution) isStored(rule routeRule, name string, value jsontext.Value) bool {
	if !r.actual {
		return false
	}
	stored := r.ask(r.call.Route, "context", "edit", "_fields", strings.Join(rule.WhenSent, ",")).field(name)
	return stored != nil && sameJSON(stored, value)
}
