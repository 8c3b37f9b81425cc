package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// mcpDoor holds what /mcp can prepare ahead of a request. The zero value is ready.
type mcpDoor struct {
	start    sync.Once
	server   *mcp.Server
	catalogs sync.Map // by site and login, the *mcp.Catalog of the latest description
}

func (d *mcpDoor) catalog(a *agent, rules *ceilingmap.Map) *mcp.Catalog {
	key := [2]string{a.Site, a.User}
	if kept, ok := d.catalogs.Load(key); ok && kept.(*mcp.Catalog).Site == rules {
		return kept.(*mcp.Catalog)
	}
	catalog := mcp.NewCatalog(rules)
	d.catalogs.Store(key, catalog)
	return catalog
}

// mcpRequest is one HTTP request to /mcp. Each message in it, and each call that a tool makes, is an exchange.
type mcpRequest struct {
	*Gateway
	ctx      context.Context
	envelope *exchange
	// exchanges counts those that have been begun.
	exchanges atomic.Int32
	// idempotencyKey is that of the message being answered.
	idempotencyKey string
	// replayed is set when that message's tool has given an earlier call's answer.
	replayed atomic.Bool
}

// serveMCP is the MCP door.
func (g *Gateway) serveMCP(w http.ResponseWriter, r *http.Request, l *load) {
	g.mcp.start.Do(func() { g.mcp.server = mcp.NewServer(cmp.Or(g.options.Version, "dev")) })
	l.claim.Copies = mcpCopies
	x := g.arrive(r, l)
	x.door = audit.MCP
	q := &mcpRequest{Gateway: g, ctx: r.Context(), envelope: x}
	message, err := q.read(r)
	var reply *site.Reply
	if message == nil {
		reply = q.concludeUnseen(x, nil, &site.Reply{Status: http.StatusMethodNotAllowed, Header: http.Header{"Allow": {http.MethodPost}}}, err)
	} else if batch := message.Batch(r.Header); batch != nil {
		reply = q.answerBatch(r, batch)
	} else {
		reply = q.answer(r, message, x.idempotencyKey)
	}
	l.keepOnly(cap(reply.Body))
	_ = x.send(w, l, reply, false) // a caller that has gone needs no answer
}

func (q *mcpRequest) answer(r *http.Request, message mcp.Message, idempotencyKey string) *site.Reply {
	q.idempotencyKey = idempotencyKey
	begun := q.exchanges.Load()
	answer := q.mcp.server.Serve(r, message, q)
	reply := &site.Reply{Status: answer.Status, Body: answer.Body, JSON: len(answer.Body) > 0}
	if q.replayed.Swap(false) {
		reply.Header, reply.Body = http.Header{"Idempotent-Replayed": {"true"}}, mcp.MarkReplayed(reply.Body)
	}
	if q.exchanges.Load() > begun {
		return reply
	}
	var err error
	if why := answer.Rejection(); why != "" {
		err = refuse(enforce.InvalidInput, "The message is not one that this server takes: %.200s.", why)
	}
	return q.concludeUnseen(q.begin(cmp.Or(message.Method(), r.Method)), message, reply, err)
}

// answerBatch takes each message in turn, as if it had come alone. The SDK would run them
// all at once, and drop some unanswered and unrecorded.
func (q *mcpRequest) answerBatch(r *http.Request, batch []mcp.Message) *site.Reply {
	var answers []jsontext.Value
	claim := inflight.From(q.ctx)
	held, answered := claim.Held(), int64(0)
	for i, message := range batch {
		if i > 0 && q.ctx.Err() != nil {
			break
		}
		key := q.envelope.idempotencyKey
		if key != "" {
			key = fmt.Sprintf("%s\n%d", key, i) // no header can spell this
		}
		var reply *site.Reply
		if limit := q.envelope.setup.config.Limits.Reply / 4; answered > limit {
			tooLarge := refuse(enforce.TooLarge, "The batch's answers so far are larger than %d bytes (a quarter of limits.reply). Send this message again alone.", limit)
			reply = q.refuseUnseen(message, tooLarge)
		} else {
			reply = q.answer(r, message, key)
		}
		if reply.JSON && !message.IsNotification() {
			answers = append(answers, reply.Body)
			answered += int64(len(reply.Body))
		}
		claim.Keep(held + 2*answered) // The answers are copied once more, to join them.
	}
	if answers == nil {
		return &site.Reply{Status: http.StatusAccepted}
	}
	return &site.Reply{Status: http.StatusOK, Body: rawjson.Array(answers), JSON: true}
}

