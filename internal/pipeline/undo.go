package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/internal/wp/snapshot"
)

// This file implements [undo.Runner].

// Operate makes an undo's call.
func (p *Pipeline) Operate(ctx context.Context, order undo.Order) (*site.Reply, error) {
	ctx, end := p.countForPerson(ctx)
	defer end()
	request, err := p.requestOfUndo(order)
	if err != nil {
		return nil, err
	}
	request.personID = control.UserOf(ctx)
	var result *Result
	if order.Trial {
		result = p.rehearse(ctx, request, func(ctx context.Context, f *findings) (err error) {
			if f.resolution, err = resolveUnlocked(ctx, f.view, f.submission); err == nil {
				f.judgement, err = decide(ctx, f.resolution)
			}
			return err
		})
	} else {
		result, _ = p.run(ctx, request)
	}
	switch refusal := result.Refusal; {
	case refusal == nil, refusal.SiteError != nil:
		return result.Reply, nil
	case refusal.Reason == enforce.ObjectChanged:
		return nil, refusal.cause // It is the error of the order's own guard.
	case refusal.Status < http.StatusInternalServerError:
		return nil, &undo.Refusal{Message: refusal.Message, Lacking: refusal.lacking}
	default:
		return nil, errors.New(refusal.Text())
	}
}

// Losses names the markup that WordPress would remove if the order's call saved an object in that state.
func (p *Pipeline) Losses(ctx context.Context, order undo.Order, stored *snapshot.Snapshot) (losses []ceilingmap.Loss, err error) {
	request, err := p.requestOfUndo(order)
	if err != nil {
		return nil, err
	}
	result := p.rehearse(ctx, request, func(ctx context.Context, f *findings) (err error) {
		call := f.submission.call
		losses, err = f.view.losses(ctx, call, f.view.session.Save(call), stored)
		return err
	})
	if result.Refusal != nil {
		return nil, result.Refusal
	}
	return losses, nil
}

// requestOfUndo sends the call with the credential that the change was made with.
// A person has no ceiling, so nothing of the agent's binds it.
func (p *Pipeline) requestOfUndo(order undo.Order) (*Request, error) {
	caller, err := p.unboundedCaller(order.Change.Agent, order.Change.Site, order.Change.User)
	if err != nil {
		return nil, err
	}
	return &Request{
		ID: rand.Text(), Label: Label{Door: audit.Operator, Method: order.Call.Method, Path: order.Call.Route}, Read: readAgain(order.Call),
		person: order.Operator, guard: order.Guard, caller: caller,
	}, nil
}
