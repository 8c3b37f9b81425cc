package state

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/internal/durable"
	"wp-agent-gateway/internal/store"
)

// Backup copies a SQLite state, which may be in use, to a new directory.
// The database gets its name last, so a backup that has one is whole.
func Backup(ctx context.Context, settings config.State, to string) (err error) {
	db, err := OpenStore(ctx, settings)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := os.Mkdir(to, 0o700); err != nil {
		return fmt.Errorf("%w: name a new directory, in one that exists", err)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(to))
		}
	}()
	// The database comes before the log, so that no head in it is ahead of the log's copy.
	draft, err := filepath.Abs(filepath.Join(to, ".draft"))
	if err != nil {
		return err
	}
	if err := db.Snapshot(ctx, draft); err != nil {
		return err
	}
	if err := copyFiles(settings, settings.Dir, to); err != nil {
		return err
	}
	return errors.Join(publish(draft, to), durable.SyncDir(filepath.Dir(filepath.Clean(to))))
}

// Restore puts a backup into a state directory that has no database, and takes nothing away from it.
// The database takes its place only once prepare has succeeded with it.
func Restore(ctx context.Context, settings config.State, from string, prepare func(*State) error) error {
	if !HasSQLite(from) {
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
	if err := os.MkdirAll(settings.Dir, 0o700); err != nil {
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
	return durable.SyncDir(dir)
}

// copyFiles copies the gateway's own files but for the database. Retention's marks
// come after the log, so that they account for any file that it removed meanwhile.
func copyFiles(settings config.State, from, to string) error {
	patterns := []string{auditDirName + "/*.jsonl", auditDirName + "/expired.*", auditIDFileName, certs.DirName + "/*.pem"}
	if settings.Secret.Reveal() == "" {
		patterns = append(patterns, secretFileName)
	}
	for _, pattern := range patterns {
		dir, pattern := filepath.Split(pattern)
		entries, err := os.ReadDir(filepath.Join(from, dir))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err := errors.Join(err, os.MkdirAll(filepath.Join(to, dir), 0o700)); err != nil {
			return err
		}
		for _, entry := range entries {
			if wanted, _ := filepath.Match(pattern, entry.Name()); !wanted {
				continue
			}
			if err := copyMissing(filepath.Join(from, dir), filepath.Join(to, dir), entry.Name()); err != nil {
				return err
			}
		}
		if err := durable.SyncDir(filepath.Join(to, dir)); err != nil {
			return err
		}
	}
	return nil
}

// copyMissing copies a file, whole or not at all, if from has it and to has not, or has only its start.
func copyMissing(from, to, name string) error {
	source, err := os.Open(filepath.Join(from, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer source.Close()
	if target := filepath.Join(to, name); exists(target) {
		if longer, err := continues(source, target); !longer {
			return err
		}
	}
	draft, err := os.CreateTemp(to, ".copy-*")
	if err != nil {
		return err
	}
	_, err = io.Copy(draft, source)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return os.Rename(draft.Name(), filepath.Join(to, name))
}

// continues reports whether source is the audit file at path with more records, as when that came from an earlier backup.
func continues(source *os.File, path string) (bool, error) {
	if filepath.Ext(path) != ".jsonl" {
		return false, nil
	}
	whole, sourceErr := source.Stat()
	part, err := os.Stat(path)
	if err := errors.Join(sourceErr, err); err != nil || part.Size() >= whole.Size() {
		return false, err
	}
	kept, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return false, err
	}
	start := make([]byte, len(kept))
	_, err = source.ReadAt(start, 0)
	return err == nil && bytes.Equal(start, kept), err
}
