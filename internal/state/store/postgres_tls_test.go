package store

import (
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
)

func TestPlainTextToAnotherMachineMustBeAskedFor(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	t.Setenv("PGHOST", "db.example.com")
	for url, want := range map[string]bool{
		"postgres://u:p@db.example.com/g":              false,
		"postgres://u:p@a.example.com,b.example.com/g": false,
		"postgresql://localhost/g?host=db.example.com": false,
		"postgres:///g": false,
		"postgres://u:p@db.example.com/g?sslmode=prefer": true,
		"postgres://db.example.com/g?sslmode=disable":    true,
		"postgres://u:p@127.0.0.1:5432/g":                true,
		"postgres://localhost/g":                         true,
	} {
		settings, err := postgresSettings(url)
		testkit.Must(t, err)
		isPlain := func(f *pgconn.FallbackConfig) bool { return f.TLSConfig == nil }
		if got := settings.TLSConfig == nil || slices.ContainsFunc(settings.Fallbacks, isPlain); got != want {
			t.Errorf("%s may be in plain text: %t, want %t", url, got, want)
		}
	}
}

func TestADatabaseWithoutTLSIsRefusedWithTheRemedy(t *testing.T) {
	url := strings.Replace(pgtest.URL(t), "sslmode=disable", "sslmode=require", 1)
	if _, err := OpenPostgres(t.Context(), url); err == nil || !strings.Contains(err.Error(), "add sslmode=disable") {
		t.Errorf("got %v", err)
	}
}
