package mcp

import (
	"bytes"
	"context"
	"mime"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/door/mcp/tools"
	"wp-agent-gateway/internal/pipeline"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/passage"
	"wp-agent-gateway/wprest"
)

// toolbox implements [tools.Gateway] for one tools/call.
type toolbox struct {
	*pipeline.Task
	ctx  context.Context
	site *ceilingmap.Map
	// lastReplayed is set when the latest call got an earlier one's answer.
	lastReplayed bool
}

func (b *toolbox) Site() *ceilingmap.Map { return b.site }

func (b *toolbox) Offers(ability *ceilingmap.Tool) bool { return b.Task.Offers(ability.Requirement()) }

func (b *toolbox) Do(ctx context.Context, call *wprest.Call) (*tools.Reply, error) {
	return b.replyOf(b.Run(ctx, call))
}

func (b *toolbox) Amend(ctx context.Context, write *wprest.Call, edits []passage.Edit) (*tools.Reply, error) {
	result, err := b.Task.Amend(ctx, write, edits)
	if err != nil {
		return nil, err
	}
	return b.replyOf(result)
}

func (b *toolbox) Prepare(ctx context.Context, calls []*wprest.Call, write *wprest.Call, edits []passage.Edit) (replies []*tools.Reply, err error) {
	sent, stopped, err := b.Task.Prepare(ctx, calls, write, edits)
	for _, result := range sent {
		reply, _ := b.replyOf(result) // Only a refusal is an error.
		replies = append(replies, reply)
	}
	if stopped == nil {
		return replies, err
	}
	reply, err := b.replyOf(stopped)
	if err == nil {
		err = &tools.SiteError{Reply: reply}
	}
	return replies, err
}

func (b *toolbox) Rehearse(ctx context.Context, write *wprest.Call) (held bool, refusal string) {
	held, refused := b.Task.Rehearse(ctx, write)
	if refused != nil {
		return false, refused.Message
	}
	return held, ""
}

// replyOf hands the tool what its call has come to.
func (b *toolbox) replyOf(result *pipeline.Result) (*tools.Reply, error) {
	if result.Refusal != nil {
		return nil, failureOf(result)
	}
	b.lastReplayed = result.Replayed
	sent := result.Reply
	reply := &tools.Reply{Status: sent.Status, Header: sent.Header, Body: sent.Body, Replayed: result.Replayed, Effect: result.Effect}
	if len(sent.Body) == 0 {
		reply.Body = jsontext.Value("null") // WP_REST_Server::serve_request sends that as nothing.
	} else if !sent.JSON {
		reply.Body = rawjson.Quote(string(sent.Body))
	}
	return reply, nil
}

// Upload has the file read like any other, so that its name and size meet the same checks.
func (b *toolbox) Upload(route, fileName string, content []byte, params wprest.Params) (*wprest.Call, error) {
	r, err := http.NewRequestWithContext(b.ctx, http.MethodPost, "/wp-json"+route, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": fileName}))
	call, err := b.ReadCall(r)
	if err != nil {
		return nil, err
	}
	if len(call.Files) == 0 {
		return nil, wprest.Refuse(wprest.ErrInvalid, "The upload is empty.")
	}
	call.Files[0].Field = "file" // The parameters then go in a form, which unlike a query can be long.
	return call.With(params), nil
}

func (b *toolbox) runAbility(ctx context.Context, ability *Ability, arguments jsontext.Value) (jsontext.Value, error) {
	call, err := ability.Call(arguments)
	if err != nil {
		return nil, wprest.Refuse(wprest.ErrInvalid, "The tool was not run, because %v.", err)
	}
	reply, err := b.Do(ctx, call)
	if err != nil {
		return nil, err
	} else if reply.Status >= http.StatusMultipleChoices {
		return nil, &tools.SiteError{Reply: reply}
	}
	return ability.Output(reply.Body), nil
}
