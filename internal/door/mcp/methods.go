package mcp

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/mcp/tools"
	"wp-agent-gateway/internal/pipeline"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// This file implements [Caller].

// handle runs the work of a message, which is recorded like a read unless it makes calls.
func (q *request) handle(method string, work func(context.Context, *pipeline.Task) error) *Failure {
	task := q.task(method)
	result := q.pipeline.Handle(q.ctx, task, func(ctx context.Context, t *pipeline.Task) (*site.Reply, error) {
		return &site.Reply{Status: http.StatusOK}, work(ctx, t)
	})
	if result.Refusal == nil {
		return nil
	}
	failure := failureOf(result)
	if errors.Is(result.Refusal, errUnknownTool) {
		failure.Code = CodeUnknownTool
	}
	return failure
}

func (q *request) Note(method string) error {
	return q.handle(method, func(context.Context, *pipeline.Task) error { return nil }).orNil()
}

func (q *request) Crashed(method string, cause error) error {
	effect := site.NotSent
	if method == "tools/call" {
		effect = site.MayHaveRun
	}
	return failureOf(q.pipeline.Crashed(q.ctx, q.task(method), cause, effect))
}

func (q *request) List() (offered []*Tool, err error) {
	err = q.handle("tools/list", func(ctx context.Context, t *pipeline.Task) error {
		catalog, err := q.catalog(ctx, t)
		if err != nil {
			return err
		}
		for _, tool := range catalog.Tools {
			if t.Offers(tool.Least) {
				offered = append(offered, tool)
			}
		}
		return nil
	}).orNil()
	return offered, err
}

func (q *request) Call(name string, arguments jsontext.Value) (output jsontext.Value, err error) {
	// recorded is the failure of one of the tool's calls, which needs no record of the message besides.
	var recorded *Failure
	var replayed bool
	var noted *tools.NotedError
	failure := q.handle("tools/call", func(ctx context.Context, t *pipeline.Task) (err error) {
		box := &toolbox{Task: t, ctx: ctx}
		output, err = q.use(ctx, box, name, arguments)
		noted, _ = errors.AsType[*tools.NotedError](err)
		if input, ok := errors.AsType[*tools.InputError](err); ok {
			return wprest.Refuse(wprest.ErrInvalid, "%s", input.Problem)
		}
		if wordpress, ok := errors.AsType[*tools.SiteError](err); ok {
			recorded, replayed = SiteFailure(wordpress.Reply.Status, wordpress.Reply.Body, wordpress.Reply.Effect), wordpress.Reply.Replayed
			return nil
		}
		if errors.As(err, &recorded) {
			return nil
		}
		replayed = box.lastReplayed
		return err
	})
	q.replayed.Store(replayed && failure == nil)
	if failure = cmp.Or(failure, recorded); failure != nil && noted != nil {
		failure.Text += " " + noted.Note
	}
	return output, failure.orNil()
}

func (q *request) use(ctx context.Context, box *toolbox, name string, arguments jsontext.Value) (jsontext.Value, error) {
	catalog, tool, err := q.find(ctx, box.Task, name)
	if err != nil {
		return nil, err
	}
	box.site = catalog.Site
	if err := box.Use(ctx, tool.maker, q.nextID); err != nil {
		return nil, err
	}
	if arguments.Kind() != '{' {
		return nil, wprest.Refuse(wprest.ErrInvalid, "A tool's arguments must be a JSON object.")
	}
	if tool.Ability != nil {
		return box.runAbility(ctx, tool.Ability, arguments)
	}
	output, err := tool.BuiltIn.Run(ctx, box, arguments)
	if err != nil {
		return nil, err
	}
	return rawjson.Encode(output), nil
}

// errUnknownTool marks the one refusal of a tools/call that is an error of the protocol, and not of a tool.
var errUnknownTool = errors.New("no tool has the name")

// find has the site described afresh before it calls a name unknown.
func (q *request) find(ctx context.Context, t *pipeline.Task, name string) (*Catalog, *Tool, error) {
	for retried := false; ; retried = true {
		catalog, err := q.catalog(ctx, t)
		switch {
		case err != nil:
			return nil, nil, err
		case catalog.Find(name) != nil:
			return catalog, catalog.Find(name), nil
		case catalog.Collisions[name] != nil:
			return nil, nil, enforce.SharedName(name)
		case retried:
			return nil, nil, errors.Join(enforce.NoSuchName("No tool is named %.80q. Use a name from tools/list.", name), errUnknownTool)
		}
		if _, err := t.Account().FreshMap(ctx); err != nil {
			return nil, nil, err
		}
	}
}

// catalog returns the tools of the task's site, which are worked out once for each description of it.
func (d *Door) catalog(ctx context.Context, t *pipeline.Task) (*Catalog, error) {
	rules, err := t.Identify(ctx)
	if err != nil {
		return nil, err
	}
	key := [2]string{t.Agent().Site, t.Agent().User}
	if kept, ok := d.catalogs.Load(key); ok && kept.(*Catalog).Site == rules {
		return kept.(*Catalog), nil
	}
	catalog := NewCatalog(rules)
	d.catalogs.Store(key, catalog)
	return catalog, nil
}
