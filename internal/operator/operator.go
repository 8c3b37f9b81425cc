// Package operator is what a person can do, for the commands and the console alike.
//
// Every action names who took it and is recorded in the audit log. An action that
// stops an agent takes effect even if it cannot be recorded; one that frees an
// agent does not.
package operator

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/report/events"
)

// Runner puts a person's calls on the gateway's one path.
type Runner interface {
	undo.Runner
	// RunAccepted judges a held call again, and runs it if it still stands. It calls record once
	// nothing more can leave the approval pending, and does not run the call if that fails.
	RunAccepted(ctx context.Context, person string, a *approval.Approval, record func() error) error
}

// Operator is safe for concurrent use.
type Operator struct {
	*control.Controls
	runner Runner
}

// New returns an operator. Without a runner it can do all but accept and undo.
func New(controls *control.Controls, runner Runner) *Operator {
	return &Operator{Controls: controls, runner: runner}
}

// Record writes an operator's action, such as agent.suspend, to the audit log. agent may be "".
func (o *Operator) Record(operator, action, agent, detail string) error {
	return o.Commit(audit.Record{Operator: operator, Action: action, Detail: detail}, agent)
}

// Resume lifts a suspension. It reports false if there was none.
func (o *Operator) Resume(ctx context.Context, operator, agent string) (bool, error) {
	suspended, err := o.State.Store.Suspensions(ctx)
	if _, ok := suspended[agent]; !ok {
		return false, err
	}
	if err := o.Record(operator, "agent.resume", agent, ""); err != nil {
		return false, err
	}
	changed, err := o.State.Store.Resume(ctx, agent)
	return changed, errors.Join(err, o.Suspensions.Refresh(ctx))
}

// Accept runs a held call, at most once, and returns the approval as that leaves
// it: accepted, failed, unknown or void. With approval.ErrDecided it returns the
// approval as someone else left it. A fault that surely kept the call from
// running is an error, and leaves the approval pending.
func (o *Operator) Accept(ctx context.Context, operator, id string) (*approval.Approval, error) {
	return o.decide(ctx, id, func(a *approval.Approval) error {
		return o.runner.RunAccepted(ctx, operator, a, func() error { return o.recordDecision(operator, events.Accepted, a, "") })
	})
}

const maxReason = 1000

// Reject closes an approval, and answers as Accept does. The agent sees the reason.
func (o *Operator) Reject(ctx context.Context, operator, id, reason string) (*approval.Approval, error) {
	if utf8.RuneCountInString(reason) > maxReason {
		return nil, fmt.Errorf("the reason is longer than %d characters", maxReason)
	}
	return o.decide(ctx, id, func(a *approval.Approval) error {
		if err := o.Approvals.End(ctx, id, approval.Rejected, operator, reason); err != nil {
			return err
		}
		return o.recordDecision(operator, events.Rejected, a, reason)
	})
}

func (o *Operator) decide(ctx context.Context, id string, decide func(*approval.Approval) error) (*approval.Approval, error) {
	a, err := o.Approvals.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if !a.Waits() {
		return a, approval.ErrDecided
	}
	decideErr := decide(a)
	a, err = o.Approvals.Get(context.WithoutCancel(ctx), id)
	return a, errors.Join(decideErr, err)
}

// recordDecision records, and tells the webhooks, that a person accepted or rejected an approval.
func (o *Operator) recordDecision(operator string, kind events.Kind, a *approval.Approval, reason string) error {
	action := map[events.Kind]string{events.Accepted: "approval.accept", events.Rejected: "approval.reject"}[kind]
	err := o.Commit(audit.Record{Operator: operator, Action: action, ApprovalID: a.ID, Detail: reason}, a.Agent)
	if err == nil || kind == events.Rejected { // a rejection stands without its record
		summary := fmt.Sprintf("%s %s a call of %s: %s", operator, kind, a.Agent, a.Summary)
		o.Events.Emit(events.Event{Kind: kind, Site: a.Site, Agent: a.Agent, Summary: summary, Reason: reason, ApprovalID: a.ID, Operator: operator})
	}
	return err
}

// PlanUndo says what undoing the changes would do. progress may be nil.
func (o *Operator) PlanUndo(ctx context.Context, operator string, changes []*undo.Change, progress func(undo.Step)) ([]undo.Step, error) {
	return (&undo.Undoer{Journal: o.Journal, Runner: o.runner}).Plan(ctx, operator, changes, progress)
}

// Undo carries out a plan, and returns how each step ended. progress may be nil.
func (o *Operator) Undo(ctx context.Context, operator string, plan []undo.Step, progress func(undo.Step)) ([]undo.Step, error) {
	ready := map[string]int{}
	for _, step := range plan {
		if step.State == undo.Ready {
			ready[step.Change.Agent]++
		}
	}
	for agent, count := range ready {
		if err := o.Record(operator, "undo", agent, fmt.Sprintf("Changes to undo: %d.", count)); err != nil {
			return nil, err
		}
	}
	return (&undo.Undoer{Journal: o.Journal, Runner: o.runner}).Apply(ctx, operator, plan, progress)
}
