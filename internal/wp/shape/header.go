package shape

import (
	"iter"
	"net/http"
	"strings"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
	"wp-agent-gateway/wprest/routing"
)

// passedOn are the site's headers that reach an agent as they are. Cookies and CORS are not among them.
var passedOn = []string{
	"Content-Disposition", "Retry-After", "X-Wp-Total", "X-Wp-Totalpages", "X-Wp-Upload-Attachment-Id",
	"X-Wp-Deprecatedfunction", "X-Wp-Deprecatedparam", "X-Wp-Doingitwrong",
}

func (s *pass) header(p *Plan, reply *site.Reply) http.Header {
	header := make(http.Header, 8)
	for _, name := range passedOn {
		if values := reply.Header[name]; values != nil {
			header[name] = values
		}
	}
	if contentType := reply.Header.Get("Content-Type"); !reply.JSON && contentType != "" {
		header.Set("Content-Type", contentType)
	}
	if location := reply.Header.Get("Location"); location != "" {
		header.Set("Location", s.repoint(location))
	}
	if allow := reply.Header.Get("Allow"); allow != "" {
		methods := strings.Fields(strings.ReplaceAll(allow, ",", " "))
		if s.Subject.Bounded() {
			methods = s.allowed(methods, p.call)
		}
		if len(methods) > 0 {
			header.Set("Allow", strings.Join(methods, ", "))
		}
	}
	var links []string
	for link, attributes := range linksIn(strings.Join(reply.Header["Link"], ", ")) {
		target := s.repoint(link)
		if strings.Contains(attributes, `rel="next"`) || strings.Contains(attributes, `rel="prev"`) {
			target = s.pageLink(p, link)
		}
		links = append(links, "<"+target+">"+attributes)
	}
	if links != nil {
		header.Set("Link", strings.Join(links, ", "))
	}
	return header
}

// linksIn yields the target and the attributes of each link in a Link header.
func linksIn(header string) iter.Seq2[string, string] {
	return func(yield func(target, attributes string) bool) {
		for _, rest, more := strings.Cut(header, "<"); more; {
			target, tail, closed := strings.Cut(rest, ">")
			var attributes string
			attributes, rest, more = strings.Cut(tail, "<")
			if !closed || !yield(target, strings.TrimRight(attributes, ", ")) {
				return
			}
		}
	}
}

func (s *Shaper) repoint(link string) string {
	if route, query, ok := s.Session.Root.Cut(link); ok {
		return s.address(route, query)
	}
	return link
}

// pageLink gives a paging link the agent's own parameters back. It never leads
// to the origin, where a client would follow it with its token.
func (s *Shaper) pageLink(p *Plan, link string) string {
	next, ok := s.Session.Root.Call(link)
	if !ok {
		base, _, _ := strings.Cut(link, "?")
		if next, ok = routing.Root(base).Call(link); !ok {
			next = &wprest.Call{}
		}
		next.Route = p.call.Route
	}
	for name := range p.changes {
		delete(next.Params, name)
	}
	params := p.call.With(next.Params).Params
	if p.call.Envelope {
		params["_envelope"] = rawjson.Quote("")
	}
	return s.address(next.Route, params.Query())
}
