package samples

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/jackc/pgx/v5"

	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
)

const (
	dumpFileName   = "postgres.sql"
	postgresSecret = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="
)

// ofThisServer finds a dump's comments, psql's commands and settings, which differ between releases of PostgreSQL.
var ofThisServer = regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog.set_config.*|)\n`)

func (s sample) dump(t *testing.T) {
	t.Helper()
	text, err := exec.CommandContext(t.Context(), pgtest.Program("pg_dump"), "--no-owner", "--no-privileges", "--inserts", s.postgres).Output()
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(filepath.Join(s.dir, dumpFileName), ofThisServer.ReplaceAll(text, nil), 0o600))
}

// loadDump gives a sample that has a dump a new database with what is in it.
func (s *sample) loadDump(t *testing.T) {
	t.Helper()
	statements, err := os.ReadFile(filepath.Join(s.dir, dumpFileName))
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	testkit.Must(t, err)
	s.postgres = pgtest.URL(t)
	conn, err := pgx.Connect(t.Context(), s.postgres)
	testkit.Must(t, err)
	_, err = conn.Exec(t.Context(), string(statements))
	testkit.Must(t, errors.Join(err, conn.Close(t.Context())))
}
