package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// This file asks the site without a credential, for an agent whose user has surplus.

// forwardAsVisitor sends a read that needs no credential. It returns false if the call is to be sent as the user.
func (x *exchange) forwardAsVisitor(ctx context.Context) (answered bool, err error) {
	it := x.items[0]
	sender := it.requirement.Sender
	if sender == ceilingmap.User || !x.subject.Bounded() {
		return false, nil
	}
	defer x.waitForSite()()
	it.plan, x.forwarded = x.shaper().PlanForVisitor(it.call, it.requirement), true
	reply, err := x.visitor().Forward(ctx, it.plan.Outbound(), false)
	switch {
	// Rows are judged, so the user may look for a post that a plugin denies the existence of.
	case sender == ceilingmap.VisitorFirst && turnsVisitorAway(reply, err) && (err != nil || reply.Status != http.StatusNotFound || it.requirement.Rows != nil):
		return false, nil
	case err == nil && reply.Status == http.StatusUnauthorized:
		// A 401 would tell the agent that its token is bad.
		return false, refuse(enforce.CapabilityNotPermitted, "The rule for this read requires nothing, so it was sent as a visitor, and the site refuses it to one. "+
			"An operator can name in the rule the capability that it needs.")
	}
	x.reply = reply
	return true, err
}

// turnsVisitorAway is true for a core route's refusal, a login page, a redirect to one, and a firewall's own JSON.
// A site that is busy or failing has refused nobody.
func turnsVisitorAway(reply *site.Reply, err error) bool {
	if fault, ok := errors.AsType[*site.Fault](err); ok {
		return fault.Misbehaved && fault.Status != http.StatusTooManyRequests
	}
	if err != nil {
		return false
	}
	if reply.Status >= http.StatusBadRequest {
		return slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, reply.Status)
	}
	body := jsontext.Value(reply.Body)
	return !reply.JSON || body.Kind() != '[' && rawjson.At(body, "id") == nil && !reply.IsFromREST()
}

func (x *exchange) visitor() *site.Client {
	return x.setup.accounts.Of(x.agent.Site, "").Client
}

// visitorLookup implements ceilingmap.Lookup without a credential.
type visitorLookup struct{ *exchange }

func (x visitorLookup) Look(ctx context.Context, call *wprest.Call) (int, jsontext.Value, error) {
	defer x.waitForSite()()
	reply, err := x.visitor().Forward(ctx, call, false)
	switch {
	case turnsVisitorAway(reply, err):
		return http.StatusUnauthorized, nil, nil
	case err != nil:
		return 0, nil, err
	case reply.Status != http.StatusOK:
		return 0, nil, &site.Fault{Cause: fmt.Sprintf("it answered a visitor's look-up with status %d", reply.Status), Remedy: "Look in the site's error log."}
	}
	return reply.Status, reply.Body, nil
}

// surplus is nil for a principal that has none.
func (x *exchange) surplus() *ceilingmap.Surplus {
	if !x.subject.Principal.HasSurplus() {
		return nil
	}
	return &ceilingmap.Surplus{Can: x.subject.Can, Visitor: visitorLookup{x}}
}
