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
	requirement, allowed := s.foreseeEmbed(call)
	if !allowed {
		return forbidden
	}
	defer func(was bool) { s.inEmbed = was }(s.inEmbed)
	s.inEmbed = true
	body := document{value: entry}
	body.takeApart(nil)
	shaped, need := s.body(&Plan{call: call, requirement: requirement}, body)
	if need != nil && !s.Subject.MaySee(*need) {
		return forbidden
	}
	return shaped
}

// foreseeEmbed judges the call whose reply WordPress has embedded.
func (s *pass) foreseeEmbed(call *wprest.Call) (requirement *ceilingmap.Resolved, allowed bool) {
	allows := func() bool { return s.Subject.Decide(call, &requirement.Requirement).Verdict == enforce.Allow }
	if s.siteHasJudged() {
		// WordPress has made core's checks. The never-list, curation and the operator's rules are left.
		s.Session.WithKnownFacts(func() { requirement = s.Session.ForeseeRoute(call) })
		requirement.Needs = slices.DeleteFunc(requirement.Needs, ceilingmap.Need.IsCores)
		if allows() {
			return requirement, true
		}
	}
	if s.plan.byVisitor {
		requirement = s.Session.ForeseeRoute(call)
	} else {
		requirement = s.Session.Foresee(call)
	}
	// WordPress embedded the call as the user and unchanged. That shows too much if the gateway would have narrowed it, or sent it as a visitor.
	wasTooWide := s.filters && (len(requirement.Set) > 0 || requirement.Sender == ceilingmap.VisitorOnly)
	return requirement, !wasTooWide && allows()
}
