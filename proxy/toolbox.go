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
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/door/mcp/tools"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// toolbox implements tools.Gateway for one tools/call.
type toolbox struct {
	*mcpRequest
	message *exchange
	calls   int
	// mayHaveWritten is set when the latest call got an error, and may have changed the site all the same.
	mayHaveWritten bool
	// wroteNothing is set when it got a 5xx that shows that it did not.
	wroteNothing bool
	// lastReplayed is set when the latest call got an earlier one's answer.
	lastReplayed bool
}

func (b *toolbox) Site() *ceilingmap.Map { return b.message.session.Map }

func (b *toolbox) Offers(ability *ceilingmap.Tool) bool { return b.message.subject.Offers(ability) }

func (b *toolbox) Do(ctx context.Context, call *wprest.Call) (*tools.Reply, error) {
	return b.send(ctx, b.exchangeFor(call))
}

func (b *toolbox) exchangeFor(call *wprest.Call) *exchange {
	m, x := b.message, b.message.sibling()
	x.tool, x.via, x.holding, x.withheld, x.counted = m.tool, m.via, m.holding, m.withheld, true
	x.lockChecks = append(x.lockChecks, m.lockChecks...)
	x.read = func() (*wprest.Call, error) { return call.With(nil), nil }
	// The key names an ability's one call, whatever its method, or a built-in tool's one write.
	if x.via == nil || !call.Reads() {
		x.idempotencyKey = b.idempotencyKey
	}
	return x
}

func (b *toolbox) send(ctx context.Context, x *exchange) (*tools.Reply, error) {
	defer x.end()
	b.number(x)
	return b.replyOf(ctx, x, b.run(ctx, x))
}

// number leaves the message's id to its first call, and gives each other one its own.
func (b *toolbox) number(x *exchange) {
	if b.calls++; b.calls > 1 {
		x.id = b.begin(x.method).id
	}
}

// replyOf hands the tool what its call has come to.
func (b *toolbox) replyOf(ctx context.Context, x *exchange, refused *refusal) (*tools.Reply, error) {
	if refused != nil {
		if x.withheld && refused.lacking == "unfiltered_html" {
			// The decision's own words may quote the markup.
			refused.message = `The post as it would be saved has markup that needs the "unfiltered_html" capability.`
		}
		b.remember(x, refused.reply(x), refused, ctx.Err() == nil)
		return nil, refused.failure(x)
	}
	b.remember(x, x.reply, nil, ctx.Err() == nil)
	reply := &tools.Reply{Status: x.reply.Status, Header: x.reply.Header, Body: x.reply.Body, Replayed: x.repeats != ""}
	b.lastReplayed = reply.Replayed
	b.wroteNothing = reply.Status >= http.StatusInternalServerError && failedBeforeSaving(b.Site(), x.call, reply.Body) &&
		rawjson.At(reply.Body, "data", "outcome") == nil
	b.mayHaveWritten = x.writes() && x.fateOf(x.items[0], nil) == mayHaveRun ||
		reply.Replayed && !x.call.Reads() && reply.Status >= http.StatusInternalServerError && !b.wroteNothing
	if len(reply.Body) == 0 {
		reply.Body = jsontext.Value("null") // which WP_REST_Server::serve_request sends as nothing
	} else if !x.reply.JSON {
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
	err = x.session.WithFacts(ctx, func() {
		call := call.With(nil)
		verdict = x.subject.Decide(call, &x.session.Foresee(call).Requirement).Verdict
	})
	return verdict, err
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
	for c, err := range b.controls.Journal.List(ctx, undo.Filter{Agent: b.message.agent.Name, Since: since, Before: before}) {
		if err != nil || len(changes) == limit {
			return changes, err
		}
		changes = append(changes, tools.Change{ID: c.ID, Time: c.Time, Method: c.Method, Route: c.Route, Outcome: string(c.Outcome), Undone: !c.UndoneAt.IsZero()})
	}
	return changes, nil
}
