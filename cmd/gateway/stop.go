package main

import (
	"context"
	"fmt"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
)

// This file has what the commands that stop an agent share. They work on a full disk, and
// they record what they did afterwards, so that the audit log cannot stand in their way.

// stopWithStore is withStore, tried again with the state's reserve while the disk is full.
func (a *app) stopWithStore(ctx context.Context, act func(*store.Store) error) error {
	return a.withReserve(func() error { return a.withStore(ctx, act) })
}

// stopWithState is withState, tried again with the state's reserve while the disk is full.
func (a *app) stopWithState(ctx context.Context, act func(*state.State) error) error {
	return a.withReserve(func() error { return a.withState(ctx, act) })
}

func (a *app) withReserve(write func() error) error {
	settings, err := a.existingState()
	if err != nil {
		return err
	}
	return state.WithReserve(settings.Dir, write)
}

// recordStop records a change that has been made, which its error calls by that name.
func (a *app) recordStop(ctx context.Context, name string, records ...audit.Record) error {
	if err := a.stopWithState(ctx, func(s *state.State) error { return recordAction(s, records...) }); err != nil {
		return fmt.Errorf("the %s is in force, but its audit record could not be written: %w", name, err)
	}
	return nil
}
