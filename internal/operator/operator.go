// Package operator is every action of a person, for the commands, the console and embedders alike.
//
// Each action is a method of [Operator] that describes itself to [Operator.do], which checks,
// acts and records. An action that stops an agent takes effect even if it cannot be recorded.
// One that frees an agent does not.
package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/memory/strangers"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/internal/report/events"
	"wp-agent-gateway/internal/secrets"
	"wp-agent-gateway/internal/state/keylock"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/principal"
)

// Runner takes the calls that a person orders through the gateway's steps.
type Runner interface {
	undo.Runner
	// RunAccepted judges a held call again, and runs it if it still stands. It calls record once
	// nothing more can leave the approval pending, and does not run the call if that fails.
	RunAccepted(ctx context.Context, person string, a *approval.Approval, record func() error) error
	// JudgeFor judges a call as if a person made it. own is the site as it describes itself to them.
	JudgeFor(ctx context.Context, own *ceilingmap.Map, v control.Vouched) ([]control.Judged, error)
	// Account returns the account of a site's configured user, or nil.
	Account(site, login string) *account.Account
	// RehearseAccepted says what would stop RunAccepted now, for a call that is no set. It changes nothing.
	RehearseAccepted(ctx context.Context, person string, a *approval.Approval) (approval.Obstacle, error)
	// KnownUser returns a user as its site last described it, or nil. It asks nothing.
	KnownUser(site, login string) *principal.WordPressUser
	// Site returns a configured site, or nil.
	Site(name string) *account.Site
	// Withhold keeps these secrets from agents, in place of the last that it was given.
	Withhold(*secrets.Set)
	// Zone returns a site's time zone, or UTC until the site has described itself.
	Zone(site string) *time.Location
}

// Operator is safe for concurrent use. In its methods, by is the person or program that acts.
type Operator struct {
	// Controls is nil in an operator from [ForCommand].
	*control.Controls
	runner     Runner
	configPath string
	// firstState stands in for the state section of a configuration that is yet to be written.
	firstState *config.State
	// checks holds the checks of connections that are under way.
	checks    singleflight.Group
	described descriptions
	// linkTurns keeps a second click on Sign in waiting until the first has been recorded.
	linkTurns keylock.Locks
	// refusedSignIns bounds their records.
	refusedSignIns *strangers.Limiter
}

// New returns the operator of a gateway. Without a runner it can do all but accept and undo.
func New(controls *control.Controls, runner Runner) *Operator {
	refusals := strangers.New(strangers.Rate{Every: time.Minute, Burst: 5}, strangers.Rate{Every: 10 * time.Second, Burst: 100})
	return &Operator{Controls: controls, runner: runner, refusedSignIns: refusals}
}

// ForCommand returns an operator that has no gateway, and so cannot accept or undo. It opens only what
// each action needs, and needs only the configuration's state section, so that a fault elsewhere stops nothing.
func ForCommand(configPath string) *Operator { return &Operator{configPath: configPath} }

// action describes one thing that a person does.
type action struct {
	// name is what the audit log calls the action, such as agent.suspend. A read has one too, but leaves no record.
	name  string
	needs need
	// urgent marks an action that must work on a full disk. A command gives up the state's reserve for it.
	urgent bool
	// forPeople opens the action to a person who signed in with WordPress. Its check must then test that person's rights.
	forPeople bool
	// reads marks an action that changes nothing. Its refusal leaves no record.
	reads bool
	// check refuses the action before anything has changed. It may be nil.
	check func(*work) error
	act   func(*work) error
	// unrecorded and unsent begin the error when the action took effect, but its records or events were lost.
	unrecorded, unsent string
}

// work is an action under way.
type work struct {
	opened
	operator *Operator
	by       Actor
	name     string
	// The checks of a person's rights set manages and rights. concerns begins the record of a refusal.
	manages  bool
	rights   *rights
	concerns audit.Record
	// records and events are written after the action, which stands even if that fails.
	records []audit.Record
	events  []events.Event
	// disconnected are the people whose connections the action has ended.
	disconnected []signin.Person
}

