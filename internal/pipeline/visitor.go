package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/shape"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// This file asks the site without a credential, for an agent whose user has surplus.

// asVisitor prepares a read that needs no credential. Where the rule allows, the user asks if the visitor is turned away.
func (out *outbound) asVisitor(ctx context.Context, r *resolution) *site.Trip {
	it := r.items[0]
	out.plans = []*shape.Plan{r.shaper().PlanForVisitor(it.call, it.requirement)}
	return r.visitor().Trip(ctx, out.plans[0].Outbound(), false).Then(func(reply *site.Reply, err error) (*site.Reply, error) {
		// Rows are judged, so the user may look for a post that a plugin denies the existence of.
		mayAskAgain := it.requirement.Sender == ceilingmap.VisitorFirst && (err != nil || reply.Status != http.StatusNotFound || it.requirement.Rows != nil)
		switch {
		case mayAskAgain && (turnsVisitorAway(reply, err) || lacksAnEmbed(it, reply)):
			return out.asUser(ctx, r).Make()
		case err == nil && reply.Status == http.StatusUnauthorized:
			return nil, enforce.VisitorTurnedAway() // A 401 would tell the agent that its token is bad.
		}
		return reply, err
	})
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

// lacksAnEmbed reports whether WordPress has embedded its refusal of a visitor, such as for the comments of a post with a password.
// It is only for one post that the visitor was shown. The user's list would count, and search, what a plugin hides from visitors.
func lacksAnEmbed(it item, reply *site.Reply) bool {
	isOnePost := it.requirement.Rows != nil && reply.Value().Kind() == '{' && reply.Status == http.StatusOK
	return isOnePost && it.call.Params.Has("_embed") && bytes.Contains(reply.Value(), []byte(`,"data":{"status":401}}`))
}

func (c *Caller) visitor() *site.Client { return c.setup.Accounts.Of(c.agent.Site, "").Client }

// visitorLookup implements [ceilingmap.Lookup] without a credential.
type visitorLookup struct{ caller *Caller }

func (v visitorLookup) Look(ctx context.Context, call *wprest.Call) (int, jsontext.Value, error) {
	status, reply, err := v.ask(ctx, call)
	return status, reply.Value(), err
}

// LookAtRows implements [ceilingmap.RowLookup].
func (v visitorLookup) LookAtRows(ctx context.Context, call *wprest.Call) (int, []rawjson.Row, error) {
	status, reply, err := v.ask(ctx, call)
	if reply.Value().Kind() == '[' && reply.Outline() != nil {
		return status, reply.Outline().Rows(), err
	}
	return status, rawjson.Rows(reply.Value()), err
}

func (v visitorLookup) ask(ctx context.Context, call *wprest.Call) (int, *site.Reply, error) {
	defer waitForSite(ctx).end()
	reply, err := v.caller.visitor().Forward(ctx, call, false)
	switch {
	case turnsVisitorAway(reply, err):
		return http.StatusUnauthorized, nil, nil
	case err != nil:
		return 0, nil, err
	case reply.Status != http.StatusOK:
		return 0, nil, &site.Fault{Cause: fmt.Sprintf("it answered a visitor's look-up with status %d", reply.Status), Remedy: "Look in the site's error log."}
	}
	return reply.Status, reply, nil
}
