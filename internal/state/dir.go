package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/internal/state/store"
)

// MakeDir makes the state directory if there is none. By default that lies beside the
// configuration, which is often in version control, so a new one tells git to ignore it.
// A directory that exists is left alone, since it may hold the operator's own files.
func MakeDir(dir string) error {
	isNew := !exists(dir)
	if err := os.MkdirAll(dir, 0o700); err != nil || !isNew {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
}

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

const groupAndOthers fs.FileMode = 0o077

// tighten takes away the access that a copy or a restore often gives to other users.
// It touches only the gateway's own files, since the directory may hold the operator's too.
func tighten(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range []string{
		secretFileName, store.FileName, store.FileName + "-wal", store.FileName + "-shm", auditDirName, auditIDFileName, certs.DirName, reserveDirName,
	} {
		// A file may not be made yet, or may just have been removed by another process.
		if err := tightenTree(root, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// tightenTree leaves symbolic links alone: where they lead is the operator's arrangement.
func tightenTree(root *os.Root, path string) error {
	info, err := root.Lstat(path)
	if err != nil || info.Mode()&fs.ModeSymlink != 0 {
		return err
	}
	if info.Mode()&groupAndOthers != 0 {
		if err := root.Chmod(path, info.Mode()&^groupAndOthers); err != nil {
			return err
		}
	}
	if !info.IsDir() {
		return nil
	}
	entries, err := fs.ReadDir(root.FS(), path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := tightenTree(root, filepath.Join(path, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
