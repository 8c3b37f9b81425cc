package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
)

// existingState says where the state is, and fails if there is none. It reads only
// the configuration's state section, so that a fault elsewhere cannot stop a revocation.
func (a *app) existingState() (config.State, error) {
	settings, err := config.LoadState(a.configPath)
	if err != nil {
		return settings, err
	}
	return settings, state.Find(context.Background(), settings)
}

// withState acts on the state that exists, and never makes one.
func (a *app) withState(ctx context.Context, act func(*state.State) error) error {
	settings, err := a.existingState()
	if err != nil {
		return err
	}
	s, err := state.Open(ctx, settings)
	if err != nil {
		return err
	}
	return errors.Join(act(s), s.Close())
}

// auditDir says where the log is. Reading it keeps nothing else open.
func (a *app) auditDir(ctx context.Context) (dir string, err error) {
	err = a.withState(ctx, func(s *state.State) error {
		dir = s.AuditDir
		return nil
	})
	return dir, err
}

// withStore acts on the store that exists, without the state's keys.
func (a *app) withStore(ctx context.Context, act func(*store.Store) error) error {
	settings, err := a.existingState()
	if err != nil {
		return err
	}
	db, err := state.OpenStore(ctx, settings)
	if err != nil {
		return err
	}
	return errors.Join(act(db), db.Close())
}

// nothingToList turns a listing's state.ErrNone into a note: a new installation's lists are empty.
func nothingToList(cmd *cobra.Command, err error) error {
	if errors.Is(err, state.ErrNone) {
		notef(cmd, "%v", err)
		return nil
	}
	return err
}
