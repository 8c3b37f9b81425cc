// Package pgtest gives tests a real PostgreSQL: one server for each test binary,
// started on first use and on loopback, and a database for each test.
package pgtest

import (
	"crypto/rand"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"wp-agent-gateway/test/testkit"
)

var shared = sync.OnceValues(start)

// URL makes an empty database that lasts as long as the test, and returns its address, with a password.
func URL(tb testing.TB) string {
	tb.Helper()
	s := running(tb)
	name := "test_" + strings.ToLower(rand.Text())
	testkit.Must(tb, s.exec("CREATE DATABASE "+name))
	tb.Cleanup(func() {
		if err := s.exec("DROP DATABASE " + name + " WITH (FORCE)"); err != nil {
			tb.Error(err)
		}
	})
	database := s.url
	database.Path = "/" + name
	return database.String()
}

func running(tb testing.TB) *server {
	tb.Helper()
	s, err := shared()
	if err != nil {
		tb.Fatalf("start PostgreSQL: %v", err)
	}
	return s
}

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