// refuseUnseen records and refuses a message without showing it to the SDK.
func (q *mcpRequest) refuseUnseen(message mcp.Message, cause error) *site.Reply {
	x := q.begin(cmp.Or(message.Method(), http.MethodPost))
	refused := q.take(q.ctx, x, (*Gateway).authenticate, failWith(cause))
	return &site.Reply{Status: refused.status, Body: refused.failure(x).Body(message), JSON: true}
}

// concludeUnseen admits and records what reached no method of mcp.Caller, such as a notification.
// The reply stands unless it is refused for another cause than the one that the SDK has given.
func (q *mcpRequest) concludeUnseen(x *exchange, message mcp.Message, reply *site.Reply, err error) *site.Reply {
	x.reply = reply
	refused := q.take(q.ctx, x, (*Gateway).authenticate, failWith(err))
	if refused != nil && (message == nil || !errors.Is(refused, err)) {
		reply = refused.reply(x)
		reply.Body = refused.failure(x).Body(message)
	}
	return reply
}

func failWith(err error) step {
	return func(*Gateway, context.Context, *exchange) error { return err }
}

// read returns no message and no error for a method other than POST, which clients try.
// A known agent's message is read even if it will be refused, so that it gets a tool error.
func (q *mcpRequest) read(r *http.Request) (mcp.Message, error) {
	x := q.envelope
	if err := q.admit(q.ctx, x); x.agent == nil {
		return nil, err
	}
	if origin := r.Header.Get("Origin"); origin != "" && !x.isOwnOrigin(origin) {
		return nil, refuse(enforce.NeverAllowed, "A page from %.120q may not call the gateway: Origin must be absent, or that of public_url.", origin)
	}
	if x.unacceptable != nil || r.Method != http.MethodPost {
		return nil, x.unacceptable
	}
	limits := x.setup.limits
	body, err := wprest.ReadJSON(r, wprest.Limits{Body: limits.Body, Depth: limits.Depth, Values: limits.Values})
	if mcp.Message(body).TooMany() {
		return nil, refuse(enforce.TooLarge, "The batch has more than %d messages.", mcp.MaxBatch)
	}
	return mcp.Message(body), err
}

// isOwnOrigin trusts the Host header only on loopback, since a page can bind its own name to any address.
func (x *exchange) isOwnOrigin(origin string) bool {
	own, err := url.Parse(x.base)
	if err != nil || !strings.EqualFold(origin, own.Scheme+"://"+own.Host) {
		return false
	}
	return x.setup.config.PublicURL != "" || own.Hostname() == "localhost" || net.ParseIP(own.Hostname()).IsLoopback()
}

// begin starts an exchange. The first has the request's id, and the others that id and a number.
func (q *mcpRequest) begin(method string) *exchange {
	x := q.envelope.sibling()
	if n := q.exchanges.Add(1); n > 1 {
		x.id = fmt.Sprintf("%s-%d", x.id, n)
	}
	x.method = method
	return x
}

// sibling is a new exchange of the same request.
func (x *exchange) sibling() *exchange {
	s := newExchange(x.setup, x.door)
	s.id, s.method, s.path, s.base, s.remoteAddr = x.id, x.method, mcp.Path, x.base, x.remoteAddr
	s.bearer, s.credential = x.bearer, x.credential
	return s
}

// conclude takes a message that makes no call through the steps, and records it like a read.
func (q *mcpRequest) conclude(x *exchange, steps ...step) error {
	x.reply = &site.Reply{Status: http.StatusOK}
	if refused := q.take(q.ctx, x, steps...); refused != nil {
		return refused.failure(x)
	}
	return nil
}

// Note implements mcp.Caller.
func (q *mcpRequest) Note(method string) error {
	return q.conclude(q.begin(method), (*Gateway).authenticate)
}

// Crashed implements mcp.Caller.
func (q *mcpRequest) Crashed(method string, cause error) error {
	x := q.begin(method)
	q.options.Logger.Error("a call failed", "request_id", x.id, "cause", cause)
	refused := refuse(enforce.Unavailable, "The gateway could not handle the call. Its log has the cause.")
	refused.unknown = method == "tools/call"
	return q.conclude(x, (*Gateway).admit, failWith(refused))
}

// List implements mcp.Caller.
func (q *mcpRequest) List() (offered []*mcp.Tool, err error) {
	err = q.conclude(q.begin("tools/list"), (*Gateway).authenticate, func(g *Gateway, ctx context.Context, x *exchange) error {
		if err := x.identify(ctx); err != nil {
			return err
		}
		for _, tool := range g.mcp.catalog(x.agent, x.session.Map).Tools {
			if x.subject.DecideOffer(tool.Least).Verdict == enforce.Allow {
				offered = append(offered, tool)
			}
		}
		return nil
	})
	return offered, err
}
