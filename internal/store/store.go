// Package store keeps the state that all of an installation's processes share.
//
// Any number of processes may use one database, and may create it at the same
// moment. A write is on disk when its method returns. Only sqlite.go knows the
// engine: the SQL elsewhere keeps to what PostgreSQL accepts too, with $n
// parameters and times as Unix milliseconds. Secrets arrive here already sealed.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	db   *sql.DB
	file databaseFile
	// writing queues this process's writers, which SQLite would have sleep and retry.
	writing sync.Mutex
}

// Open opens the database in dir, which must exist, and creates it or brings its schema up to date.
func Open(ctx context.Context, dir string) (*Store, error) {
	db, file, err := openSQLite(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("open the database %s in %s: %w", FileName, dir, err)
	}
	s := &Store{db: db, file: file}
	if err := s.migrate(ctx, migrations()); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database %s in %s: %w", FileName, dir, err), s.Close())
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// write runs change in a transaction, and commits unless it fails.
func (s *Store) write(ctx context.Context, change func(*sql.Tx) error) error {
	if err := s.file.checkInPlace(); err != nil {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// eachRow runs a query and calls scan for every row.
func eachRow(ctx context.Context, q querier, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // rows.Err has the failure, if any
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func fromMillis(ms int64) time.Time { return time.UnixMilli(ms).UTC() }

// exec runs one statement as a write, and reports whether it touched a row.
func (s *Store) exec(ctx context.Context, statement string, args ...any) (touched bool, err error) {
	err = s.write(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, statement, args...)
		if err != nil {
			return err
		}
		rows, err := result.RowsAffected()
		touched = rows > 0
		return err
	})
	if err != nil {
		return false, fmt.Errorf("write to the database: %w", err)
	}
	return touched, nil
}

func (s *Store) blob(ctx context.Context, query string, args ...any) (value []byte, err error) {
	if err := s.db.QueryRowContext(ctx, query, args...).Scan(&value); err != nil {
		return nil, fmt.Errorf("read from the database: %w", err)
	}
	return value, nil
}

func first[T any](rows []T, err error) (*T, error) {
	if len(rows) == 0 {
		return nil, err
	}
	return &rows[0], err
}

// toMillis and orZero store the zero time as 0.
func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func orZero(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return fromMillis(ms)
}
