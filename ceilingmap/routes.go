package ceilingmap

import (
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
	"wp-agent-gateway/wprest/routing"
)

// applyRouteRules applies the operator's and the packs' rules. On a core route they can only add.
func (r *resolution) applyRouteRules(isCore bool) {
	var conditional []routeRule
	for prefix := range routing.Prefixes(r.call.Route) {
		for _, rule := range r.rules.routes[prefix] {
			switch {
			case !r.matches(rule):
			case r.call.Method == http.MethodOptions:
				r.use(rule.name) // WordPress runs no handler
			case rule.When == "" && rule.WhenSent == nil:
				r.applyRouteRule(rule, isCore)
			default:
				conditional = append(conditional, rule)
			}
		}
	}
	for _, rule := range conditional {
		if len(r.Rules) > 0 && r.meetsCondition(rule) {
			r.applyRouteRule(rule, true)
		}
	}
	r.applyPostTypeRules()
}

func (r *resolution) matches(rule routeRule) bool {
	methods := r.Methods
	if r.call.Method == http.MethodOptions && r.match != nil {
		methods = r.match.Route.Methods()
	}
	return slices.ContainsFunc(methods, func(method string) bool { return rule.pattern.Matches(method, r.call.Route) }) &&
		(rule.own || r.match != nil && rule.pattern.Fits(r.match.Template))
}

func (r *resolution) applyRouteRule(rule routeRule, onlyAdds bool) {
	r.use(rule.name)
	r.need(r.call.Method+" "+r.template(), all(rule.Requires...))
	if rule.Write != nil {
		r.Write = r.Write || *rule.Write
	} else if !onlyAdds {
		r.Write = r.Write || !r.call.Reads()
	}
	r.Dangerous = r.Dangerous || rule.Dangerous || rule.Permanent
	r.Permanent = r.Permanent || rule.Permanent
	r.markupIsListed = r.markupIsListed || !onlyAdds && (rule.Markup != nil || rule.Titles != nil)
	if r.Surplus != nil {
		r.Hide = append(r.Hide, rule.Withhold...)
	}
	if r.Surplus != nil && rule.EditContext && r.call.Reads() {
		r.set("context", rawjson.Quote("edit"))
	}
	r.judgePaths(rule.Markup, r.kses.Content)
	r.judgePaths(rule.Titles, r.kses.Title)
	if rule.Accounts && !r.call.Reads() && r.changesOwnAccount(r.call) {
		r.Never = neverAccount
	}
	if rule.Accounts && r.call.Reads() {
		r.judgeUserOfAnotherSite()
	}
}

func (r *resolution) judgePaths(paths []string, check func(string) string) {
	for _, path := range paths {
		for _, value := range r.paramsAt(path) {
			r.needUnfiltered(path, firstFault(value, check))
		}
	}
}

// mayBeTrue counts the text "false" in an ability's input. PHP takes it for true
// wherever nothing coerces it to the schema, as through the MCP Adapter.
func (r *resolution) mayBeTrue(value jsontext.Value) bool {
	return wprest.IsTrue(value) || r.Tool != nil && strings.EqualFold(rawjson.String(value), "false")
}

func (r *resolution) paramsAt(path string) []jsontext.Value {
	steps := strings.Split(path, ".")
	return valuesAt(r.params[steps[0]], steps[1:])
}

// valuesAt follows steps down from a value. The step * takes every member or element.
func valuesAt(value jsontext.Value, steps []string) []jsontext.Value {
	if value == nil {
		return nil
	}
	if len(steps) == 0 {
		return []jsontext.Value{value}
	}
	if steps[0] != "*" {
		return valuesAt(rawjson.At(value, steps[0]), steps[1:])
	}
	var found []jsontext.Value
	for _, member := range rawjson.Members(value) {
		found = append(found, valuesAt(member.Value, steps[1:])...)
	}
	for element := range rawjson.Elements(value) {
		found = append(found, valuesAt(element, steps[1:])...)
	}
	return found
}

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
