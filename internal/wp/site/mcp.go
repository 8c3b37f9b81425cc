package site

import (
	"context"
	"net/http"
	"regexp"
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
	// version is the protocol's, as the server chose it. Since 0.7 the adapter refuses a message that does not repeat it.
	version string
	// greeting is the result of initialize.
	greeting jsontext.Value
}

// The adapter's codes for a session that it does not know. Before 0.5 it uses JSON-RPC's for invalid parameters.
const (
	codeSessionNotFound = -32005
	codeInvalidParams   = -32602
)

var mcpVersion = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)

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
	trip := c.checkedTrip(ctx, call, sendOptions{writes: writes, mcpSession: session})
	return trip.Then(func(reply *Reply, err error) (*Reply, error) {
		if err != nil || !mayHaveLostSession(reply) || !c.confirmsLoss(ctx, call.Route, session) {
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

// confirmsLoss sends a ping, which can fail only for its session. Another request may have the same
// error for its parameters, and a prompt's own output can pass for one.
func (c *Client) confirmsLoss(ctx context.Context, route string, session *mcpSession) bool {
	pong, err := c.checkedTrip(ctx, mcpRequest(route, "ping", nil), sendOptions{mcpSession: session}).Make()
	return err == nil && mayHaveLostSession(pong)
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

// mayHaveLostSession goes by the error's code, because the adapter translates its messages.
func mayHaveLostSession(reply *Reply) bool {
	if !reply.JSON {
		return false
	}
	code := rawjson.Int(rawjson.At(reply.Body, "error", "code"))
	return code == codeSessionNotFound || code == codeInvalidParams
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
	session.version = rawjson.String(rawjson.At(session.greeting, "protocolVersion"))
	if session.id == "" || !mcpVersion.MatchString(session.version) {
		return nil, asLookup(Misbehaved("Check that the MCP Adapter is active, that it has a server at that route, and that the gateway's user may use it.",
			"it opens no MCP session at %s (status %d)", route, reply.Status))
	}
	c.mcp.byRoute.Store(route, session)
	return session, nil
}
