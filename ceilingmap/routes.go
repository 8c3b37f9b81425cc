package ceilingmap

import (
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap/kses"
	"wp-agent-gateway/internal/rawjson"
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
			case !rule.isConditional():
				r.applyRouteRule(rule, isCore)
			default:
				conditional = append(conditional, rule)
			}
		}
	}
	for _, rule := range conditional {
		if len(r.Rules) > 0 && r.meetsCondition(rule, conditional) {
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
	r.Needs = append(r.Needs, rule.requires().needs(r.call.Method+" "+r.template(), rule.name)...)
	if rule.Write != nil {
		r.Write = r.Write || *rule.Write
	} else if !onlyAdds {
		r.Write = r.Write || !r.call.Reads()
	}
	r.Dangerous = r.Dangerous || rule.Dangerous || rule.Permanent
	r.Permanent = r.Permanent || rule.Permanent
	r.markupIsListed = r.markupIsListed || !onlyAdds && (rule.Markup != nil || rule.Titles != nil)
	if !onlyAdds {
		r.own = append(r.own, rule.fields...)
	}
	if r.Surplus != nil {
		r.Hide = append(r.Hide, rule.Withhold...)
	}
	if r.Surplus != nil && rule.EditContext && r.call.Reads() {
		r.set("context", rawjson.Quote("edit"))
	}
	// An own user without unfiltered_html stores only what the plugin lets such a user store.
	if r.OwnUser == nil || r.UserCapabilities["unfiltered_html"] {
		r.judgePaths(rule.Markup, r.kses.ContentFaults)
		r.judgePaths(rule.Titles, r.kses.TitleFaults)
	}
	r.noteSavedTexts(rule.RouteRule)
	if rule.Accounts && !r.call.Reads() && r.changesOwnAccount(r.call) {
		r.Never = neverAccount
	}
	if rule.Accounts && r.call.Reads() {
		r.judgeUserOfAnotherSite()
	}
}

func (r *resolution) judgePaths(paths []string, faults kses.Faults) {
	for _, path := range paths {
		for _, value := range r.paramsAt(path) {
			r.judgeEdit(textField{path, faults}, nil, value)
		}
	}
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
