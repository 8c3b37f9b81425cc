package site

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/state/keylock"
	"wp-agent-gateway/wprest"
)

// mcpSessions are the user's sessions with the MCP Adapter. They are opened one
// at a time, because the adapter loses some of those that are opened together.
type mcpSessions struct {
	opening keylock.Locks
	byRoute sync.Map // of *mcpSession
}

type mcpSession struct {
	id string
	// greeting is the result of initialize.
	greeting jsontext.Value
}

const mcpHello = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"` + UserAgent + `","version":"1"}}`

// MCPGreeting returns what the adapter's server at the route answered to initialize.
func (c *Client) MCPGreeting(ctx context.Context, route string) (jsontext.Value, error) {
	session, err := c.mcpSession(ctx, route)
	if err != nil {
		return nil, err
	}
	return session.greeting, nil
}

// MCPTrip prepares one JSON-RPC request to the adapter's server at the route.
// It is sent again only if the adapter had lost the session, and so ran nothing.
func (c *Client) MCPTrip(ctx context.Context, route, method string, params jsontext.Value, writes bool) (*Trip, error) {
	return c.mcpTrip(ctx, mcpRequest(route, method, params), writes, 1)
}

func (c *Client) mcpTrip(ctx context.Context, call *wprest.Call, writes bool, retries int) (*Trip, error) {
	session, err := c.mcpSession(ctx, call.Route)
	if err != nil {
		return nil, err
	}
	trip := c.checkedTrip(ctx, call, sendOptions{writes: writes, mcpSession: session.id})
	return trip.Then(func(reply *Reply, err error) (*Reply, error) {
		if err != nil || !lostSession(reply) || writes && !c.confirmsLoss(ctx, call.Route, session) {
			return reply, err
		}
		c.mcp.byRoute.CompareAndDelete(call.Route, session)
		if retries == 0 {
			return nil, unavailable(remedyLog, "its MCP server at %s keeps losing the gateway's session", call.Route)
		}
		again, err := c.mcpTrip(ctx, call, writes, retries-1)
		if err != nil {
			return nil, err
		}
		return again.Make()
	}), nil
}

// confirmsLoss sends a ping, because a prompt's own output can pass for the adapter's error.
func (c *Client) confirmsLoss(ctx context.Context, route string, session *mcpSession) bool {
	pong, err := c.checkedTrip(ctx, mcpRequest(route, "ping", nil), sendOptions{mcpSession: session.id}).Make()
	return err == nil && lostSession(pong)
}

// ListMCP asks for one of a server's lists, which the gateway itself will rely on.
func (c *Client) ListMCP(ctx context.Context, route, method string) (jsontext.Value, error) {
	trip, err := c.MCPTrip(ctx, route, method, nil, false)
	if err != nil {
		return nil, err
	}
	reply, err := trip.Make()
	switch {
	case err != nil:
		return nil, asLookup(err)
	case rawjson.At(reply.Value(), "result") == nil:
		return nil, failedLookup(reply)
	}
	return reply.Body, nil
}

// mcpRequest has a number for its id, because the adapter's 0.4 fails on a string.
func mcpRequest(route, method string, params jsontext.Value) *wprest.Call {
	call := wprest.Call{Method: http.MethodPost, Route: route}
	return call.With(wprest.Params{"jsonrpc": rawjson.Quote("2.0"), "id": jsontext.Value("1"), "method": rawjson.Quote(method), "params": params})
}

// lostSession knows the error of HttpSessionValidator::validate_session, before and since the adapter's 0.5.
func lostSession(reply *Reply) bool {
	failure := rawjson.Members(rawjson.At(reply.Value(), "error"))
	code := rawjson.Int(failure.Get("code"))
	return code == -32005 || code == -32602 && strings.HasSuffix(rawjson.String(failure.Get("message")), "Invalid or expired session")
}

func (c *Client) mcpSession(ctx context.Context, route string) (*mcpSession, error) {
	if open, ok := c.mcp.byRoute.Load(route); ok {
		return open.(*mcpSession), nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.limits.SiteTimeout)
	defer cancel()
	unlock, err := c.mcp.opening.Lock(ctx, "")
	if err != nil {
		return nil, TransportFault(err)
	}
	defer unlock()
	if open, ok := c.mcp.byRoute.Load(route); ok {
		return open.(*mcpSession), nil
	}
	reply, err := c.Ask(ctx, mcpRequest(route, "initialize", jsontext.Value(mcpHello)))
	if err != nil {
		return nil, err
	}
	session := &mcpSession{id: reply.Header.Get("Mcp-Session-Id"), greeting: rawjson.At(reply.Body, "result")}
	if session.id == "" || session.greeting.Kind() != '{' {
		return nil, asLookup(Misbehaved("Check that the MCP Adapter is active, that it has a server at that route, and that the gateway's user may use it.",
			"it opens no MCP session at %s (status %d)", route, reply.Status))
	}
	c.mcp.byRoute.Store(route, session)
	return session, nil
}
