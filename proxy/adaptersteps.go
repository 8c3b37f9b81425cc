package proxy

import (
	"context"
	"fmt"
	"net/http"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/adapter"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// This file has the parts of the steps that concern the MCP Adapter.

// retie is part of step 3, since the site and the configuration may have changed while the call was held.
func (x *exchange) retie(rules *ceilingmap.Map) (*ceilingmap.Map, error) {
	x.ties = &adapter.Ties{Site: x.setup.config.Sites[x.agent.Site], Server: x.serverAt(x.carrier.Route), Rules: rules}
	if x.ties.Server == nil {
		return nil, refuse(enforce.Unmapped, "%s is no longer among the site's mcp_servers.", x.carrier.Route)
	}
	return x.ties.RulesFor(x.carrier.Ability), x.ties.Check(x.carrier)
}

// resolveCarrier ends step 3. A rule for the server's route can only add.
func (x *exchange) resolveCarrier(ctx context.Context) error {
	route, err := x.session.Resolve(ctx, &wprest.Call{Method: http.MethodPost, Route: x.carrier.Route})
	if err != nil {
		return err
	}
	r := x.items[0].requirement
	if r.Needs = append(r.Needs, route[0].Needs...); r.Tool == nil {
		return nil
	}
	if r.Tool.Unknown {
		r.Unmapped += fmt.Sprintf(" If REST hides it, an operator can add under the site's abilities: %s: {requires: [CAPABILITY]}", x.carrier.Ability)
	}
	r.BarVisitor("the MCP Adapter serves none, so call it over REST or at /mcp")
	if !r.Describes {
		// REST would not run an ability that it does not show. The adapter does, whatever it is, for an observed agent.
		r.Dangerous = r.Dangerous || route[0].Dangerous || r.Tool.Unknown
		r.Permanent = r.Permanent || route[0].Permanent
	}
	return nil
}

// confirmTie has the server bear out that a name is the ability's which was judged.
func (*Gateway) confirmTie(ctx context.Context, x *exchange) error {
	if x.carrier == nil || x.ties.Proof(x.carrier) == "" {
		return nil
	}
	defer x.waitForSite()()
	list, err := x.agent.account.ListMCP(ctx, x.carrier.Route, x.ties.Proof(x.carrier))
	if err != nil {
		return err
	}
	return x.ties.Confirm(x.carrier, list)
}

// carry is step 9.
func (x *exchange) carry(ctx context.Context) error {
	c, it := x.carrier, x.items[0]
	if x.reply = c.Local(); x.reply != nil {
		return nil
	}
	x.forwarded = true
	if c.Method == adapter.Initialize {
		greeting, err := x.agent.account.MCPGreeting(ctx, c.Route)
		if err == nil {
			x.reply = adapter.Result(greeting)
		}
		return err
	}
	trip, err := x.agent.account.MCPTrip(ctx, c.Route, c.Method, c.Params(it.call), x.writes())
	if err != nil {
		return err
	}
	reply, err := trip.Make()
	if err == nil {
		x.reply, it.turnedAway, err = c.Outcome(reply)
	}
	return err
}

// shapeCarried is step 10.
func (x *exchange) shapeCarried() {
	if x.reply.Status == http.StatusOK {
		x.reply = x.ties.Curate(x.carrier, x.reply, x.subject.Offers)
	}
	x.items[0].reply = x.reply
	if !x.writes() || x.reply.Status < http.StatusInternalServerError {
		return
	}
	// A JSON-RPC error has a message and data, as WordPress's own has.
	if failure := (&site.Reply{Body: rawjson.At(x.reply.Body, "error"), JSON: true}); failure.Body != nil {
		warnOfUnknown(failure)
		x.reply.Body = wprest.Params{"error": failure.Body}.Object()
	} else {
		warnOfUnknown(x.reply)
	}
}
