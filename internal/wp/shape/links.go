package shape

import (
	"bytes"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// links shapes a _links object.
func (s *pass) links(p *Plan, links jsontext.Value) jsontext.Value {
	if links.Kind() != '{' {
		return links
	}
	out := append(make([]byte, 0, len(links)+len(links)/8), '{') // the gateway's address may be the longer
	var curies jsontext.Value
	prefixed := false
	for name, relation := range rawjson.All(links) {
		if string(name) == "curies" && s.filters {
			curies = relation
		} else if s.showsLink(p, string(name), relation) {
			out = s.appendRelation(out, string(name), relation)
			prefixed = prefixed || slices.Contains(name, ':')
		}
	}
	// WordPress defines the wp: prefix last, and only while a link uses it.
	if curies != nil && prefixed {
		out = s.appendRelation(out, "curies", curies)
	}
	return append(out, '}')
}

func (s *pass) showsLink(p *Plan, name string, relation jsontext.Value) bool {
	if !s.filters {
		return true
	}
	if name != "wp:featuredmedia" {
		return s.Subject.MayBeOffered(s.Session.LinkNeed(p.requirement, name))
	}
	for link := range rawjson.Elements(relation) {
		route, _, _ := s.Session.Root.Cut(rawjson.String(rawjson.At(link, "href")))
		id, _ := strconv.ParseInt(path.Base(route), 10, 64)
		if !s.Subject.MaySee(s.Session.FeaturedMediaNeed(id)) {
			return false
		}
	}
	return true
}

func (s *pass) appendRelation(out []byte, name string, relation jsontext.Value) []byte {
	out = append(rawjson.AppendQuote(rawjson.AppendComma(out), name), ':')
	if relation.Kind() != '[' {
		return append(out, relation...)
	}
	out = append(out, '[')
	for link := range rawjson.Elements(relation) {
		out = s.appendLink(rawjson.AppendComma(out), link)
	}
	return append(out, ']')
}

func (s *pass) appendLink(out []byte, link jsontext.Value) []byte {
	before, href, after := rawjson.Cut(link, "href")
	// Most links have nothing but their address. What a visitor's reply embeds keeps a visitor's hints.
	keepsHints := s.plan.byVisitor && s.inEmbed
	if len(link) > len(`{"href":}`)+len(href) && s.Subject.Bounded() && !keepsHints {
		if head, hints, tail := rawjson.Cut(link, "targetHints"); hints != nil {
			hinted := append(s.appendHints(append(make([]byte, 0, len(link)), head...), hints, href), tail...)
			before, _, after = rawjson.Cut(hinted, "href")
		}
	}
	return append(s.appendHref(append(out, before...), href), after...)
}

// appendHref points a link into the API at the gateway, and leaves any other as it is.
func (s *pass) appendHref(out []byte, href jsontext.Value) []byte {
	// Under pretty permalinks only the start changes, so a list's thousand links need not be decoded.
	if s.ownRoot == nil && !strings.Contains(string(s.Session.Root), "?") && s.Session.Root != "" {
		s.siteRoot, s.ownRoot = startOfLink(string(s.Session.Root)), startOfLink(s.address("/", ""))
	}
	if rest, ok := bytes.CutPrefix(href, s.siteRoot); ok && s.ownRoot != nil {
		return append(append(out, s.ownRoot...), rest...)
	}
	if route, query, ok := s.Session.Root.Cut(rawjson.String(href)); ok {
		return rawjson.AppendQuote(out, s.address(route, query))
	}
	return append(out, href...)
}

// startOfLink writes a root as json_encode does, up to its last slash and without the closing quote.
func startOfLink(root string) []byte {
	quoted := rawjson.Quote(strings.TrimSuffix(root, "/") + "/")
	return bytes.ReplaceAll(quoted[:len(quoted)-1], []byte("/"), []byte(`\/`))
}

// appendHints leaves only the subject's methods in a link's targetHints.
func (s *pass) appendHints(out []byte, hints, href jsontext.Value) []byte {
	before, methods, after := rawjson.Cut(hints, "allow")
	route, _, ok := s.Session.Root.Cut(rawjson.String(href))
	if methods == nil || !ok {
		return append(out, hints...)
	}
	out = append(append(out, before...), '[')
	for _, method := range s.allowed(rawjson.Strings(methods), &wprest.Call{Method: http.MethodGet, Route: route}) {
		out = rawjson.AppendQuote(rawjson.AppendComma(out), method)
	}
	return append(append(out, ']'), after...)
}

func (s *Shaper) address(route, query string) string {
	if query != "" {
		query = "?" + query
	}
	return s.Base + "/wp-json" + route + query
}
