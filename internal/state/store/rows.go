package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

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

// collect returns what a query finds. columns says where in a T each column goes.
func collect[T any](ctx context.Context, q querier, columns func(*T) []any, query string, args ...any) (all []T, err error) {
	err = eachRow(ctx, q, func(rows *sql.Rows) error {
		var row T
		err := rows.Scan(columns(&row)...)
		all = append(all, row)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

func first[T any](rows []T, err error) (*T, error) {
	if len(rows) == 0 {
		return nil, err
	}
	return &rows[0], err
}

func (s *Store) blob(ctx context.Context, query string, args ...any) (value []byte, err error) {
	if err := s.db.QueryRowContext(ctx, query, args...).Scan(&value); err != nil {
		return nil, fmt.Errorf("read from the database: %w", err)
	}
	return value, nil
}

// millis scans a time. Both 0 and NULL are the zero time.
type millis struct{ into *time.Time }

func (m millis) Scan(column any) error {
	var ms sql.NullInt64
	err := ms.Scan(column)
	*m.into = fromMillis(ms.Int64)
	return err
}

func fromMillis(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}

func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
