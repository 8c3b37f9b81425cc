package store

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
)

// dump prints a table's rows, with each value's type.
func dump(t *testing.T, s *Store, table string) (lines []string) {
	t.Helper()
	testkit.Must(t, eachRow(t.Context(), s.db, func(rows *sql.Rows) error {
		values := make([]any, len(got(rows.Columns())))
		for i := range values {
			values[i] = new(any)
		}
		line, err := "", rows.Scan(values...)
		for _, value := range values {
			line += fmt.Sprintf("%T %[1]x,", *value.(*any))
		}
		lines = append(lines, line)
		return err
	}, "SELECT * FROM "+table))
	slices.Sort(lines)
	return lines
}

func TestAMoveCopiesEveryTableExactlyOrNothing(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	source, target := got(Open(ctx, dir)), inPostgres(t, pgtest.URL(t)).open(t)
	populate(t, source, time.Now())
	// A table that a later release adds needs no word in the move.
	next := append(migrations(), `CREATE TABLE later (n INTEGER NOT NULL, note TEXT)`)
	testkit.Must(t, source.migrate(ctx, next))
	got(source.exec(ctx, `WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 1200) INSERT INTO later SELECT n << 32, NULL FROM up`))
	want, rows := map[string][]string{}, 0
	for _, table := range got(tablesOf(ctx, source.db)) {
		want[table] = dump(t, source, table)
		rows += len(want[table])
	}

	_, err := source.MoveTo(ctx, target)
	testkit.WantError(t, err, `"later" does not exist`)
	testkit.Equal(t, "tokens after a failure at the last table", count(t, target.db, "tokens"), 0)

	testkit.Must(t, target.migrate(ctx, next))
	testkit.Equal(t, "rows", got(source.MoveTo(ctx, target)), rows)
	testkit.Must(t, source.Close())
	for table, lines := range want {
		if moved := dump(t, target, table); !slices.Equal(moved, lines) {
			t.Errorf("%s has %.300v, want %.300v", table, moved, lines)
		}
	}

	// The old file is whole by itself, and cannot be moved over what is there.
	again := t.TempDir()
	testkit.Must(t, os.Rename(filepath.Join(dir, FileName+MovedSuffix), filepath.Join(again, FileName)))
	old := got(sql.Open("sqlite", filepath.Join(again, FileName)))
	testkit.Equal(t, "rows in the old file", count(t, old, "later"), 1200)
	testkit.Must(t, old.Close())
	_, err = open(t, t.TempDir()).MoveTo(ctx, target)
	testkit.WantError(t, err, "is not empty")
}
