package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/disk"
	"wp-agent-gateway/internal/state/store"
)

// Backup copies a SQLite state, which may be in use, to a new directory. It leaves the database as it
// is, and reports whether Open would upgrade it. The database is put in place last, so a backup that has one is whole.
func Backup(ctx context.Context, settings config.State, to string) (older bool, err error) {
	if err := os.Mkdir(to, 0o700); err != nil {
		return false, fmt.Errorf("%w: name a new directory, in one that exists", err)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(to))
		}
	}()
	// The database comes before the log, so that no head in it is ahead of the log's copy.
	draft, err := filepath.Abs(filepath.Join(to, ".draft"))
	if err != nil {
		return false, err
	}
	if older, err = store.Snapshot(ctx, settings.Dir, draft); err != nil {
		return false, err
	}
	if err := copyFiles(settings, settings.Dir, to); err != nil {
		return false, err
	}
	return older, errors.Join(publish(draft, to), disk.SyncDir(filepath.Dir(filepath.Clean(to))))
}

// Restore puts a backup into a state directory that has no database, and takes nothing away from it.
// The database takes its place only once prepare has succeeded with it.
func Restore(ctx context.Context, settings config.State, from string, prepare func(*State) error) error {
	if !hasSQLite(from) {
		return fmt.Errorf(`%s has no %s: name a directory that "gateway backup" has finished`, from, store.FileName)
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if path := filepath.Join(settings.Dir, store.FileName+suffix); exists(path) {
			return fmt.Errorf("%s is in the way: stop the gateway and move %s* elsewhere, but leave the audit log", path, store.FileName)
		}
	}
	if exists(filepath.Join(from, store.FileName+"-wal")) {
		return fmt.Errorf(`%s is a state directory in use, or a plain copy of one: copy all of it to state.dir, and run "gateway restore --in-place"`, from)
	}
	if err := MakeDir(settings.Dir); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(settings.Dir, ".restore-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }() // a leftover is private, and never read
	s, err := stage(ctx, settings, from, staging)
	if err != nil {
		return fmt.Errorf("the backup in %s cannot be used: %w", from, err)
	}
	s.AuditDir = settings.AuditDir()
	if err = copyFiles(settings, from, settings.Dir); err == nil {
		err = prepare(s)
	}
	if err := errors.Join(err, s.Close()); err != nil {
		return err
	}
	return publish(filepath.Join(staging, store.FileName), settings.Dir)
}

// stage opens a copy of the backup's database, with the secret that the restored state will have.
func stage(ctx context.Context, settings config.State, from, staging string) (*State, error) {
	err := errors.Join(copyMissing(settings.Dir, staging, secretFileName), copyMissing(from, staging, secretFileName), copyMissing(from, staging, store.FileName))
	if err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, staging)
	if err != nil {
		return nil, err
	}
	id, err := db.InstallationID(ctx)
	if err := errors.Join(err, db.CheckIntegrity(ctx), db.Close()); err != nil {
		return nil, err
	}
	if id == "" {
		return nil, errors.New("its database is empty")
	}
	return Open(ctx, config.State{Dir: staging, Secret: settings.Secret})
}

func publish(database, dir string) error {
	if err := os.Rename(database, filepath.Join(dir, store.FileName)); err != nil {
		return err
	}
	return disk.SyncDir(dir)
}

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
