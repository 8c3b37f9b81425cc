package state

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state/store"
)

// MoveToPostgres moves the SQLite database in settings.Dir to settings.Postgres, and returns the number of rows.
func MoveToPostgres(ctx context.Context, settings config.State) (rows int, err error) {
	if !settings.InPostgres() {
		return 0, fmt.Errorf("set state.postgres to the URL of an empty database, and state.secret to the text of %s unless it is set already",
			filepath.Join(settings.Dir, secretFileName))
	}
	if !hasSQLite(settings.Dir) {
		return 0, fmt.Errorf("there is no %s in %s: it has been moved already, or state.dir is wrong", store.FileName, settings.Dir)
	}
	// Opening it shows that the replicas will have the secret that its contents are sealed with.
	source, err := Open(ctx, config.State{Dir: settings.Dir, Secret: settings.Secret})
	if err != nil {
		return 0, err
	}
	target, err := OpenStore(ctx, settings)
	if err != nil {
		return 0, errors.Join(err, source.Close())
	}
	rows, err = source.Store.MoveTo(ctx, target)
	return rows, errors.Join(err, target.Close(), source.Close())
}
