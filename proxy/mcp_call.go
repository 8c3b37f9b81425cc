package proxy

import (
	"context"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/mcp"
	"wp-agent-gateway/internal/tools"
)

// Call implements mcp.Caller. The calls that a tool makes are its record; a tool that makes none gets one of its own.
func (q *mcpRequest) Call(name string, arguments jsontext.Value) (jsontext.Value, error) {
	x := q.begin("tools/call")
	defer x.end()
	box := &toolbox{mcpRequest: q, message: x}
	output, err := box.use(name, arguments)
	if input, ok := errors.AsType[*tools.InputError](err); ok {
		err = refuse(enforce.InvalidInput, "%s", input.Problem)
	}
	if wordpress, ok := errors.AsType[*tools.SiteError](err); ok {
		return nil, siteFailureAfter(wordpress.Reply.Status, wordpress.Reply.Body, box.mayHaveWritten)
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
	return output, err
}

func (b *toolbox) use(name string, arguments jsontext.Value) (jsontext.Value, error) {
	x := b.message
	if err := b.authenticate(b.ctx, x); err != nil {
		return nil, err
	}
	tool, err := b.findTool(b.ctx, x, name)
	if err != nil {
		return nil, err
	}
	// An ability is judged by its call. A built-in tool may make none, or only calls that anyone may.
	if x.via = tool.Least.Via; x.via != nil {
		if d := x.subject.DecideOffer(tool.Least); d.Verdict != enforce.Allow {
			refused := refuse(d.Reason, "%s", d.Message)
			refused.lacking = d.Lacking
			return nil, refused
		}
	}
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

// findTool has the site described afresh before it calls a name unknown.
func (g *Gateway) findTool(ctx context.Context, x *exchange, name string) (*mcp.Tool, error) {
	for retried := false; ; retried = true {
		if err := x.identify(ctx); err != nil {
			return nil, err
		}
		catalog := g.mcp.catalog(x.agent, x.session.Map)
		switch tool := catalog.Find(name); {
		case tool != nil:
			return tool, nil
		case catalog.Collisions[name] != nil:
			return nil, refuse(enforce.ToolNotPermitted, "Several tools would have the name %q, so none of them is offered.", name)
		case retried:
			return nil, refuse(enforce.NotFound, "No tool is named %.80q. Use a name from tools/list.", name)
		}
		if _, err := x.agent.account.FreshMap(ctx); err != nil {
			return nil, err
		}
	}
}
