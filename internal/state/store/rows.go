package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"wp-agent-gateway/internal/memory/inflight"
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

// collectMap is collect for rows that each have a key and a value.
func collectMap[V any](ctx context.Context, q querier, columns func(key *string, value *V) []any, query string, args ...any) (map[string]V, error) {
	all := map[string]V{}
	err := eachRow(ctx, q, func(rows *sql.Rows) error {
		var key string
		var value V
		err := rows.Scan(columns(&key, &value)...)
		all[key] = value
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
	err = s.db.QueryRowContext(ctx, query, args...).Scan(&value)
	return value, failedTo("read from the database", err)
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

// sealedCopies is how many times over a sealed value is held while it is read, opened, decoded and shown.
const sealedCopies = 5

// takeRoom counts a value against the request's memory before it is read, since it may be as large as a body or a reply.
// row is a table and its WHERE clause.
func (s *Store) takeRoom(ctx context.Context, column, row string, args ...any) error {
	var size int64
	if err := s.prepared.QueryRowContext(ctx, `SELECT COALESCE(length(`+column+`), 0) FROM `+row, args...).Scan(&size); err != nil {
		return err
	}
	return inflight.From(ctx).Take(ctx, sealedCopies*size)
}

// countedBlob reads a value once there is memory for it.
func (s *Store) countedBlob(ctx context.Context, column, row string, args ...any) ([]byte, error) {
	if err := s.takeRoom(ctx, column, row, args...); err != nil {
		return nil, fmt.Errorf("read from the database: %w", err)
	}
	return s.blob(ctx, `SELECT `+column+` FROM `+row, args...)
}

const (
	batchValues = 1000
	batchBytes  = 1 << 20
)

// inserter adds many rows in few round trips. Call flush after the last.
type inserter struct {
	q interface {
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	}
	// into names the table and its columns, and suffix ends the statement.
	into, suffix string

	rows   []string
	values []any
	bytes  int
}

func (b *inserter) add(ctx context.Context, row ...any) error {
	marks := make([]string, len(row))
	for i, value := range row {
		if blob, ok := value.([]byte); ok {
			b.bytes += len(blob)
		}
		b.values = append(b.values, value)
		marks[i] = fmt.Sprintf("$%d", len(b.values))
	}
	b.rows = append(b.rows, "("+strings.Join(marks, ", ")+")")
	if len(b.values) < batchValues && b.bytes < batchBytes {
		return nil
	}
	return b.flush(ctx)
}

func (b *inserter) flush(ctx context.Context) error {
	if len(b.rows) == 0 {
		return nil
	}
	_, err := b.q.ExecContext(ctx, "INSERT INTO "+b.into+" VALUES "+strings.Join(b.rows, ", ")+" "+b.suffix, b.values...)
	b.rows, b.values, b.bytes = nil, nil, 0
	return err
}
