package ceilingmap

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// This file says whether a call has the parameters on which a route rule depends.

func (r RouteRule) isConditional() bool { return r.When != "" || r.WhenSent != nil }

func (r RouteRule) conditionPaths() []string {
	if r.When != "" {
		return []string{r.When}
	}
	return r.WhenSent
}

// parameterOf returns the first step of a dotted path.
func parameterOf(path string) string {
	name, _, _ := strings.Cut(path, ".")
	return name
}

// meetsCondition judges one of the conditional rules that match the call.
func (r *resolution) meetsCondition(rule routeRule, conditional []routeRule) bool {
	counts := r.mayBeTrue
	if rule.WhenSent != nil {
		counts = func(value jsontext.Value) bool {
			text, _ := wprest.ScalarText(value)
			return rule.OneOf == nil || slices.Contains(rule.OneOf, text)
		}
	}
	return slices.ContainsFunc(rule.conditionPaths(), func(path string) bool {
		return slices.ContainsFunc(r.paramsAt(path), counts) && (!rule.UnlessStored || !r.isStored(parameterOf(path), conditional))
	})
}

// mayBeTrue counts the text "false" in an ability's input. PHP takes it for true
// wherever nothing coerces it to the schema, as through the MCP Adapter.
func (r *resolution) mayBeTrue(value jsontext.Value) bool {
	return wprest.IsTrue(value) || r.Tool != nil && strings.EqualFold(rawjson.String(value), "false")
}

// isStored reports whether the call's object has the value of that parameter already.
// It asks for all that the rules may compare, so that they share one look-up.
func (r *resolution) isStored(name string, conditional []routeRule) bool {
	if !r.actual {
		return false
	}
	var fields []string
	for _, rule := range conditional {
		for _, path := range rule.conditionPaths() {
			if field := parameterOf(path); rule.UnlessStored && r.params[field] != nil && !slices.Contains(fields, field) {
				fields = append(fields, field)
			}
		}
	}
	stored := r.ask(r.call.Route, "context", "edit", "_fields", strings.Join(fields, ",")).field(name)
	return stored != nil && sameJSON(stored, r.params[name], inAnyOrder)
}
