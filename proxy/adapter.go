package proxy

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/adapter"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// This file is the door of the site's MCP Adapter, which lies within the REST door.
// adaptersteps.go has what its calls add to the steps.

// adapterDoor is what a REST request needs if it turns out to be for one of the adapter's servers.
type adapterDoor struct {
	// session is the id that the caller sent, and key what ids are signed with.
	session string
	key     []byte
	// origin is the header that a browser sends.
	origin string
	// explains is set for a request that is only judged, and so needs no session.
	explains bool
	// server is set once the request has been read, and found to be for that one.
	server *config.MCPServer
}

func (g *Gateway) openAdapterDoor(x *exchange, r *http.Request) {
	x.adapter = &adapterDoor{session: r.Header.Get(adapter.SessionHeader), key: g.state.FingerprintKey, origin: r.Header.Get("Origin")}
	x.read = sync.OnceValues(x.read)
}

func (x *exchange) sessions() adapter.Sessions {
	return adapter.Sessions{Key: x.adapter.key, Agent: x.agent.Name}
}

func (x *exchange) serverAt(route string) *config.MCPServer {
	return config.MCPServerAt(x.setup.config.Sites[x.agent.Site], route)
}

// atAdapter reports whether the request is for a server, or seems to be if it was never read.
func (x *exchange) atAdapter() bool {
	if x.adapter == nil || x.agent == nil {
		return false
	}
	return x.adapter.server != nil || x.call == nil && x.serverAt(x.path) != nil
}

// translate is part of step 2. It puts the ability's own call in the message's place.
func (x *exchange) translate(ctx context.Context) error {
	x.door, x.method, x.path = audit.MCP, x.call.Method, x.adapter.server.Route
	if origin := x.adapter.origin; origin != "" && !x.isOwnOrigin(origin) {
		return adapter.ForeignOrigin(origin)
	}
	message, err := adapter.Read(x.call)
	if err == nil && !x.adapter.explains {
		err = x.sessions().Check(message, x.adapter.session)
	}
	if err != nil {
		return err
	}
	defer x.waitForSite()()
	// The site may have gained the ability since it was described.
	for _, describe := range []func(context.Context) (*ceilingmap.Map, error){x.agent.account.Map, x.agent.account.FreshMap} {
		ties := adapter.Ties{Site: x.setup.config.Sites[x.agent.Site], Server: x.adapter.server}
		if ties.Rules, err = describe(ctx); err != nil {
			return err
		}
		var call *wprest.Call
		var carrier *adapter.Carrier
		if call, carrier, err = x.translateWith(ctx, ties, message); err == nil {
			x.call, x.carrier = call, carrier
			return nil
		}
		if fault, ok := errors.AsType[*adapter.Error](err); !ok || fault.Reason != enforce.Unmapped {
			break
		}
	}
	return err
}

// translateWith asks about an ability that the description lacks, since its annotations choose the call's method.
func (x *exchange) translateWith(ctx context.Context, ties adapter.Ties, message *adapter.Message) (*wprest.Call, *adapter.Carrier, error) {
	call, c, err := ties.Translate(message)
	if err != nil || c.Ability == "" || ties.RulesFor(c.Ability).Ability(c.Ability) != nil {
		return call, c, err
	}
	status, described, err := x.agent.account.Look(ctx, &wprest.Call{Method: http.MethodGet, Route: ceilingmap.AbilitiesRoute + "/" + c.Ability})
	if err != nil || status != http.StatusOK {
		return call, c, err
	}
	ties.Rules = ties.Rules.With(ties.Rules.ReadAbility(described))
	return ties.Translate(message)
}

// answerMessage turns a reply or a refusal into what an MCP client expects. A bad token stays a 401.
func (x *exchange) answerMessage(reply *site.Reply, refused *refusal) *site.Reply {
	if refused != nil && refused.status == http.StatusUnauthorized {
		return reply
	}
	var message *adapter.Message
	// A suspended or hasty agent's message has not been read yet, and its answer needs the id.
	if call, err := x.read(); err == nil {
		if x.call == nil {
			defer call.Close()
		}
		message, _ = adapter.Read(call) // it has been refused if it is faulty
	}
	var answer *site.Reply
	switch {
	case refused != nil:
		return message.Refuse(reply, refused.toolText(), refused.cause)
	case rawjson.At(reply.Body, "code") != nil: // WordPress answered in the adapter's place
		answer = message.Refuse(reply, siteFailure(reply.Status, reply.Body).Text, nil)
	default:
		answer = message.Answer(reply)
		if message.Method == adapter.Initialize {
			answer.Header.Set(adapter.SessionHeader, x.sessions().New())
		}
	}
	if x.repeats != "" {
		answer.Body = mcp.MarkReplayed(answer.Body)
	}
	return answer
}
