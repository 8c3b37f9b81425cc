package pgtest

import (
	"testing"

	"wp-agent-gateway/test/testkit"

	"github.com/jackc/pgx/v5"
)

// Statements returns how often the server has run each statement in a database, by its own count.
func Statements(tb testing.TB, database string) map[string]int {
	tb.Helper()
	conn, err := pgx.Connect(tb.Context(), database)
	testkit.Must(tb, err)
	defer conn.Close(tb.Context())
	if _, err := conn.Exec(tb.Context(), `CREATE EXTENSION IF NOT EXISTS pg_stat_statements`); err != nil {
		tb.Fatal(err)
	}
	rows, _ := conn.Query(tb.Context(), `SELECT query, calls FROM pg_stat_statements JOIN pg_database ON oid = dbid
		WHERE datname = current_database() AND query NOT LIKE '%pg_stat_statements%'`)
	counts := map[string]int{}
	var query string
	var calls int
	if _, err := pgx.ForEachRow(rows, []any{&query, &calls}, func() error {
		counts[query] += calls
		return nil
	}); err != nil {
		tb.Fatal(err)
	}
	return counts
}
