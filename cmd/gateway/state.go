package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"

	"github.com/spf13/cobra"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/store"
)

// errNoState means that nothing has been issued or served yet, or that state.dir is wrong.
var errNoState = errors.New(`"gateway serve" or "gateway token issue" makes it; if one has run, check --config and state.dir`)

// existingState says where the state is, and fails if there is none. It reads only
// the configuration's state section, so that a fault elsewhere cannot stop a revocation.
func (a *app) existingState() (config.State, error) {
	settings, err := config.LoadState(a.configPath)
	if err != nil {
		return settings, err
	}
	var found bool
	where := settings.Dir
	if settings.InPostgres() {
		where = "the database that state.postgres names"
		found, err = installedInPostgres(context.Background(), settings)
	} else {
		found = state.HasSQLite(settings.Dir)
	}
	if found || err != nil {
		return settings, err
	}
	return settings, cmp.Or(state.CheckNotLeftBehind(settings), fmt.Errorf("there is no state in %s: %w", where, errNoState))
}

func installedInPostgres(ctx context.Context, settings config.State) (bool, error) {
	db, err := state.OpenStore(ctx, settings)
	if err != nil {
		return false, err
	}
	id, err := db.InstallationID(ctx)
	return id != "", errors.Join(err, db.Close())
}

// openState opens the state that exists, and never makes one.
func (a *app) openState(ctx context.Context) (*state.State, error) {
	settings, err := a.existingState()
	if err != nil {
		return nil, err
	}
	return state.Open(ctx, settings)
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

// nothingToList turns a listing's errNoState into a note: a new installation's lists are empty.
func nothingToList(cmd *cobra.Command, err error) error {
	if errors.Is(err, errNoState) {
		notef(cmd, "%v", err)
		return nil
	}
	return err
}

// recordAction writes what the operator did to the audit log, and returns once it is on disk.
// A record needs only its Action and what that was done to.
func recordAction(s *state.State, records ...audit.Record) error {
	if len(records) == 0 {
		return nil
	}
	log, err := s.OpenAudit(audit.Options{})
	if err != nil {
		return err
	}
	who := operatorName()
	for i := range records {
		records[i].Door, records[i].Operator = audit.Operator, who
		if records[i].Decision == "" {
			records[i].Decision = audit.Allow
		}
	}
	if err := log.Commit(records...); err != nil {
		_ = log.Close() // it would only repeat the cause
		return err
	}
	return log.Close()
}

// operatorName is the account that runs the command. What sudo says is added, and never believed in its place.
func operatorName() string {
	name := fmt.Sprintf("uid %d", os.Getuid())
	if account, err := user.LookupId(fmt.Sprint(os.Getuid())); err == nil {
		name = account.Username
	}
	if person := os.Getenv("SUDO_USER"); person != "" {
		name += " (sudo by " + person + ")"
	}
	return name
}
