package proxy

import (
	"context"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/door/mcp/tools"
)

// Call implements mcp.Caller. The calls that a tool makes are its record; a tool that makes none gets one of its own.
func (q *mcpRequest) Call(name string, arguments jsontext.Value) (jsontext.Value, error) {
	x := q.begin("tools/call")
	defer x.end()
	x.toolName = name
	box := &toolbox{mcpRequest: q, message: x}
	output, err := box.use(arguments)
	if input, ok := errors.AsType[*tools.InputError](err); ok {
		err = refuse(enforce.InvalidInput, "%s", input.Problem)
	}
	if wordpress, ok := errors.AsType[*tools.SiteError](err); ok {
		q.replayed.Store(wordpress.Reply.Replayed)
		return nil, siteFailureAfter(wordpress.Reply.Status, wordpress.Reply.Body, box.mayHaveWritten, box.wroteNothing)
	}
	if failure, recorded := errors.AsType[*mcp.Failure](err); recorded {
		return nil, failure
	}
	if err != nil || box.calls == 0 {
		if box.calls > 0 {
			x.id = q.begin(x.method).id // the first call has had this one
		}
		err = q.conclude(x, failWith(err))
	}
	q.replayed.Store(err == nil && box.lastReplayed)
	return output, err
}

func (b *toolbox) use(arguments jsontext.Value) (jsontext.Value, error) {
	if refused := b.judgeTool(b.ctx, b.message); refused != nil {
		return nil, refused
	}
	tool := b.message.tool
	if arguments.Kind() != '{' {
		return nil, refuse(enforce.InvalidInput, "A tool's arguments must be a JSON object.")
	}
	if tool.Ability != nil {
		return b.runAbility(tool.Ability, arguments)
	}
	output, err := tool.BuiltIn.Run(b.ctx, b, arguments)
	if err != nil {
		return nil, err
	}
	return encode(output), nil
}

func (b *toolbox) runAbility(ability *mcp.Ability, arguments jsontext.Value) (jsontext.Value, error) {
	call, err := ability.Call(arguments)
	if err != nil {
		return nil, refuse(enforce.InvalidInput, "The tool was not run, because %v.", err)
	}
	reply, err := b.Do(b.ctx, call)
	if err != nil {
		return nil, err
	} else if reply.Status >= http.StatusMultipleChoices {
		return nil, &tools.SiteError{Reply: reply}
	}
	return ability.Output(reply.Body), nil
}

// resolveTool is step 3 for a tools/call. It has the site described afresh before it calls a name unknown.
func (g *Gateway) resolveTool(ctx context.Context, x *exchange) error {
	for retried := false; ; retried = true {
		if err := x.identify(ctx); err != nil {
			return err
		}
		catalog := g.mcp.catalog(x.agent, x.session.Map)
		switch x.tool = catalog.Find(x.toolName); {
		case x.tool != nil:
			x.via = x.tool.Least.Via
			return nil
		case catalog.Collisions[x.toolName] != nil:
			return refuse(enforce.ToolNotPermitted, "Several tools would have the name %q, so none of them is offered.", x.toolName)
		case retried:
			return refuse(enforce.NotFound, "No tool is named %.80q. Use a name from tools/list.", x.toolName)
		}
		if _, err := x.agent.account.FreshMap(ctx); err != nil {
			return err
		}
	}
}
