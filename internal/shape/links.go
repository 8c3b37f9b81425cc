package shape

import (
	"net/http"
	"path"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// links shapes a _links object.
func (s *pass) links(p *Plan, links jsontext.Value) jsontext.Value {
	if links.Kind() != '{' {
		return links
	}
	relations := slices.DeleteFunc(rawjson.Members(links), func(m rawjson.Member) bool { return !s.showsLink(p, m) })
	// WordPress defines the wp: prefix only while a link uses it.
	if !slices.ContainsFunc(relations, func(m rawjson.Member) bool { return slices.Contains([]byte(m.Name), ':') }) {
		relations = relations.Without("curies")
	}
	for i, relation := range relations {
		if relation.Value.Kind() != '[' {
			continue
		}
		var shaped []jsontext.Value
		for link := range rawjson.Elements(relation.Value) {
			shaped = append(shaped, s.link(link))
		}
		relations[i].Value = rawjson.Array(shaped)
	}
	return relations.Value()
}

func (s *pass) showsLink(p *Plan, relation rawjson.Member) bool {
	if !s.Subject.Bounded() {
		return true
	}
	if relation.Name != "wp:featuredmedia" {
		return s.Session.LinkNeed(p.requirement, relation.Name).MetBy(s.Subject.Can)
	}
	for link := range rawjson.Elements(relation.Value) {
		route, _, _ := s.Session.Root.Cut(rawjson.String(rawjson.At(link, "href")))
		id, _ := strconv.ParseInt(path.Base(route), 10, 64)
		if !s.sees(s.Session.FeaturedMediaNeed(id)) {
			return false
		}
	}
	return true
}

func (s *pass) link(link jsontext.Value) jsontext.Value {
	fields := rawjson.Members(link)
	route, query, ok := s.Session.Root.Cut(rawjson.String(fields.Get("href")))
	if !ok {
		return link
	}
	fields.Replace("href", rawjson.Quote(s.address(route, query)))
	if hints := rawjson.Members(fields.Get("targetHints")); hints != nil && s.Subject.Bounded() {
		var allowed []jsontext.Value
		for _, method := range s.allowed(rawjson.Strings(hints.Get("allow")), &wprest.Call{Method: http.MethodGet, Route: route}) {
			allowed = append(allowed, rawjson.Quote(method))
		}
		hints.Replace("allow", rawjson.Array(allowed))
		fields.Replace("targetHints", hints.Value())
	}
	return fields.Value()
}

func (s *Shaper) address(route, query string) string {
	if query != "" {
		query = "?" + query
	}
	return s.Base + "/wp-json" + route + query
}

// allowed keeps the methods that the subject could use on a call's route, or ask approval for.
func (s *pass) allowed(methods []string, made *wprest.Call) []string {
	verdicts := map[string]bool{}
	return slices.DeleteFunc(methods, func(method string) bool {
		if _, known := verdicts[method]; !known {
			call := ceilingmap.Beside(made, method)
			requirement := s.Session.Foresee(call)
			permitted := s.Subject.Decide(call, requirement).Verdict != enforce.Deny
			for _, same := range requirement.Methods {
				verdicts[same] = permitted
			}
			verdicts[method] = permitted
		}
		return !verdicts[method]
	})
}
