package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"wp-agent-gateway/internal/state/keylock"
)

// FileName is the database's name in the state directory. SQLite keeps two
// more files beside it, whose names add -wal and -shm.
const FileName = "gateway.db"

const (
	busyTimeout     = 10 * time.Second
	busyRetryPause  = 10 * time.Millisecond
	idleConnections = 2
)

// Open opens the SQLite database in dir, which must exist, and creates it or brings its schema up to date.
func Open(ctx context.Context, dir string) (*Store, error) {
	s, err := openSQLite(ctx, dir)
	if err == nil {
		err = s.upToDate(ctx)
	}
	if err != nil {
		return nil, cannotOpenFile(dir, err)
	}
	return s, nil
}

func cannotOpenFile(dir string, cause error) error {
	return fmt.Errorf("open the database %s in %s: %w", FileName, dir, cause)
}

// openSQLite leaves the schema as it is.
func openSQLite(ctx context.Context, dir string) (*Store, error) {
	file, err := ensureFile(dir)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", dataSource(file.path, "FULL")) // A revocation must survive a power failure.
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(openConnections)
	db.SetMaxIdleConns(idleConnections)
	if err := connect(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	unsynced, err := sql.Open("sqlite", dataSource(file.path, "NORMAL"))
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	unsynced.SetMaxOpenConns(unsyncedConnections)
	return newStore(file, db, unsynced, db, db), nil
}

func dataSource(path, synchronous string) string {
	settings := url.Values{
		"mode":          {"rw"}, // SQLite would create a missing file readable by all
		"_busy_timeout": {strconv.FormatInt(busyTimeout.Milliseconds(), 10)},
		"_journal_mode": {"WAL"},
		"_synchronous":  {synchronous},
		"_txlock":       {"immediate"},
		"_foreign_keys": {"on"},
		"_pragma": {
			"cache_size(-256)",            // KiB for each connection
			"journal_size_limit(4194304)", // or the write-ahead log would stay as large as the largest write
		},
	}
	return (&url.URL{Scheme: "file", Path: path, RawQuery: settings.Encode()}).String()
}

// connect makes the first connection. When two processes switch a new database
// to WAL together, SQLite fails one at once, whatever the busy timeout.
func connect(ctx context.Context, db *sql.DB) error {
	deadline := time.Now().Add(busyTimeout)
	for {
		err := db.PingContext(ctx)
		switch code := resultCode(err); {
		case code == sqlite3.SQLITE_NOTADB || code == sqlite3.SQLITE_CORRUPT:
			return fmt.Errorf("%w: restore the file from a backup", err)
		case code != sqlite3.SQLITE_BUSY || time.Now().After(deadline):
			return err
		}
		time.Sleep(busyRetryPause)
	}
}

// resultCode is SQLite's primary result code, or SQLITE_OK when err is not SQLite's.
func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return sqlite3.SQLITE_OK
}

// MayBeFull reports whether SQLite has failed in one of the ways in which it does on a full disk.
func MayBeFull(err error) bool {
	code := resultCode(err)
	return code == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_IOERR || code == sqlite3.SQLITE_CANTOPEN
}

// databaseFile is the file that was opened.
type databaseFile struct {
	path string
	info fs.FileInfo
	*walSyncer
}

func (databaseFile) hasOneWriter() bool                       { return true }
func (databaseFile) awaitTurn(context.Context, *sql.Tx) error { return nil } // BEGIN IMMEDIATE has waited already.
func (databaseFile) translate(schema string) string           { return schema }

func (f databaseFile) keeper() keylock.Keeper {
	return keylock.Dir(filepath.Join(filepath.Dir(f.path), "locks"))
}

// ensureFile creates the database for its owner alone; SQLite gives -wal and -shm the same mode.
// It never opens one that exists: closing it would drop this process's locks on it.
func ensureFile(dir string) (databaseFile, error) {
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err != nil {
		return databaseFile{}, err
	}
	created, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = created.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return databaseFile{}, err
	}
	info, err := os.Stat(path)
	return databaseFile{path: path, info: info, walSyncer: &walSyncer{path: path + "-wal"}}, err
}

// checkInPlace fails once the path leads elsewhere. Open connections would go on
// using the old file, and never see what other processes write to the new one.
func (f databaseFile) checkInPlace() error {
	info, err := os.Stat(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err != nil || !os.SameFile(f.info, info) {
		return fmt.Errorf("%s was removed or replaced while in use: restart the gateway", f.path)
	}
	return nil
}

// Snapshot writes the SQLite database in dir, as it is at one instant, to a new file. Writers do not
// wait for it. It changes nothing in the database, and reports whether Open would upgrade its schema.
func Snapshot(ctx context.Context, dir, path string) (older bool, err error) {
	s, err := openSQLite(ctx, dir)
	if err != nil {
		return false, cannotOpenFile(dir, err)
	}
	defer s.Close()
	newest := len(migrations())
	version, err := schemaVersion(ctx, s.db, newest)
	if err != nil {
		return false, cannotOpenFile(dir, err)
	}
	return version < newest, s.copyTo(ctx, path)
}

func (s *Store) copyTo(ctx context.Context, path string) error {
	// SQLite would create the file readable by all, and does not sync it.
	file, err := os.OpenFile(filepath.Clean(path), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = s.db.ExecContext(ctx, `VACUUM INTO $1`, path)
	return failedTo("copy the database", errors.Join(err, file.Sync(), file.Close()))
}

// CheckIntegrity reads all of a SQLite database, and fails if it is damaged.
func (s *Store) CheckIntegrity(ctx context.Context) error {
	verdict, err := s.blob(ctx, `PRAGMA integrity_check(1)`)
	if err == nil && string(verdict) != "ok" {
		return fmt.Errorf("the database is damaged: %s", verdict)
	}
	return err
}
