package shape

import (
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/resolver"
	"wp-agent-gateway/wprest"
)

// links shapes a _links object.
func (s *pass) links(p *Plan, links jsontext.Value) jsontext.Value {
	if links.Kind() != '{' {
		return links
	}
	relations := slices.DeleteFunc(rawjson.Members(links), func(m rawjson.Member) bool { return !s.showsLink(p, m) })
	// WordPress defines the wp: prefix only while a link uses it.
	if !slices.ContainsFunc(relations, func(m rawjson.Member) bool { return strings.Contains(m.Name, ":") }) {
		relations = relations.Without("curies")
	}
	out := slices.Grow(s.relations[:0], len(links))
	for i, relation := range relations {
		if relation.Value.Kind() != '[' {
			continue
		}
		start := len(out)
		out = append(out, '[')
		for link := range rawjson.Elements(relation.Value) {
			if len(out) > start+1 {
				out = append(out, ',')
			}
			out = s.appendLink(out, link)
		}
		out = append(out, ']')
		relations[i].Value = out[start:]
	}
	s.relations = out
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

func (s *pass) appendLink(out []byte, link jsontext.Value) []byte {
	before, href, after := rawjson.Cut(link, "href")
	route, query, ok := s.Session.Root.Cut(rawjson.String(href))
	if !ok {
		return append(out, link...)
	}
	// Most links have nothing but their address.
	if len(link) > len(`{"href":}`)+len(href) && s.Subject.Bounded() {
		if hinted := s.narrowHints(link, route); hinted != nil {
			before, _, after = rawjson.Cut(hinted, "href")
		}
	}
	return append(rawjson.AppendQuote(append(out, before...), s.address(route, query)), after...)
}

// narrowHints returns the link with the subject's methods in its targetHints, or nil if it names none.
func (s *pass) narrowHints(link jsontext.Value, route string) jsontext.Value {
	beforeHints, hints, afterHints := rawjson.Cut(link, "targetHints")
	before, methods, after := rawjson.Cut(hints, "allow")
	if methods == nil {
		return nil
	}
	var allowed []jsontext.Value
	for _, method := range s.allowed(rawjson.Strings(methods), &wprest.Call{Method: http.MethodGet, Route: route}) {
		allowed = append(allowed, rawjson.Quote(method))
	}
	return slices.Concat(beforeHints, before, rawjson.Array(allowed), after, afterHints)
}

func (s *Shaper) address(route, query string) string {
	if query != "" {
		query = "?" + query
	}
	return s.Base + "/wp-json" + route + query
}

// allowed keeps the methods that the subject could use on a call's route, or ask approval for.
func (s *pass) allowed(methods []string, made *wprest.Call) []string {
	verdicts := s.verdictsFor(made)
	return slices.DeleteFunc(methods, func(method string) bool {
		if _, known := verdicts[method]; !known {
			call := resolver.Beside(made, method)
			requirement := s.Session.Foresee(call)
			permitted := s.Subject.Decide(call, &requirement.Requirement).Verdict != enforce.Deny
			for _, same := range requirement.Methods {
				verdicts[same] = permitted
			}
			verdicts[method] = permitted
		}
		return !verdicts[method]
	})
}

// verdictsFor returns, by method, what is known already from calls like this one.
func (s *pass) verdictsFor(made *wprest.Call) map[string]bool {
	// A policy may tell any two calls apart.
	if made.Method != http.MethodGet || len(made.Params) > 0 || s.Subject.Policy != nil {
		return map[string]bool{}
	}
	if s.verdicts == nil {
		s.verdicts = map[any]map[string]bool{}
	}
	likeness := s.Session.Likeness(made.Route)
	if s.verdicts[likeness] == nil {
		s.verdicts[likeness] = map[string]bool{}
	}
	return s.verdicts[likeness]
}
