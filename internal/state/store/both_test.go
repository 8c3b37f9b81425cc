package store

import (
	"testing"

	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
)

// database is one empty database. Each Store that is opened on it stands for a process or a replica.
type database struct {
	tryOpen func() (*Store, error)
}

func (d database) open(t *testing.T) *Store {
	t.Helper()
	s, err := d.tryOpen()
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, s.Close()) })
	return s
}

func inSQLite(t *testing.T, dir string) database {
	return database{func() (*Store, error) { return Open(t.Context(), dir) }}
}

func inPostgres(t *testing.T, url string) database {
	return database{func() (*Store, error) { return OpenPostgres(t.Context(), url) }}
}

// onBoth runs a test on SQLite and on PostgreSQL.
func onBoth(t *testing.T, test func(t *testing.T, db database)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, inSQLite(t, t.TempDir())) })
	t.Run("postgres", func(t *testing.T) { test(t, inPostgres(t, pgtest.URL(t))) })
}
