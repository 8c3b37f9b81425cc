// Package store keeps the state that all of an installation's processes share.
//
// Any number of processes may use one database, and may create it at the same
// moment. A write is on disk when its method returns, unless it is made [SoonOnDisk].
// The database is SQLite or PostgreSQL, and one set of SQL serves both, with $n
// parameters and times as Unix milliseconds. Secrets arrive here already sealed.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"wp-agent-gateway/internal/state/keylock"
)

const (
	openConnections = 8
	// longestQueue is how long a write waits behind this process's other writes.
	longestQueue = 15 * time.Second
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	db *sql.DB
	// prepared is db for the statements that every write of an agent runs.
	prepared *preparedDB
	// unsynced commits without waiting for the disk.
	unsynced *preparedDB
	// polls is for what a gateway mirrors in memory. Where it is a pool of its own, no call can hold up a revocation.
	polls *sql.DB
	// migrations is for changes of schema. It waits as long as a statement takes.
	migrations *sql.DB
	engine     engine
	locks      keylock.Shared
	// writing queues this process's writers, so that they wait on one connection and leave the rest to readers.
	writing chan struct{}
	// failedRefunds has the ids of the spends whose refund failed, as on a full disk.
	failedRefunds sync.Map
}

// engine is all that differs between the databases.
type engine interface {
	// checkInPlace fails if other processes would not see what this one writes.
	checkInPlace() error
	// hasOneWriter is true if even single statements must take turns.
	hasOneWriter() bool
	// awaitTurn returns when no other process is in a write.
	awaitTurn(ctx context.Context, tx *sql.Tx) error
	// syncSoon has what was committed without waiting reach the disk. syncsWell is false if that last failed.
	syncSoon()
	syncsWell() bool
	translate(schema string) string
	keeper() keylock.Keeper
	close()
}

func newStore(e engine, db, unsynced, polls, migrations *sql.DB) *Store {
	return &Store{
		db: db, prepared: &preparedDB{DB: db}, unsynced: &preparedDB{DB: unsynced}, polls: polls, migrations: migrations,
		engine: e, locks: keylock.Shared{Keeper: e.keeper()}, writing: make(chan struct{}, 1),
	}
}

// upToDate migrates a store that has just been opened, or closes it.
func (s *Store) upToDate(ctx context.Context) error {
	if err := s.migrate(ctx, migrations()); err != nil {
		return errors.Join(err, s.Close())
	}
	return nil
}

// Locks are shared by all the processes that use the database.
func (s *Store) Locks() *keylock.Shared { return &s.locks }

// Close closes the database.
func (s *Store) Close() error {
	s.engine.close()
	return errors.Join(s.unsynced.Close(), s.db.Close(), s.polls.Close(), s.migrations.Close())
}

// write runs change in a transaction, and commits unless it fails. No other write of any
// process runs meanwhile, though an exec may: check and change in one write, or in one statement.
func (s *Store) write(ctx context.Context, change func(*sql.Tx) error) error {
	return s.writeOn(ctx, s.db, change)
}

func (s *Store) writeOn(ctx context.Context, db *sql.DB, change func(*sql.Tx) error) error {
	return s.inTurn(ctx, func() error {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // does nothing after a commit
		if err := s.engine.awaitTurn(ctx, tx); err != nil {
			return err
		}
		if err := change(tx); err != nil {
			return err
		}
		return tx.Commit()
	})
}

// inTurn runs write when no other writer of this process is at work.
func (s *Store) inTurn(ctx context.Context, write func() error) error {
	if err := s.engine.checkInPlace(); err != nil {
		return err
	}
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(longestQueue):
		return fmt.Errorf("the database was busy for %s", longestQueue)
	}
	return write()
}

// writeFor is write for a change that has a result. It returns the result only once that is committed.
func writeFor[T any](ctx context.Context, s *Store, purpose string, change func(*sql.Tx) (T, error)) (result T, err error) {
	err = s.write(ctx, func(tx *sql.Tx) (err error) {
		result, err = change(tx)
		return err
	})
	if err != nil {
		var none T
		return none, failedTo(purpose, err)
	}
	return result, nil
}

// failedTo says what an error kept from being done. It returns nil for nil.
func failedTo(purpose string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", purpose, err)
}

// run is exec for a caller that need not know whether a row was touched.
func (s *Store) run(ctx context.Context, statement string, args ...any) error {
	_, err := s.exec(ctx, statement, args...)
	return err
}

// exec runs one statement, and reports whether it touched a row.
func (s *Store) exec(ctx context.Context, statement string, args ...any) (touched bool, err error) {
	var result sql.Result
	if s.engine.hasOneWriter() {
		err = s.write(ctx, func(tx *sql.Tx) error {
			result, err = tx.ExecContext(ctx, statement, args...)
			return err
		})
	} else {
		result, err = s.db.ExecContext(ctx, statement, args...)
	}
	if err != nil {
		return false, fmt.Errorf("write to the database: %w", err)
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// runPrepared is run for a statement that every write of an agent needs.
func (s *Store) runPrepared(ctx context.Context, d Durability, statement string, args ...any) error {
	if d == SoonOnDisk {
		defer s.engine.syncSoon()
	}
	write := func() error {
		_, err := s.poolFor(d).ExecContext(ctx, statement, args...)
		return err
	}
	if s.engine.hasOneWriter() {
		return failedTo("write to the database", s.inTurn(ctx, write))
	}
	return failedTo("write to the database", write())
}
