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
	"time"
	"unicode/utf8"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/suspension"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/report/events"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
)

// Gateway stands for the operator in what the gateway does of its own accord.
const Gateway = "gateway"

// Runner puts a person's calls on the gateway's one path.
type Runner interface {
	undo.Runner
	RunApproved(ctx context.Context, operator string, a *approval.Approval) error
}

// Desk is safe for concurrent use.
type Desk struct {
	State       *state.State
	Audit       *audit.Log
	Events      *events.Outbox
	Approvals   *approval.Queue
	Journal     *undo.Journal
	Suspensions *suspension.Mirror
	// Config returns the current configuration.
	Config func() *config.Config

	runner Runner
}

// NewDesk returns a desk. A command that has only the state passes nil for
// config and runner, and can then do all but accept and undo.
func NewDesk(s *state.State, log *audit.Log, outbox *events.Outbox, config func() *config.Config, runner Runner) *Desk {
	return &Desk{
		State: s, Audit: log, Events: outbox, Config: config, runner: runner,
		Approvals:   &approval.Queue{State: s, Now: time.Now},
		Journal:     &undo.Journal{State: s, Now: time.Now},
		Suspensions: &suspension.Mirror{Store: s.Store},
	}
}

// TakenBy marks the record of an action as an operator's.
func TakenBy(operator string, action audit.Record) audit.Record {
	action.Operator, action.Door, action.Decision = operator, audit.Operator, audit.Allow
	return action
}

// Record writes an operator's action, such as agent.suspend, to the audit log. agent may be "".
func (d *Desk) Record(operator, action, agent, detail string) error {
	return d.Commit(audit.Record{Operator: operator, Action: action, Detail: detail}, agent)
}

// Commit is Record for a record that says more. An agent of "" leaves its principal and site as they are.
func (d *Desk) Commit(record audit.Record, agent string) error {
	record = TakenBy(record.Operator, record)
	if agent != "" {
		record.Principal, record.Site = &audit.Principal{AgentID: agent}, d.siteOf(agent)
	}
	if err := d.Audit.Commit(record); err != nil {
		return fmt.Errorf("the audit log cannot be written: %w", err)
	}
	return nil
}

func (d *Desk) siteOf(agent string) string {
	if d.Config != nil && d.Config().Agents[agent] != nil {
		return d.Config().Agents[agent].Site
	}
	return ""
}

// Suspend stops all of an agent's calls, even on a full disk. It reports false if the agent was suspended already.
func (d *Desk) Suspend(ctx context.Context, operator, agent, reason string) (changed bool, err error) {
	suspension := store.Suspension{Agent: agent, By: operator, Reason: reason, At: time.Now()}
	err = state.WithReserve(d.State.Dir, func() (err error) {
		changed, err = d.State.Store.Suspend(ctx, suspension)
		return err
	})
	if !changed {
		return false, err
	}
	event, record := SuspensionEvent(suspension), SuspensionRecord(suspension)
	event.Site = d.siteOf(agent)
	d.Events.Emit(event)
	refreshErr := d.Suspensions.Refresh(ctx)
	if err = d.Commit(record, agent); err != nil {
		_ = d.Audit.Append(TakenBy(operator, record)) // It fails as Commit did, but keeps the record for later.
		err = fmt.Errorf("the suspension is in force, but its audit record is not on disk: %w", err)
	}
	return true, errors.Join(refreshErr, err)
}

// SuspensionRecord is the audit record of a suspension.
func SuspensionRecord(s store.Suspension) audit.Record {
	return audit.Record{Operator: s.By, Action: "agent.suspend", Principal: &audit.Principal{AgentID: s.Agent}, Detail: s.Reason}
}

// SuspensionEvent is what webhooks are told of a suspension.
func SuspensionEvent(s store.Suspension) events.Event {
	summary := s.By + " suspended " + s.Agent + "."
	if s.Reason != "" {
		summary = s.By + " suspended " + s.Agent + ": " + s.Reason + "."
	}
	return events.Event{Kind: events.Suspended, Agent: s.Agent, Summary: summary, Reason: s.Reason, Operator: s.By}
}

