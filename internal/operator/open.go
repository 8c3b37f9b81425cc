package operator

import (
	"context"
	"errors"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/report/events"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
)

// need is how much of an installation an action works on. A command opens no more than that.
type need int

const (
	// needsSettings is for an action that copies or moves the state, and opens it by itself.
	needsSettings need = iota
	// needsStore works without the state's secret.
	needsStore
	needsState
	// needsNewState is needsState, and makes the state if there is none.
	needsNewState
	// needsControls adds an open audit log and the webhooks' outbox.
	needsControls
)

// opened has what an action needs. In a gateway it has everything but the settings.
type opened struct {
	settings config.State
	store    *store.Store
	state    *state.State
	controls *control.Controls
	// runner is nil in a command.
	runner Runner
}

// IsNoState reports whether an action failed because nothing has been issued or served yet.
func IsNoState(err error) bool { return errors.Is(err, state.ErrNone) }

// CheckState fails unless the state exists.
func (o *Operator) CheckState(ctx context.Context) error {
	return o.open(ctx, needsSettings, false, func(p opened) error { return state.Find(ctx, p.settings) })
}

// open calls use with what it needs. If the disk is full, an urgent use is tried again with the state's reserve.
func (o *Operator) open(ctx context.Context, needs need, urgent bool, use func(opened) error) error {
	if c := o.Controls; c != nil {
		return use(opened{store: c.State.Store, state: c.State, controls: c, runner: o.runner})
	}
	settings, err := o.stateSettings()
	if err != nil {
		return err
	}
	if urgent {
		return state.WithReserve(settings.Dir, func() error { return openBriefly(ctx, settings, needs, use) })
	}
	return openBriefly(ctx, settings, needs, use)
}

func (o *Operator) stateSettings() (config.State, error) {
	if o.firstState != nil {
		return *o.firstState, nil
	}
	return config.LoadState(o.configPath)
}

func openBriefly(ctx context.Context, settings config.State, needs need, use func(opened) error) error {
	if needs == needsSettings {
		return use(opened{settings: settings})
	}
	if needs != needsNewState {
		if err := state.Find(ctx, settings); err != nil {
			return err
		}
	}
	if needs == needsStore {
		db, err := state.OpenStore(ctx, settings)
		if err != nil {
			return err
		}
		return errors.Join(use(opened{settings: settings, store: db}), db.Close())
	}
	s, err := state.Open(ctx, settings)
	if err != nil {
		return err
	}
	return errors.Join(use(opened{settings: settings, store: s.Store, state: s}), s.Close())
}

// withControls calls use with an operator that keeps one audit chain and one outbox open on s.
func withControls(s *state.State, use func(*Operator) error) error {
	log, err := s.OpenAudit(audit.Options{})
	if err != nil {
		return err
	}
	outbox := events.NewOutbox(s, events.Options{})
	return errors.Join(use(New(control.New(s, log, outbox, nil), nil)), outbox.Close(), log.Close())
}

// record writes to the audit log that is open, or else to a chain of its own.
func (p opened) record(by string, records []audit.Record) error {
	for i := range records {
		records[i] = control.TakenBy(by, records[i])
	}
	if p.controls != nil {
		return p.controls.CommitAll(records...)
	}
	log, err := p.state.OpenAudit(audit.Options{})
	if err != nil {
		return err
	}
	if err := log.Commit(records...); err != nil {
		_ = log.Close() // It would only repeat the cause.
		return err
	}
	return log.Close()
}

// emit puts events in the outbox that is open, or else in one of its own.
func (p opened) emit(all []events.Event) error {
	if p.controls != nil {
		for _, event := range all {
			p.controls.Events.Emit(event)
		}
		return nil
	}
	outbox := events.NewOutbox(p.state, events.Options{})
	for _, event := range all {
		outbox.Emit(event)
	}
	return outbox.Close()
}