// do is the one function that every action goes through, so a check of by's rights belongs at its start.
func (o *Operator) do(ctx context.Context, by Actor, a action) error {
	if a.needs == needsControls && o.Controls == nil {
		// The audit log has to stay open until the records are written.
		return o.open(ctx, needsState, false, func(p opened) error {
			return withControls(p.state, func(opened *Operator) error {
				opened.configPath = o.configPath
				return opened.do(ctx, by, a)
			})
		})
	}
	w := &work{operator: o, by: by, name: a.name}
	err := o.open(ctx, a.needs, a.urgent, func(p opened) error {
		w.opened = p
		if err := a.admit(by); err != nil {
			return err
		}
		if a.check != nil {
			if err := a.check(w); err != nil {
				return err
			}
		}
		return a.act(w)
	})
	if by.Person != nil && !a.reads {
		w.recordRefusal(w.concerns, err)
	}
	if len(w.records) > 0 {
		lost := o.open(ctx, needsState, a.urgent, func(p opened) error { return p.record(by.Name, w.named(w.records)) })
		err = errors.Join(err, prefixed(a.unrecorded, lost))
	}
	if len(w.events) > 0 {
		lost := o.open(ctx, needsState, a.urgent, func(p opened) error { return p.emit(w.events) })
		err = errors.Join(err, prefixed(a.unsent, lost))
	}
	w.releaseDisconnected(ctx)
	return err
}

// read is do for an action that changes nothing.
func read[T any](ctx context.Context, o *Operator, by Actor, name string, needs need, get func(*work) (T, error)) (found T, err error) {
	err = o.do(ctx, by, action{name: name, needs: needs, reads: true, act: func(w *work) (err error) {
		found, err = get(w)
		return err
	}})
	return found, err
}

// readChecked is read for what people may read too. check tests a person's rights, or learns them for get.
func readChecked[T any](ctx context.Context, o *Operator, by Actor, name string, needs need, check func(*work, context.Context) error, get func(*work) (T, error)) (found T, err error) {
	err = o.do(ctx, by, action{
		name: name, needs: needs, forPeople: true, reads: true,
		check: func(w *work) error { return check(w, ctx) },
		act: func(w *work) (err error) {
			found, err = get(w)
			return err
		},
	})
	return found, err
}

// recordFirst returns once the records are on disk. An action that frees an agent calls it before it does so.
func (w *work) recordFirst(records ...audit.Record) error {
	return w.record(w.by.Name, w.named(records))
}

// recordAfter leaves the records for do to write.
func (w *work) recordAfter(records ...audit.Record) { w.records = append(w.records, records...) }

// named gives the action's name to the records that have none, and to each its site, whose administrators may then read it.
func (w *work) named(records []audit.Record) []audit.Record {
	agents := sync.OnceValue(w.operator.agents)
	for i := range records {
		records[i].Action = cmp.Or(records[i].Action, w.name)
		if w.by.Person != nil {
			records[i].Site, records[i].OperatorUserID = w.by.Person.Site, w.by.Person.UserID
		} else if p := records[i].Principal; p != nil && records[i].Site == "" && agents()[p.AgentID] != nil {
			records[i].Site = agents()[p.AgentID].Site
		}
	}
	return records
}

// agents returns the configured agents. A command whose configuration has a fault knows of none.
func (o *Operator) agents() map[string]*config.Agent {
	if o.Controls != nil && o.Config != nil {
		return o.Config().Agents
	}
	if cfg, err := config.LoadWithoutCredentials(o.configPath); err == nil {
		return cfg.Agents
	}
	return nil
}

// about adds an agent and its site to a record. The action must have asked for the controls.
func (w *work) about(agent string, record audit.Record) audit.Record {
	record.Principal, record.Site = &audit.Principal{AgentID: agent}, w.controls.SiteOf(agent)
	return record
}

func prefixed(prefix string, err error) error {
	if err == nil || prefix == "" {
		return err
	}
	return fmt.Errorf("%s: %w", prefix, err)
}
