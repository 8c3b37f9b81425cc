package pipeline

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/repeat"
	"wp-agent-gateway/internal/text"
)

// Object names one of the objects that a task changes.
type Object = approval.Object

// longestSummary bounds a set's sentence, which may quote what the agent sent.
const longestSummary = 500

// A Set is the calls that a task makes on many objects. Each takes the steps alone. Those that are held become one approval.
type Set struct {
	// ID is that of the approval, if there comes to be one.
	ID string

	task    *Task
	summary string
	objects int
	// request is the task's as it was before the first object.
	request Request
	current Object
	members []approval.Member
	// heading is the first member's, with a reason that goes for all.
	heading approval.Heading
	// unanswered has the writes whose result is kept until the task's own answer has reached its caller.
	unanswered []*repeat.Turn
}

// OpenSet begins a set, once no other call of the agent's tool is at work on the same objects. Close it when all have had their turn.
func (t *Task) OpenSet(ctx context.Context, summary string, objects []Object) (*Set, error) {
	defer waitForSite(ctx).end()
	ctx, cancel := withRepeatTimeout(ctx, t.Caller)
	defer cancel()
	// Two identical calls at once would otherwise share the members out between two approvals.
	held, err := t.pipeline.locks.Hold(ctx, fmt.Sprintf("set %s %s %x", t.agent.Name, t.request.tool.Via.Name, sha256.Sum256(fmt.Append(nil, objects))))
	if err != nil && ctx.Err() != nil {
		return nil, refuse(enforce.SiteUnavailable, "The gateway is still busy with the same call on the same objects.")
	} else if err != nil {
		return nil, err
	}
	t.done = append(t.done, held.Unlock)
	t.set = &Set{ID: approval.NewID(), task: t, summary: text.Shorten(summary, longestSummary), objects: len(objects), request: *t.request}
	return t.set, nil
}

// TurnTo says which object the task's next calls are for.
func (s *Set) TurnTo(object Object) {
	s.current, *s.task.request = object, s.request
	// A repeat may find other objects than the first call did, so the key has the object's name and not its place.
	if key := s.request.IdempotencyKey; key != "" {
		s.task.request.IdempotencyKey = key + "\n" + object.String()
	}
}

// Fail records an error that stopped the current object outside any call, and returns it as a refusal.
func (s *Set) Fail(ctx context.Context, cause error) *Result {
	return s.task.fail(ctx, cause, fmt.Sprintf("For %s: ", s.current))
}

// fail records an error that does not end the task. Only the record's message starts with the prefix.
func (t *Task) fail(ctx context.Context, cause error, prefix string) *Result {
	request := *t.request
	request.ID = t.takeID()
	ctx, f := begin(ctx, &request)
	f.caller = t.Caller
	refusal := *t.pipeline.refusalFor(ctx, f, cause)
	refusal.Message = prefix + refusal.Message
	result := t.pipeline.conclude(ctx, f, nil, &refusal)
	refusal.Message = strings.TrimPrefix(refusal.Message, prefix)
	return result
}

// set returns the set that the call belongs to, or nil.
func (r *Request) set() *Set {
	if r.task == nil {
		return nil
	}
	return r.task.set
}

// id is "" for a nil set.
func (s *Set) id() string {
	if s == nil {
		return ""
	}
	return s.ID
}

func (s *Set) add(member *approval.Approval) {
	if len(s.members) == 0 {
		s.heading = member.Heading
	} else if member.Why != s.heading.Why {
		s.heading.Why = "Its changes need a person's approval for several reasons."
	}
	s.members = append(s.members, approval.Member{Approval: member.ID, Object: s.current})
}

// Close stores the set's approval, and returns it. It returns nil if no call was held for it.
// With a refusal, those calls do not wait after all. A caller that has left leaves none, since its retry holds them all anew.
func (s *Set) Close(ctx context.Context) (*ApprovalView, *Result) {
	t, p := s.task, s.task.pipeline
	t.set, *t.request = nil, s.request
	for i := 0; i < len(s.unanswered) && ctx.Err() == nil; i++ {
		if err := s.unanswered[i].Finish(context.WithoutCancel(ctx), nil, true); err != nil {
			p.Log.Error("a write's result could not be dropped once it was delivered", "request_id", t.request.ID, "cause", err)
		}
	}
	if len(s.members) == 0 {
		return nil, nil
	}
	err := ctx.Err()
	if err == nil {
		var a *approval.Approval
		if a, err = s.store(context.WithoutCancel(ctx)); err == nil {
			p.emitHeld(a, t.request.ID)
			return p.viewOf(a, t.request.Base), nil
		}
	}
	if err := p.Controls.Abandon(context.WithoutCancel(ctx), s.ID, t.agent.Name, s.members); err != nil {
		p.Log.Error("the held calls of an unfinished set could not be voided", "approval_id", s.ID, "cause", err)
	}
	return nil, t.fail(ctx, refusalToHold(err), "")
}

func (s *Set) store(ctx context.Context) (*approval.Approval, error) {
	t, heading := s.task, s.heading
	heading.Set, heading.RequestID, heading.Method, heading.Route = "", t.request.ID, t.request.Label.Method, t.request.tool.Via.Name
	heading.Summary = s.summary
	if len(s.members) < s.objects {
		heading.Summary = fmt.Sprintf("%s (%d of its %d changes)", strings.TrimSuffix(s.summary, "."), len(s.members), s.objects)
	}
	preview := approval.Preview{Summary: heading.Summary}
	return t.pipeline.Controls.Approvals.HoldSet(ctx, t.Config(), s.ID, t.agent.Name, heading, &approval.Held{
		Members: s.members, Base: t.request.Base, For: t.findings.view.reader(), Preview: preview, AgentPreview: preview,
	})
}

// AffectsAll reports whether the agent's next calls would meet the same refusal, whatever their objects.
func (r *Refusal) AffectsAll() bool {
	switch r.Reason {
	case enforce.AgentSuspended, enforce.PrincipalUnavailable, enforce.CallerLeft:
		return true
	case enforce.Unavailable:
		return r.Approval == nil // An approval's outcome tells of an earlier fault.
	default:
		return r.suspends || r.Reason == enforce.SiteUnavailable && r.blamesSite
	}
}
