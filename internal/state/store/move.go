package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	sqlite3 "modernc.org/sqlite/lib"
)

// MovedSuffix ends the name of a SQLite database whose contents have been moved.
const MovedSuffix = ".moved"

// seededTables have rows in a database that has never been used.
func seededTables() []string { return []string{"schema_versions", "revisions"} }

// MoveTo copies every table of this SQLite database into an unused PostgreSQL one, all or
// nothing, and returns the number of rows. It then renames the file, so that nothing
// goes on with the old copy. No other process may have it open.
func (s *Store) MoveTo(ctx context.Context, target *Store) (rows int, err error) {
	file, ok := s.engine.(databaseFile)
	if !ok {
		return 0, errors.New("only a SQLite database can be moved")
	}
	s.db.SetMaxOpenConns(1)
	s.unsynced.SetMaxIdleConns(0)
	source, err := s.db.Conn(ctx)
	if err != nil {
		return 0, err
	}
	defer source.Close()
	// Leaving WAL fails while another process has the file open, and puts everything in that one file.
	_, err = source.ExecContext(ctx, `PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE; COMMIT`)
	if resultCode(err) == sqlite3.SQLITE_BUSY {
		return 0, fmt.Errorf("%s is in use: stop the gateway first", file.path)
	} else if err != nil {
		return 0, err
	}
	tables, err := tablesOf(ctx, source)
	if err != nil {
		return 0, err
	}
	err = target.write(ctx, func(tx *sql.Tx) error {
		for _, table := range tables {
			if err := makeRoom(ctx, tx, table); err != nil {
				return err
			}
			copied, err := copyTable(ctx, source, tx, table)
			if err != nil {
				return fmt.Errorf("copy the table %s: %w", table, err)
			}
			rows += copied
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	if err := os.Rename(file.path, file.path+MovedSuffix); err != nil {
		return rows, fmt.Errorf("the state is in PostgreSQL now, but the old copy is still in place: %w", err)
	}
	return rows, nil
}

func tablesOf(ctx context.Context, sqlite querier) ([]string, error) {
	return collect(ctx, sqlite, func(name *string) []any {
		return []any{name}
	}, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid`)
}

func makeRoom(ctx context.Context, tx *sql.Tx, table string) error {
	if slices.Contains(seededTables(), table) {
		_, err := tx.ExecContext(ctx, `DELETE FROM `+quoted(table)) //nolint:gosec // a table's name cannot be a parameter
		return err
	}
	var used bool
	err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM `+quoted(table)+`)`).Scan(&used)
	if used {
		return fmt.Errorf("the PostgreSQL database is not empty (its table %s has rows): name a new one in state.postgres", table)
	}
	return err
}

func copyTable(ctx context.Context, source querier, tx *sql.Tx, table string) (copied int, err error) {
	batch := inserter{q: tx}
	err = eachRow(ctx, source, func(rows *sql.Rows) error {
		columns, err := rows.Columns()
		if err != nil {
			return err
		}
		values, into, names := make([]any, len(columns)), make([]any, len(columns)), make([]string, len(columns))
		for i, column := range columns {
			into[i], names[i] = &values[i], quoted(column)
		}
		if err := rows.Scan(into...); err != nil {
			return err
		}
		for i, value := range values {
			if blob, ok := value.([]byte); ok && blob == nil { // empty, which is not NULL
				values[i] = []byte{}
			}
		}
		batch.into = quoted(table) + " (" + strings.Join(names, ", ") + ")"
		copied++
		return batch.add(ctx, values...)
	}, `SELECT * FROM `+quoted(table))
	if err != nil {
		return 0, err
	}
	return copied, batch.flush(ctx)
}

func quoted(name string) string { return pgx.Identifier{name}.Sanitize() }
