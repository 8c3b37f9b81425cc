package shape

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// forbidden is what WordPress embeds in place of something that its user may not read.
var forbidden = jsontext.Value(`{"code":"rest_forbidden","message":"Sorry, you are not allowed to do that.","data":{"status":403}}`)

// embedded shapes an _embedded object. WP_REST_Server::embed_links fills it in
// step with _links, so each entry is the reply to a GET of the link in its place.
func (s *pass) embedded(links, embedded jsontext.Value) jsontext.Value {
	linksByRelation := rawjson.Members(links)
	var kept rawjson.Object
	for _, relation := range rawjson.Members(embedded) {
		sources := slices.Collect(rawjson.Elements(linksByRelation.Get(relation.Name)))
		entries := slices.Collect(rawjson.Elements(relation.Value))
		for i, entry := range entries {
			var link string
			if i < len(sources) {
				link = rawjson.String(rawjson.At(sources[i], "href"))
			}
			entries[i] = s.embed(link, entry)
		}
		if slices.ContainsFunc(entries, func(entry jsontext.Value) bool { return string(entry) != "[]" }) {
			kept = append(kept, rawjson.Member{Name: relation.Name, Value: rawjson.Array(entries)})
		}
	}
	return kept.Value()
}

func (s *pass) embed(link string, entry jsontext.Value) jsontext.Value {
	if string(entry) == "[]" {
		return entry
	}
	if s.embeds[link] == nil {
		if s.embeds == nil {
			s.embeds = map[string]jsontext.Value{}
		}
		s.embeds[link] = s.judgeEmbed(link, entry)
	}
	return s.embeds[link]
}

func (s *pass) judgeEmbed(link string, entry jsontext.Value) jsontext.Value {
	fields := rawjson.Members(entry)
	if fields.Get("code") != nil && rawjson.Int(rawjson.At(fields.Get("data"), "status")) >= 400 {
		return entry // the site's own error
	}
	call, ok := s.Session.Root.Call(link)
	if !ok && (s.filters || s.Subject.PolicesReads()) {
		return forbidden
	} else if !ok {
		return entry
	}
	view := call.Params["context"]
	if view == nil {
		view = rawjson.Quote("embed")
	}
	call = call.With(wprest.Params{"_fields": nil, "context": view})
	foresee := s.Session.Foresee
	if s.plan.byVisitor {
		foresee = s.Session.ForeseeRoute
	}
	requirement := foresee(call)
	// WordPress embedded the call as the user and unchanged. That shows too much if the gateway would have narrowed it, or sent it as a visitor.
	wasTooWide := s.filters && (len(requirement.Set) > 0 || requirement.Sender == ceilingmap.VisitorOnly)
	if wasTooWide || s.Subject.Decide(call, &requirement.Requirement).Verdict != enforce.Allow {
		return forbidden
	}
	defer func(was bool) { s.inEmbed = was }(s.inEmbed)
	s.inEmbed = true
	shaped, need := s.body(&Plan{call: call, requirement: requirement}, parse(entry))
	if need != nil && !s.Subject.MaySee(*need) {
		return forbidden
	}
	return shaped
}
