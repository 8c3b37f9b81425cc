package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/budget"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/passage"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// StandIn is the id by which a write that is given to [Task.Prepare] names the term that one of the calls will create.
func StandIn(call int) int64 { return 999_999_999_999 - int64(call) }

// Prepare makes the calls that a post's write depends on, but only if all of them would run, and the write
// would then run or be held. The write, which has edits if it is an amendment, is only judged.
//
// It returns a result for each call that it has sent, and stopped if it got no further: the refusal
// of a call or of the write. If some of the calls need a person, it holds just those, and stopped is the first hold.
func (t *Task) Prepare(ctx context.Context, calls []*wprest.Call, write *wprest.Call, edits []passage.Edit) (sent []*Result, stopped *Result, err error) {
	final := t.requestFor(write)
	if edits != nil {
		if final, stopped, err = t.requestToAmend(ctx, write, edits); final == nil {
			return nil, stopped, err
		}
		final.guard = nil // The write will be made afresh.
	}
	// The key names the write.
	requestFor := func(call *wprest.Call) *Request {
		request := t.requestFor(call)
		request.IdempotencyKey = ""
		return request
	}
	standIns := make([]int64, len(calls))
	for i := range calls {
		standIns[i] = StandIn(i)
	}
	var held []*wprest.Call
	var spending []budget.Write
	for i, call := range append([]*wprest.Call{write}, calls...) {
		request := final
		if i > 0 {
			request = requestFor(call)
		}
		if stopped = t.runIfStopped(ctx, request, func(ctx context.Context, f *findings) error {
			if err := t.pipeline.stepsToJudge(ctx, f, standIns); err != nil {
				return err
			}
			if decision := f.decision(0); decision.Verdict == enforce.Allow {
				spending = append(spending, budget.Write{Capabilities: decision.Capabilities, Opaque: f.items()[0].requirement.Opaque})
			} else if i > 0 {
				held = append(held, call)
			} else if err := t.pipeline.Controls.Approvals.CheckRoom(ctx, t.Config(), t.agent.Name); err != nil {
				return refusalToHold(err)
			}
			if i < len(calls) || held != nil {
				return nil
			}
			return t.pipeline.checkRoom(ctx, f.resolution, spending)
		}); stopped != nil && stopped.Refusal != nil {
			return nil, stopped, nil
		}
	}
	stopped = nil
	for _, call := range held {
		stopped = cmp.Or(stopped, preliminary(t.run(ctx, requestFor(call))))
	}
	for i := 0; i < len(calls) && stopped == nil; i++ {
		result := t.run(ctx, requestFor(calls[i]))
		if result.Refusal != nil || result.Reply.Status >= http.StatusMultipleChoices && !isTaken(result) {
			return sent, result, nil
		}
		sent = append(sent, result)
	}
	return sent, stopped, nil
}

// preliminary marks the result of a call that a write depends on, if that call is held.
func preliminary(result *Result) *Result {
	if result != nil && result.Refusal != nil && result.Refusal.Reason == enforce.ApprovalRequired {
		result.Refusal.Preliminary = true
	}
	return result
}

// isTaken reports whether a call has failed only because the term that it creates exists.
func isTaken(result *Result) bool {
	return rawjson.String(rawjson.At(result.Reply.Body, "code")) == "term_exists"
}

// stepsToJudge is the steps before the hold, without their lock.
func (p *Pipeline) stepsToJudge(ctx context.Context, f *findings, standIns []int64) (err error) {
	if err = p.stepsToRecall(ctx, f); err != nil {
		return err
	}
	if f.view, err = identify(ctx, f.caller, f.submission, &f.visit); err != nil {
		return err
	}
	f.view.session.StandIns = standIns
	if f.resolution, err = resolveUnlocked(ctx, f.view, f.submission); err != nil {
		return err
	}
	if f.judgement, err = decide(ctx, f.resolution); err != nil {
		return err
	}
	if _, err = p.check(ctx, f.judgement); err != nil {
		return err
	}
	return foreseeSiteRefusal(ctx, f.view, f.judgement.items[0])
}

// checkRoom refuses writes that the agent's budgets cannot all cover. It takes nothing of them.
func (p *Pipeline) checkRoom(ctx context.Context, r *resolution, writes []budget.Write) error {
	err := budget.Check(ctx, p.Controls.State.Store, r.agent.Agent, writes, time.Now())
	if exhausted, ok := errors.AsType[*budget.Exhausted](err); ok {
		return p.refuseExhausted(ctx, r, exhausted)
	}
	return err
}

// foreseeSiteRefusal finds the faults for which WP_REST_Posts_Controller would refuse a write before saving anything.
func foreseeSiteRefusal(ctx context.Context, v *view, it item) error {
	if it.object == nil || it.object.Kind != ceilingmap.Post {
		return nil
	}
	before, err := v.objects.wholeBefore(ctx, it)
	if err != nil {
		return err
	}
	before = cmp.Or(before, &snapshot.Snapshot{})
	after, params := approval.After(it.write(), before), it.call.Params
	hasText := func(field string) bool { return after.Text(field) != "" || !slices.Contains(it.object.Writable, field) }
	switch {
	case !slices.ContainsFunc([]string{"title", "content", "excerpt"}, hasText):
		return refuse(enforce.InvalidInput, "WordPress saves no post that has neither a title, content nor an excerpt.")
	case params.Bool("sticky") && after.Text("password") != "":
		return refuse(enforce.InvalidInput, "WordPress lets no post with a password be sticky.")
	}
	collection := it.call.Route
	if !it.object.Creates {
		collection = path.Dir(collection)
	}
	for _, link := range [][2]string{{"author", "/wp/v2/users"}, {"parent", collection}} {
		if id, _ := params.Int(link[0]); id != 0 {
			if status, _, err := v.objects.Look(ctx, wprest.Get(fmt.Sprint(link[1], "/", id), "_fields", "id")); err != nil {
				return err
			} else if status == http.StatusNotFound {
				return refuse(enforce.InvalidInput, "The %s %d does not exist.", link[0], id)
			}
		}
	}
	status := rawjson.String(params["status"])
	if status == "" || status == "draft" || status == before.Text("status") {
		return nil
	}
	// Only the route's schema lists the statuses that plugins add without showing them.
	_, described, err := v.objects.Look(ctx, &wprest.Call{Method: http.MethodOptions, Route: collection, Params: wprest.Params{}})
	if known := rawjson.Strings(rawjson.At(described, "schema", "properties", "status", "enum")); len(known) > 0 && !slices.Contains(known, status) {
		return refuse(enforce.InvalidInput, "Unknown status %.60q. Valid: %s.", status, strings.Join(known, ", "))
	}
	return err
}
