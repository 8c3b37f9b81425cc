package adapter

import (
	"context"
	"net/http"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/pipeline"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// Request is a REST request that may turn out to be a message to one of the site's servers.
// It implements [pipeline.Unwrapper].
type Request struct {
	header http.Header
	// sessionKey signs the ids of sessions. It is nil for a request that is only judged, and so needs no session.
	sessionKey []byte
	base       string
	// route is the one that the request seems to have, and then the one that was read.
	route string
	read  func(*pipeline.Caller) (*wprest.Call, error)
	// sent and unreadable are the results of read, once it has run.
	sent       *wprest.Call
	unreadable error
	// server is set once the message is being translated.
	server *config.MCPServer
}

// Attach has the pipeline show a request to this door once it has been read.
func Attach(request *pipeline.Request, header http.Header, sessionKey []byte) *Request {
	r := &Request{header: header, sessionKey: sessionKey, base: request.Base, route: request.Label.Path, read: request.Read}
	request.Unwrapper = r
	request.Read = func(caller *pipeline.Caller) (*wprest.Call, error) {
		if r.sent, r.unreadable = r.read(caller); r.unreadable == nil {
			r.route = r.sent.Route
		}
		return r.sent, r.unreadable
	}
	return r
}

// IsMessage reports whether the request is for a server, or seems to be if it was never read. The caller may be nil.
func (r *Request) IsMessage(caller *pipeline.Caller) bool {
	return r.server != nil || caller != nil && config.MCPServerAt(caller.Site(), r.route) != nil
}

func (r *Request) Relabel(caller *pipeline.Caller, label pipeline.Label) pipeline.Label {
	if r.IsMessage(caller) {
		label.Door = audit.MCP
	}
	if r.server != nil {
		label.Method, label.Path = r.sent.Method, r.server.Route
	}
	return label
}

// Unwrap puts the ability's own call in the message's place.
func (r *Request) Unwrap(ctx context.Context, caller *pipeline.Caller, sent *wprest.Call) (*wprest.Call, pipeline.Channel, error) {
	if r.server = config.MCPServerAt(caller.Site(), sent.Route); r.server == nil {
		return sent, nil, nil
	}
	if err := enforce.CheckOrigin(r.header.Get("Origin"), r.base, caller.Config().PublicURL != ""); err != nil {
		return nil, nil, &protocolError{err, codePermissionDenied, http.StatusForbidden}
	}
	message, err := Read(sent)
	if err == nil && r.sessionKey != nil {
		err = r.sessions(caller).Check(message, r.header.Get(SessionHeader))
	}
	if err != nil {
		return nil, nil, err
	}
	call, channel, err := r.translate(ctx, caller, message, caller.Account().Map)
	// The site may have gained the ability since it was described.
	if denial, _ := enforce.DenialOf(err); denial.Reason == enforce.Unmapped {
		call, channel, err = r.translate(ctx, caller, message, caller.Account().FreshMap)
	}
	return call, channel, err
}

// translate asks about an ability that the description lacks, since its annotations choose the call's method.
func (r *Request) translate(ctx context.Context, caller *pipeline.Caller, message *Message, describe func(context.Context) (*ceilingmap.Map, error)) (*wprest.Call, *Channel, error) {
	rules, err := describe(ctx)
	if err != nil {
		return nil, nil, err
	}
	names := Names{Site: caller.Site(), Server: r.server, Rules: rules}
	call, c, err := names.Translate(message)
	if err != nil || c.Ability == "" || names.rulesFor(c.Ability).Ability(c.Ability) != nil {
		return call, c, err
	}
	status, described, err := caller.Account().Look(ctx, &wprest.Call{Method: http.MethodGet, Route: ceilingmap.AbilitiesRoute + "/" + c.Ability})
	if err != nil || status != http.StatusOK {
		return call, c, err
	}
	names.Rules = rules.With(rules.ReadAbility(described))
	return names.Translate(message)
}

func (r *Request) sessions(caller *pipeline.Caller) Sessions {
	return Sessions{Key: r.sessionKey, Agent: caller.Agent().Name}
}

// Render turns the result of a message into what an MCP client expects. A bad token stays a 401.
func (r *Request) Render(result *pipeline.Result) *site.Reply {
	reply, refusal := result.Reply, result.Refusal
	if refusal != nil && refusal.Status == http.StatusUnauthorized {
		return reply
	}
	message := r.message(result.Caller)
	var answer *site.Reply
	switch {
	case refusal != nil:
		return message.Refuse(reply, mcp.RefusalText(refusal), refusal)
	case rawjson.At(reply.Body, "code") != nil: // WordPress answered in the adapter's place.
		answer = message.Refuse(reply, mcp.SiteFailure(reply.Status, reply.Body, site.NotSent).Text, nil)
	default:
		answer = message.Answer(reply)
		if message.Method == Initialize {
			answer.Header.Set(SessionHeader, r.sessions(result.Caller).New())
		}
	}
	if result.Replayed {
		answer.Body = mcp.MarkReplayed(answer.Body)
	}
	return answer
}

// message returns as much of the message as its answer needs, or nil if the request cannot be read.
func (r *Request) message(caller *pipeline.Caller) *Message {
	// The message of a suspended or hasty agent has not been read yet.
	if r.sent == nil && r.unreadable == nil {
		if r.sent, r.unreadable = r.read(caller); r.unreadable == nil {
			defer r.sent.Close()
		}
	}
	if r.unreadable != nil {
		return nil
	}
	message, _ := Read(r.sent) // A faulty one has been refused.
	return message
}
