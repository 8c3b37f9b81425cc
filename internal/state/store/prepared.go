package store

import (
	"context"
	"database/sql"
	"sync"
)

// preparedDB parses each statement once for each connection, since SQLite takes longer to parse
// a small one than to run it. It keeps them all, so it is only for statements of a fixed text.
type preparedDB struct {
	*sql.DB
	statements sync.Map // by text, an *sql.Stmt
}

func (db *preparedDB) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if known, ok := db.statements.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	statement, err := db.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	known, overtaken := db.statements.LoadOrStore(query, statement)
	if overtaken {
		err = statement.Close()
	}
	return known.(*sql.Stmt), err
}

func (db *preparedDB) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := db.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args...)
}

func (db *preparedDB) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	statement, err := db.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, args...)
}

func (db *preparedDB) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	statement, err := db.statement(ctx, query)
	if err != nil {
		return db.DB.QueryRowContext(ctx, query, args...) // Only database/sql can put the error in a Row.
	}
	return statement.QueryRowContext(ctx, args...)
}
