// Package control holds what limits an agent over time, beyond the verdict on one call:
// approvals, budgets, suspensions, repeats and undo. Each has a package below this one.
//
// This package joins them to the state, the audit log and the webhooks. The steps of a
// call use it directly, and a person uses it through package operator.
package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/suspension"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/report/events"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
)

// Gateway takes the place of a person's name in what the gateway does by itself.
const Gateway = "gateway"

// Controls is safe for concurrent use.
type Controls struct {
	State       *state.State
	Audit       *audit.Log
	Events      *events.Outbox
	Approvals   *approval.Queue
	Journal     *undo.Journal
	Suspensions *suspension.Mirror
	// Config returns the current configuration. It is nil in a command that has only the state.
	Config func() *config.Config
}

// New returns the controls that are kept in s.
func New(s *state.State, log *audit.Log, outbox *events.Outbox, config func() *config.Config) *Controls {
	return &Controls{
		State: s, Audit: log, Events: outbox, Config: config,
		Approvals:   &approval.Queue{State: s, Now: time.Now},
		Journal:     &undo.Journal{State: s, Now: time.Now},
		Suspensions: suspension.New(s.Store),
	}
}

// TakenBy marks a record as that of an action, taken by a person or by [Gateway].
func TakenBy(by string, action audit.Record) audit.Record {
	action.Operator, action.Door, action.Decision = by, audit.Operator, cmp.Or(action.Decision, audit.Allow)
	return action
}

type userKey struct{}

// ForUser marks work as done on the word of the WordPress user with that id, who has signed in.
func ForUser(ctx context.Context, id int64) context.Context {
	return context.WithValue(ctx, userKey{}, id)
}

// UserOf returns the id that ForUser was given, or 0.
func UserOf(ctx context.Context) int64 {
	id, _ := ctx.Value(userKey{}).(int64)
	return id
}

// Commit writes the record of an action on an agent, and returns once it is on disk.
// An agent of "" leaves the record's principal and site as they are.
func (c *Controls) Commit(record audit.Record, agent string) error {
	record = TakenBy(record.Operator, record)
	if agent != "" {
		record.Principal, record.Site = &audit.Principal{AgentID: agent}, c.SiteOf(agent)
	}
	return c.CommitAll(record)
}

// CommitAll writes records as they are, and returns once they are on disk.
func (c *Controls) CommitAll(records ...audit.Record) error {
	if err := c.Audit.Commit(records...); err != nil {
		return fmt.Errorf("the audit log cannot be written: %w", err)
	}
	return nil
}

// SiteOf returns the name of an agent's site, or "" if the configuration does not say.
func (c *Controls) SiteOf(agent string) string {
	if c.Config == nil {
		return ""
	}
	if settings := c.Config().Agents[agent]; settings != nil {
		return settings.Site
	}
	return ""
}

// Suspend stops all of an agent's calls, even on a full disk. It reports false if the agent was suspended already.
func (c *Controls) Suspend(ctx context.Context, by, agent, reason string) (changed bool, err error) {
	suspension := store.Suspension{Agent: agent, By: by, Reason: reason, At: time.Now()}
	err = state.WithReserve(c.State.Dir, func() (err error) {
		changed, err = c.State.Store.Suspend(ctx, suspension)
		return err
	})
	if !changed {
		return false, err
	}
	event, record := SuspensionEvent(suspension), SuspensionRecord(suspension)
	event.Site, record.OperatorUserID = c.SiteOf(agent), UserOf(ctx)
	c.Events.Emit(event)
	refreshErr := c.Suspensions.Refresh(ctx)
	if err = c.Commit(record, agent); err != nil {
		_ = c.Audit.Append(TakenBy(by, record)) // It fails as Commit did, but keeps the record for later.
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

// Void closes a pending approval that the gateway has found to be of no more use, or returns approval.ErrDecided.
func (c *Controls) Void(ctx context.Context, a *approval.Approval, reason string) error {
	if err := c.Approvals.End(ctx, a.ID, approval.Void, Gateway, reason); err != nil {
		return err
	}
	record := audit.Record{Operator: Gateway, Action: "approval.void", ApprovalID: a.PublicID(), Detail: reason}
	if a.Set == "" {
		return c.Commit(record, a.Agent)
	}
	record.Method, record.Route = a.Method, a.Route
	return errors.Join(c.Commit(record, a.Agent), c.Approvals.CloseIfSpent(ctx, a.Set, Gateway, reason))
}

// Abandon voids the members of a set that its tool call did not get to store.
func (c *Controls) Abandon(ctx context.Context, set, agent string, members []approval.Member) error {
	const reason = "The tool call ended before all of its changes were held."
	if err := c.Approvals.Abandon(ctx, members, Gateway, reason); err != nil {
		return err
	}
	return c.Commit(audit.Record{Operator: Gateway, Action: "approval.void", ApprovalID: set, Detail: reason}, agent)
}
