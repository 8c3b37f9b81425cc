// Package rest is the door for WordPress's REST API, batches included, and for the gateway's own routes.
// The door to the MCP Adapter lies within it, since the adapter's servers are REST routes.
package rest

import (
	"context"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/door"
	"wp-agent-gateway/internal/door/adapter"
	"wp-agent-gateway/internal/pipeline"
	"wp-agent-gateway/internal/wp/shape"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

const whoamiPath = "/_gateway/v1/whoami"

var kind = door.Kind{Label: audit.REST, Copies: 1}

// Door is an [http.Handler].
type Door struct {
	Pipeline *pipeline.Pipeline
	// SessionKey signs the ids of the MCP Adapter's sessions.
	SessionKey []byte
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a := door.Arrive(d.Pipeline, kind, w, r)
	defer a.End()
	if reply := d.ownReply(a); reply != nil {
		a.Send(reply)
		return
	}

	request, done := &a.Request, func() {}
	defer func() { done() }()
	request.Read = func(caller *pipeline.Caller) (*wprest.Call, error) {
		var limits wprest.Limits
		limits, done = d.Pipeline.ReadLimits(caller)
		return wprest.Read(a.HTTP, limits)
	}
	message := adapter.Attach(request, r.Header, d.SessionKey)
	d.Pipeline.Serve(a.HTTP.Context(), request, recipient{a, message})
}

// ownReply answers a request that the gateway serves itself, and is nil for any other.
func (d *Door) ownReply(a *door.Arrival) *site.Reply {
	if reply := resourceMetadata(a); reply != nil {
		return reply
	}
	if a.HTTP.Method != http.MethodGet && a.HTTP.Method != http.MethodHead {
		return nil
	}
	path := a.HTTP.URL.Path
	if id, ok := strings.CutPrefix(path, pipeline.ApprovalsPath); ok {
		a.Request.AnyResource = true // A held call's reply names this address at every door.
		return d.ask(a, func(t *pipeline.Task, ctx context.Context) (jsontext.Value, error) { return t.Approval(ctx, id) })
	}
	if path == whoamiPath {
		return d.ask(a, (*pipeline.Task).Identity)
	}
	return frontPage(a)
}

func (d *Door) ask(a *door.Arrival, question func(*pipeline.Task, context.Context) (jsontext.Value, error)) *site.Reply {
	request := a.Request
	request.Label.Path = a.HTTP.URL.Path
	return d.Pipeline.Handle(a.HTTP.Context(), request, func(ctx context.Context, t *pipeline.Task) (*site.Reply, error) {
		body, err := question(t, ctx)
		return &site.Reply{Status: http.StatusOK, Body: body, JSON: true}, err
	}).Reply
}

// Explain has a request judged as the agent's, and neither sent nor recorded.
func Explain(ctx context.Context, setup *pipeline.Setup, agent string, r *http.Request) (*pipeline.Explanation, error) {
	request := pipeline.Request{Read: func(caller *pipeline.Caller) (*wprest.Call, error) { return wprest.Read(r, caller.Limits()) }}
	adapter.Attach(&request, nil, nil)
	return pipeline.Explain(ctx, setup, agent, request)
}

// recipient implements [pipeline.Recipient].
type recipient struct {
	*door.Arrival
	message *adapter.Request
}

func (r recipient) Render(result *pipeline.Result) *site.Reply {
	if result.Repeatable {
		r.ConfirmDelivery()
	}
	if result.Replayed {
		r.Header().Set("Idempotent-Replayed", "true")
	}
	reply, call := result.Reply, result.Call
	if r.message.IsMessage(result.Caller) {
		return r.message.Render(result)
	}
	// A refusal is never wrapped in a 200.
	if result.Refusal != nil {
		return reply
	}
	if call.Envelope && reply.JSON && reply.Status < http.StatusBadGateway {
		reply = &site.Reply{Status: http.StatusOK, Body: shape.Envelope(reply), JSON: true}
	}
	// net/http drops the body of a real HEAD, but not that of one asked for with _method.
	if call.Method == http.MethodHead && r.HTTP.Method != http.MethodHead {
		reply = &site.Reply{Status: reply.Status, Header: reply.Header, JSON: reply.JSON}
	}
	return reply
}
