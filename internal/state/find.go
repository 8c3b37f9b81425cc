package state

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state/store"
)

// ErrNone means that nothing has been issued or served yet, or that state.dir is wrong.
var ErrNone = errors.New(`"gateway serve" or "gateway token issue" makes it; if one has run, check --config and state.dir`)

// Find fails unless the database that the settings name exists, and changes nothing.
// The error is an ErrNone if Open would make one.
func Find(ctx context.Context, settings config.State) error {
	// The directory is checked before the database: a process that has used the directory has made the database by then.
	usedErr := checkUnused(settings)
	where, found := settings.Dir, hasSQLite(settings.Dir)
	var err error
	if settings.InPostgres() {
		where = "the database that state.postgres names"
		found, err = store.InstalledInPostgres(ctx, settings.Postgres.Reveal())
	}
	switch {
	case found || err != nil:
		return err
	case usedErr != nil:
		return usedErr
	}
	return fmt.Errorf("there is no state in %s: %w", where, ErrNone)
}

// checkUnused fails if a new database would take the place of one that the directory has, or has
// been used with. That would end every token, and forget every budget and suspension, without warning.
func checkUnused(settings config.State) error {
	database, auditID := filepath.Join(settings.Dir, store.FileName), filepath.Join(settings.Dir, auditIDFileName)
	const afresh = "to start afresh, which ends every token and forgets every budget and suspension"
	switch {
	case settings.InPostgres() && exists(database):
		return fmt.Errorf(`the state is still in %s: run "gateway state move", or move the directory away %s`, database, afresh)
	case !settings.InPostgres() && !exists(database) && exists(database+store.MovedSuffix):
		return fmt.Errorf("the state in %s has been moved to PostgreSQL: set state.postgres", settings.Dir)
	case !exists(auditID):
		return nil
	case settings.InPostgres():
		return fmt.Errorf("%s has been used before, but the database that state.postgres names is empty: "+
			"name the right one, or restore a backup into it, or remove %s %s", settings.Dir, auditID, afresh)
	}
	return fmt.Errorf(`%s has been used before, but its %s is gone or empty: `+
		`set state.postgres if the state is there, or run "gateway restore", or remove %s %s`, settings.Dir, store.FileName, auditID, afresh)
}

func hasSQLite(dir string) bool { return exists(filepath.Join(dir, store.FileName)) }
