package store

import (
	"database/sql"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/test/testkit"
)

func open(t *testing.T, dir string) *Store {
	t.Helper()
	return inSQLite(t, dir).open(t)
}

func TestFilesArePrivateAndStayInADirectoryWithAnyName(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my state?mode=ro#100%2f é")
	testkit.Must(t, os.Mkdir(dir, 0o755))
	open(t, dir)
	for _, suffix := range []string{"", "-wal", "-shm"} {
		info, err := os.Stat(filepath.Join(dir, FileName+suffix))
		testkit.Must(t, err)
		if info.Mode() != 0o600 {
			t.Errorf("%s has mode %v", info.Name(), info.Mode())
		}
	}
}

func TestCommitsAreDurableAndTheCacheIsSmall(t *testing.T) {
	s := open(t, t.TempDir())
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2", "cache_size": "-256"} {
		var got string
		testkit.Must(t, s.db.QueryRowContext(t.Context(), "PRAGMA "+pragma).Scan(&got))
		if got != want {
			t.Errorf("%s = %s, want %s", pragma, got, want)
		}
	}
}

func TestOpeningWaitsForAnotherWriterOfANewDatabase(t *testing.T) {
	dir := t.TempDir()
	other, err := sql.Open("sqlite", filepath.Join(dir, FileName)+"?_txlock=immediate")
	testkit.Must(t, err)
	defer other.Close()
	tx, err := other.BeginTx(t.Context(), nil)
	testkit.Must(t, err)
	time.AfterFunc(100*time.Millisecond, func() { _ = tx.Rollback() })
	if id, err := open(t, dir).InstallationID(t.Context()); id != "" || err != nil {
		t.Errorf("InstallationID = %q, %v; want a new, empty store", id, err)
	}
}

func TestMigrationsRunOnceInOrderAndANewerSchemaIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s := db.open(t)
		next := append(migrations(), `CREATE TABLE later (n INTEGER)`, `INSERT INTO later VALUES (1)`)

		testkit.WantError(t, s.migrate(t.Context(), append(next[:len(next):len(next)], `NONSENSE`)), "migrate to schema version")
		db.open(t) // nothing of the failed upgrade is left

		testkit.Must(t, s.migrate(t.Context(), next))
		testkit.Must(t, s.migrate(t.Context(), next))
		var rows int
		testkit.Must(t, s.db.QueryRowContext(t.Context(), `SELECT COUNT(*) FROM later`).Scan(&rows))
		if rows != 1 {
			t.Errorf("the last step ran %d times", rows)
		}
		_, err := db.tryOpen()
		testkit.WantError(t, err, "run the newer release")
	})
}

func TestAFileThatIsNotADatabaseIsRefusedAndKept(t *testing.T) {
	dir := t.TempDir()
	path, junk := filepath.Join(dir, FileName), strings.Repeat("not a database ", 100)
	testkit.Must(t, os.WriteFile(path, []byte(junk), 0o600))
	_, err := Open(t.Context(), dir)
	testkit.WantError(t, err, "restore the file from a backup")
	if kept, _ := os.ReadFile(path); string(kept) != junk {
		t.Error("the file was changed")
	}
}

func TestARemovedDatabaseTakesNoWrites(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	testkit.Must(t, os.Remove(filepath.Join(dir, FileName)))
	testkit.WantError(t, s.AddToken(t.Context(), Token{ID: "lost"}), "removed or replaced")
}

func TestTheFirstInstallWins(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s := db.open(t)
		for _, name := range []string{"first", "second"} {
			id, err := s.Install(t.Context(), name, SigningKey{ID: name, Sealed: []byte("007")})
			testkit.Must(t, err)
			keys, err := s.SigningKeys(t.Context())
			testkit.Must(t, err)
			if id != "first" || len(keys) != 1 || keys[0].ID != "first" || string(keys[0].Sealed) != "007" {
				t.Errorf("after installing %s: id %q, keys %v", name, id, keys)
			}
		}
	})
}

func TestEachChangeToTokensIsANewRevisionAndRevocationsOmitTheExpired(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, ctx, now := db.open(t), t.Context(), time.Now()
		seen := map[string]bool{}
		revised := func(err error) {
			t.Helper()
			testkit.Must(t, err)
			revision, err := s.TokenRevision(ctx)
			testkit.Must(t, err)
			if seen[revision] {
				t.Error("the revision is not new")
			}
			seen[revision] = true
		}
		revised(nil)
		for id, ttl := range map[string]time.Duration{"live": time.Hour, "by id": time.Hour, "by agent": time.Hour, "expired": 0} {
			revised(s.AddToken(ctx, Token{ID: id, Agent: id, IssuedAt: now, ExpiresAt: now.Add(ttl)}))
		}
		_, err := s.RevokeToken(ctx, "by id", now)
		revised(err)
		_, err = s.RevokeAgentTokens(ctx, "by agent", now)
		revised(err)

		got, err := s.Revocations(ctx, now)
		testkit.Must(t, err)
		if want := map[string]bool{"live": false, "by id": true, "by agent": true}; !maps.Equal(got, want) {
			t.Errorf("Revocations = %v, want %v", got, want)
		}
	})
}
