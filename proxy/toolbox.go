package proxy

import (
	"bytes"
	"context"
	"mime"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/tools"
	"wp-agent-gateway/internal/undo"
	"wp-agent-gateway/wprest"
)

// toolbox implements tools.Gateway for one tools/call.
type toolbox struct {
	*mcpRequest
	message *exchange
	calls   int
}

func (b *toolbox) Site() *ceilingmap.Map { return b.message.session.Map }

func (b *toolbox) Offers(ability *ceilingmap.Tool) bool { return b.message.subject.Offers(ability) }

func (b *toolbox) Do(ctx context.Context, call *wprest.Call) (*tools.Reply, error) {
	x := b.message.sibling()
	x.via, x.holding, x.counted = b.message.via, b.message.holding, true
	if b.calls++; b.calls > 1 {
		x.id = b.begin(x.method).id
	}
	defer x.end()
	x.read = func() (*wprest.Call, error) { return call.With(nil), nil }
	if !call.Reads() {
		x.idempotencyKey = b.envelope.idempotencyKey
	}
	refused := b.run(ctx, x)
	if refused != nil {
		b.remember(x, refused.reply(x), refused, ctx.Err() == nil)
		return nil, refused.failure(x)
	}
	b.remember(x, x.reply, nil, ctx.Err() == nil)
	reply := &tools.Reply{Status: x.reply.Status, Header: x.reply.Header, Body: x.reply.Body, Replayed: x.repeats != ""}
	if !x.reply.JSON {
		reply.Body = rawjson.Quote(string(x.reply.Body))
	}
	return reply, nil
}

func (b *toolbox) Permits(ctx context.Context, call *wprest.Call) (bool, error) {
	verdict, err := b.foresee(ctx, call)
	return verdict == enforce.Allow, err
}

func (b *toolbox) foresee(ctx context.Context, call *wprest.Call) (verdict enforce.Verdict, err error) {
	x := b.message
	err = x.session.Settle(ctx, func() {
		call := call.With(nil)
		verdict = x.subject.Decide(call, x.session.Foresee(call)).Verdict
	})
	return verdict, err
}

func (b *toolbox) Amend(ctx context.Context, route string, change func(jsontext.Value) (*wprest.Call, error)) (*tools.Reply, error) {
	x, write := b.message, &wprest.Call{Method: http.MethodPost, Route: route}
	if err := b.lockObjects(ctx, x, []*wprest.Call{write}); err != nil {
		return nil, err
	}
	defer x.unlock()
	x.holding = ceilingmap.Object(write)
	stored, err := b.readToAmend(ctx, route)
	if err != nil || stored.Status != http.StatusOK {
		return stored, err
	}
	if write, err = change(stored.Body); err != nil {
		return nil, err
	}
	return b.Do(ctx, write)
}

// readToAmend spares a person from approving the read as well as the edit, where the agent can read the post anyway.
func (b *toolbox) readToAmend(ctx context.Context, route string) (*tools.Reply, error) {
	view := &wprest.Call{Method: http.MethodGet, Route: route}
	edit := view.With(wprest.Params{"context": rawjson.Quote("edit")})
	verdict, err := b.foresee(ctx, edit)
	if err != nil {
		return nil, err
	}
	if verdict == enforce.Hold {
		if visible, err := b.Permits(ctx, view); err != nil {
			return nil, err
		} else if visible {
			status, body, err := b.message.Look(ctx, edit)
			if err != nil || !rawjson.True(rawjson.At(body, "content", "protected")) {
				return &tools.Reply{Status: status, Body: body}, err
			}
		}
	}
	return b.Do(ctx, edit)
}

// Upload has the file read like any other, so that its name and size meet the same checks.
func (b *toolbox) Upload(route, fileName string, content []byte, params wprest.Params) (*wprest.Call, error) {
	r, err := http.NewRequestWithContext(b.ctx, http.MethodPost, "/wp-json"+route, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": fileName}))
	call, err := wprest.Read(r, b.readLimits(b.message))
	if err != nil {
		return nil, err
	}
	b.message.atEnd(call.Close)
	if len(call.Files) == 0 {
		return nil, refuse(enforce.InvalidInput, "The upload is empty.")
	}
	call.Files[0].Field = "file" // beside a form's fields, which unlike a query can be long
	return call.With(params), nil
}

func (b *toolbox) Identity(ctx context.Context) (jsontext.Value, error) {
	if err := b.whoami(ctx, b.message); err != nil {
		return nil, err
	}
	return b.message.reply.Body, nil
}

func (b *toolbox) Approval(ctx context.Context, id string) (jsontext.Value, error) {
	x := b.message
	x.path = approvalsPath + id
	if err := b.showApproval(ctx, x); err != nil {
		return nil, err
	}
	return x.reply.Body, nil
}

func (b *toolbox) Changes(ctx context.Context, since time.Time, before string, limit int) (changes []tools.Change, err error) {
	for c, err := range b.desk.Journal.List(ctx, undo.Filter{Agent: b.message.agent.Name, Since: since, Before: before}) {
		if err != nil || len(changes) == limit {
			return changes, err
		}
		changes = append(changes, tools.Change{ID: c.ID, Time: c.Time, Method: c.Method, Route: c.Route, Outcome: string(c.Outcome), Undone: !c.UndoneAt.IsZero()})
	}
	return changes, nil
}
