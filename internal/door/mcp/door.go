package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door"
	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/pipeline"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// The SDK decodes a message several times, and a result is sent twice.
var kind = door.Kind{Label: audit.MCP, Copies: 2}

// Door is the [http.Handler] of /mcp.
type Door struct {
	pipeline *pipeline.Pipeline
	// server is made at the first request, since many gateways never get one.
	server   func() *Server
	catalogs sync.Map // by site and login, the *Catalog of the latest description
}

// NewDoor returns a door that gives clients that version of the gateway.
func NewDoor(p *pipeline.Pipeline, version string) *Door {
	return &Door{pipeline: p, server: sync.OnceValue(func() *Server { return NewServer(cmp.Or(version, "dev")) })}
}

// request is one HTTP request. Each message in it is a task of the pipeline's. It implements [Caller].
type request struct {
	*Door
	arrival *door.Arrival
	ctx     context.Context
	// ids counts the ids that have been given out.
	ids atomic.Int32
	// idempotencyKey is that of the message being answered.
	idempotencyKey string
	// replayed is set when that message's tool has given an earlier call's answer.
	replayed atomic.Bool
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a := door.Arrive(d.pipeline, kind, w, r)
	defer a.End()
	if origin := r.Header.Get("Origin"); slices.Contains(a.Config.MCPOrigins, origin) {
		if preflight := a.AllowOrigin(origin, "GET, POST, DELETE"); preflight != nil {
			a.Send(preflight)
			return
		}
	}
	q := &request{Door: d, arrival: a, ctx: a.HTTP.Context()}
	reply := q.reply()
	a.KeepOnly(cap(reply.Body))
	a.Send(reply)
}

func (q *request) reply() *site.Reply {
	whole := q.arrival.Request
	// A known agent's message is read even if it will be refused, so that it gets a tool error.
	caller, err := q.pipeline.Recognize(q.ctx, &whole)
	if err != nil {
		return refusalReply(q.pipeline.Refuse(q.ctx, whole, err), whole, nil)
	}
	message, err := q.read(caller)
	if message == nil {
		// Clients try other methods than POST, and that is no error of theirs.
		result := q.record(whole, &site.Reply{Status: http.StatusMethodNotAllowed, Header: http.Header{"Allow": {http.MethodPost}}}, err)
		if result.Refusal != nil {
			return refusalReply(result, whole, nil)
		}
		return result.Reply
	}
	if batch := message.Batch(q.arrival.HTTP.Header); batch != nil {
		return q.answerBatch(batch)
	}
	return q.answer(message, whole.IdempotencyKey)
}

// read returns no message and no error for a method other than POST.
func (q *request) read(caller *pipeline.Caller) (Message, error) {
	r := q.arrival.HTTP
	if err := enforce.CheckOrigin(r.Header.Get("Origin"), q.arrival.Request.Base, caller.Config().PublicURL != "", caller.Config().MCPOrigins...); err != nil {
		return nil, err
	}
	if err := q.arrival.Err(); err != nil || r.Method != http.MethodPost {
		return nil, err
	}
	limits := caller.Limits()
	body, err := wprest.ReadJSON(r, wprest.Limits{Body: limits.Body, Depth: limits.Depth, Values: limits.Values})
	if Message(body).TooMany() {
		return nil, wprest.Refuse(wprest.ErrTooLarge, "The batch has more than %d messages.", MaxBatch)
	}
	return Message(body), err
}

func (q *request) answer(message Message, idempotencyKey string) *site.Reply {
	q.idempotencyKey = idempotencyKey
	before := q.ids.Load()
	answer := q.server().Serve(q.arrival.HTTP, message, q)
	reply := &site.Reply{Status: answer.Status, Body: answer.Body, JSON: len(answer.Body) > 0}
	if q.arrival.Config.Connects() && message.Method() == "tools/list" {
		reply.Body = withSecuritySchemes(reply.Body)
	}
	if q.replayed.Swap(false) {
		reply.Header, reply.Body = http.Header{"Idempotent-Replayed": {"true"}}, MarkReplayed(reply.Body)
	}
	if q.ids.Load() > before {
		return reply
	}

	// The message reached no method of Caller, as a notification does not, and has yet to be let in and recorded.
	var rejection error
	if why := answer.Rejection(); why != "" {
		rejection = wprest.Refuse(wprest.ErrInvalid, "The message is not one that this server takes: %.200s.", why)
	}
	task := q.task(cmp.Or(message.Method(), http.MethodPost))
	if result := q.record(task, reply, rejection); result.Refusal != nil && !errors.Is(result.Refusal, rejection) {
		return refusalReply(result, task, message)
	}
	return reply
}

// answerBatch takes each message in turn, as if it had come alone. The SDK would run them
// all at once, and drop some unanswered and unrecorded.
func (q *request) answerBatch(batch []Message) *site.Reply {
	var answers []jsontext.Value
	claim := inflight.From(q.ctx)
	held, answered := claim.Held(), int64(0)
	for i, message := range batch {
		if i > 0 && q.ctx.Err() != nil {
			break
		}
		key := q.arrival.Request.IdempotencyKey
		if key != "" {
			key = fmt.Sprintf("%s\n%d", key, i) // No header can spell this.
		}
		var reply *site.Reply
		if limit := q.arrival.Config.Limits.Reply / 4; answered > limit {
			task := q.task(cmp.Or(message.Method(), http.MethodPost))
			tooLarge := wprest.Refuse(wprest.ErrTooLarge, "The batch's answers so far are larger than %d bytes (a quarter of limits.reply). Send this message again alone.", limit)
			reply = refusalReply(q.record(task, nil, tooLarge), task, message)
		} else {
			reply = q.answer(message, key)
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

// task is the pipeline's request for one message.
func (q *request) task(method string) pipeline.Request {
	task := q.arrival.Request
	task.ID, task.IdempotencyKey = q.nextID(), q.idempotencyKey
	task.Label.Method, task.Label.Path = method, Path
	return task
}

// nextID gives out the HTTP request's id first, and then that id with a number.
func (q *request) nextID() string {
	if n := q.ids.Add(1); n > 1 {
		return fmt.Sprintf("%s-%d", q.arrival.Request.ID, n)
	}
	return q.arrival.Request.ID
}

// record lets in and records a message whose reply or error is known already.
func (q *request) record(task pipeline.Request, reply *site.Reply, err error) *pipeline.Result {
	return q.pipeline.Handle(q.ctx, task, func(context.Context, *pipeline.Task) (*site.Reply, error) { return reply, err })
}