// Resume lifts a suspension. It reports false if there was none.
func (d *Desk) Resume(ctx context.Context, operator, agent string) (bool, error) {
	suspended, err := d.State.Store.Suspensions(ctx)
	if _, ok := suspended[agent]; !ok {
		return false, err
	}
	if err := d.Record(operator, "agent.resume", agent, ""); err != nil {
		return false, err
	}
	changed, err := d.State.Store.Resume(ctx, agent)
	return changed, errors.Join(err, d.Suspensions.Refresh(ctx))
}

// Accept runs a held call, at most once, and returns the approval as that leaves
// it: accepted, failed, unknown or void. With approval.ErrDecided it returns the
// approval as someone else left it. A fault that surely kept the call from
// running is an error, and leaves the approval pending.
func (d *Desk) Accept(ctx context.Context, operator, id string) (*approval.Approval, error) {
	return d.decide(ctx, id, func(a *approval.Approval) error { return d.runner.RunApproved(ctx, operator, a) })
}

const maxReason = 1000

// Reject closes an approval, and answers as Accept does. The agent sees the reason.
func (d *Desk) Reject(ctx context.Context, operator, id, reason string) (*approval.Approval, error) {
	if utf8.RuneCountInString(reason) > maxReason {
		return nil, fmt.Errorf("the reason is longer than %d characters", maxReason)
	}
	return d.decide(ctx, id, func(a *approval.Approval) error {
		if err := d.Approvals.End(ctx, id, approval.Rejected, operator, reason); err != nil {
			return err
		}
		return d.RecordDecision(operator, events.Rejected, a, reason)
	})
}

func (d *Desk) decide(ctx context.Context, id string, decide func(*approval.Approval) error) (*approval.Approval, error) {
	a, err := d.Approvals.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if !a.Waits() {
		return a, approval.ErrDecided
	}
	decideErr := decide(a)
	a, err = d.Approvals.Get(context.WithoutCancel(ctx), id)
	return a, errors.Join(decideErr, err)
}

// RecordDecision records, and tells the webhooks, that a person accepted or rejected an approval.
func (d *Desk) RecordDecision(operator string, kind events.Kind, a *approval.Approval, reason string) error {
	action := map[events.Kind]string{events.Accepted: "approval.accept", events.Rejected: "approval.reject"}[kind]
	err := d.Commit(audit.Record{Operator: operator, Action: action, ApprovalID: a.ID, Detail: reason}, a.Agent)
	if err == nil || kind == events.Rejected { // a rejection stands without its record
		summary := fmt.Sprintf("%s %s a call of %s: %s", operator, kind, a.Agent, a.Summary)
		d.Events.Emit(events.Event{Kind: kind, Site: a.Site, Agent: a.Agent, Summary: summary, Reason: reason, ApprovalID: a.ID, Operator: operator})
	}
	return err
}

// Void closes a pending approval that the gateway has found to be of no more use, or returns approval.ErrDecided.
func (d *Desk) Void(ctx context.Context, a *approval.Approval, reason string) error {
	if err := d.Approvals.End(ctx, a.ID, approval.Void, Gateway, reason); err != nil {
		return err
	}
	return d.Commit(audit.Record{Operator: Gateway, Action: "approval.void", ApprovalID: a.ID, Detail: reason}, a.Agent)
}

// PlanUndo says what undoing the changes would do. progress may be nil.
func (d *Desk) PlanUndo(ctx context.Context, operator string, changes []*undo.Change, progress func(undo.Step)) ([]undo.Step, error) {
	return (&undo.Undoer{Journal: d.Journal, Runner: d.runner}).Plan(ctx, operator, changes, progress)
}

// Undo carries out a plan, and returns how each step ended. progress may be nil.
func (d *Desk) Undo(ctx context.Context, operator string, plan []undo.Step, progress func(undo.Step)) ([]undo.Step, error) {
	ready := map[string]int{}
	for _, step := range plan {
		if step.State == undo.Ready {
			ready[step.Change.Agent]++
		}
	}
	for agent, count := range ready {
		if err := d.Record(operator, "undo", agent, fmt.Sprintf("Changes to undo: %d.", count)); err != nil {
			return nil, err
		}
	}
	return (&undo.Undoer{Journal: d.Journal, Runner: d.runner}).Apply(ctx, operator, plan, progress)
}
