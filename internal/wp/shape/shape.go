// Package shape turns the site's answer to its user into the answer for an agent.
//
// It leaves out the rows that the ceiling may not see and what the site made with surplus, makes whatever describes
// the user's rights describe the ceiling's, and points API links at the gateway.
// A reply that loses nothing, such as an own user's, is copied with only its links changed.
// It decides nothing itself: it asks ceilingmap what is needed, and enforce
// whether that is met. All other values keep their bytes.
package shape

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// Shaper shapes the replies of one request.
type Shaper struct {
	Session *ceilingmap.Session
	Subject *enforce.Subject
	// Base is the gateway's own address, without a trailing slash.
	Base string
	// Offers, if it is not nil, outlasts the request.
	Offers *Offers
}

// Plan is one call on its way to the site and back.
type Plan struct {
	call        *wprest.Call
	requirement *ceilingmap.Resolved
	// changes turns the agent's parameters into those that are sent.
	changes wprest.Params
	// added are fields that the agent did not ask for.
	added []string
	// byVisitor is set once the site has answered the call for a visitor, whose reply needs no filtering.
	byVisitor bool
}

// Plan prepares a call to be sent as the user, so that its reply can be judged.
func (s *Shaper) Plan(call *wprest.Call, r *ceilingmap.Resolved) *Plan {
	p := &Plan{call: call, requirement: r, changes: wprest.Params{}}
	fields := call.Params.List("_fields")
	if s.Subject.Adjusts(&r.Requirement) {
		maps.Copy(p.changes, r.Set)
	}
	if s.Subject.Bounded() {
		fields = r.FieldsToSend(fields)
	}
	// Nothing is learned from the rows of a list that the site has judged.
	if !s.siteHasJudged() || !r.ListsPosts() {
		p.chooseFields(fields)
	}
	if r.Catalog {
		p.changes["_fields"], p.changes["_embed"] = nil, nil
	}
	return p
}

// siteHasJudged reports whether the agent may see whatever core shows its user. The assistant of another person may not.
func (s *Shaper) siteHasJudged() bool {
	return s.Subject.SeesWhatItsUserSees() && s.Session.Guest == nil
}

// PlanForVisitor prepares a call to be sent without a credential.
func (s *Shaper) PlanForVisitor(call *wprest.Call, r *ceilingmap.Resolved) *Plan {
	p := &Plan{call: call, requirement: r, changes: wprest.Params{}, byVisitor: true}
	p.chooseFields(call.Params.List("_fields"))
	return p
}

// chooseFields asks the site for these fields, and for those by which its rows are judged.
func (p *Plan) chooseFields(fields []string) {
	asked, needed := p.call.Params.List("_fields"), p.requirement.FieldsToAdd()
	if len(asked) > 0 {
		p.added = slices.DeleteFunc(slices.Clone(needed), func(field string) bool { return slices.Contains(asked, field) })
	}
	if len(asked) > 0 && len(needed) > 0 || len(asked) == 0 && len(fields) > 0 {
		// Ours go first: rest_filter_response_fields can stop early on a dotted name.
		p.changes["_fields"] = rawjson.Quote(strings.Join(slices.Concat(needed, fields), ","))
	}
}

// Outbound returns the call to send.
func (p *Plan) Outbound() *wprest.Call {
	if len(p.changes) == 0 {
		return p.call
	}
	return p.call.With(p.changes)
}

// Reply shapes the site's reply. If the call read one object, it also returns
// what seeing that needs, and the reply must not be sent before that is decided.
func (s *Shaper) Reply(ctx context.Context, p *Plan, reply *site.Reply) (*site.Reply, *ceilingmap.Need, error) {
	r := p.requirement
	succeeded := reply.Status < http.StatusMultipleChoices
	if !reply.JSON && len(reply.Body) > 0 && (r.Rows != nil || p.call.Params.Has("_embed")) {
		return nil, nil, site.NotJSON(reply)
	}
	if r.Catalog && succeeded {
		reply = s.curate(p, reply)
	}
	// An ability's output is its own, whatever it looks like.
	shapesBody := reply.JSON && succeeded && (r.Tool == nil || r.Describes)
	body := document{value: reply.Body, outline: reply.Outline()}
	// A write's object must not keep the facts that it had before. Methods are offered by a row's facts.
	if shapesBody && r.Rows != nil && (s.Subject.Bounded() || body.value.Kind() == '{') {
		body.takeApart(r.Rows)
	}
	shaped := reply.Copy()
	var need *ceilingmap.Need
	hasHeader, isRepeat := false, false
	err := s.Session.WithFacts(ctx, func() {
		pass := pass{Shaper: s, ctx: ctx, plan: p, filters: s.Subject.Bounded() && !p.byVisitor, isRepeat: isRepeat}
		isRepeat = true
		if !hasHeader {
			shaped.Header = pass.header(p, reply)
			hasHeader = !s.Session.LacksFacts()
		}
		if !shapesBody {
			return
		}
		if shaped.Body = pass.splice(p, body); shaped.Body != nil {
			need = pass.needOfObject(p, body)
			return
		}
		body.takeApart(r.Rows)
		shaped.Body, need = pass.body(p, body)
	})
	// A write has happened, and its reply shows less for the facts that are missing.
	if err != nil && !r.Write {
		return nil, nil, err
	}
	return shaped, need, nil
}
