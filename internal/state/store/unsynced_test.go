package store

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"wp-agent-gateway/test/testkit"
)

func TestAWriteThatDoesNotWaitForTheDiskIsSeenAtOnceByOtherProcesses(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, other, now := db.open(t), db.open(t), time.Now()
		for _, text := range []string{"sent", "answered"} {
			change := Change{ID: "c", ExpiresAt: now.Add(time.Hour), Heading: []byte("h")}
			testkit.Must(t, s.PutChange(t.Context(), change, []byte(text), SoonOnDisk))
			testkit.Equal(t, "the snapshots", string(got(other.ChangeSnapshots(t.Context(), "c"))), text)
		}
	})
}

func TestOnlyWritesThatAskForItDoNotWaitForTheDisk(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s := db.open(t)
		query, want := `SHOW synchronous_commit`, "[on on off]"
		if s.engine.hasOneWriter() {
			query, want = `PRAGMA synchronous`, "[2 2 1]"
		}
		settings := make([]string, 3)
		for i, pool := range []querier{s.db, s.poolFor(OnDisk), s.poolFor(SoonOnDisk)} {
			testkit.Must(t, pool.QueryRowContext(t.Context(), query).Scan(&settings[i]))
		}
		testkit.Equal(t, query, fmt.Sprint(settings), want)
	})
}

func TestWritesWaitForTheDiskWhileTheSyncBehindThemFails(t *testing.T) {
	s := inSQLite(t, t.TempDir()).open(t)
	syncer := s.engine.(databaseFile).walSyncer
	syncer.path = filepath.Join(t.TempDir(), "wal")
	waitsAfterAWrite := func() bool {
		testkit.Must(t, s.PutChange(t.Context(), Change{ID: "c", Heading: []byte("h")}, []byte("s"), SoonOnDisk))
		syncer.syncIfDue()
		return s.poolFor(SoonOnDisk) == s.poolFor(OnDisk)
	}
	testkit.Must(t, os.Mkdir(syncer.path, 0o700))
	testkit.Equal(t, "writes wait after a failed sync", waitsAfterAWrite(), true)
	testkit.Must(t, os.Remove(syncer.path))
	testkit.Must(t, os.WriteFile(syncer.path, nil, 0o600))
	testkit.Equal(t, "writes wait after a good sync", waitsAfterAWrite(), false)
}
