package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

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
