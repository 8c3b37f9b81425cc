package main

import (
	"database/sql"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/testkit"
)

// BenchmarkChanges runs the whole command, from reading the configuration, on 100,000 changes.
func BenchmarkChanges(b *testing.B) {
	dir := b.TempDir()
	path := filepath.Join(dir, "gateway.yaml")
	testkit.Must(b, os.WriteFile(path, []byte("state: {dir: .}\n"), 0o600))
	fillJournal(b, dir, 100_000)
	for _, flags := range []string{"--limit=500", "--json", "--agent=rare", "--agent=busy --since=1h"} {
		b.Run(flags, func(b *testing.B) {
			for b.Loop() {
				var out strings.Builder
				root := rootCommand()
				root.SetOut(&out)
				root.SetErr(io.Discard)
				root.SetArgs(append([]string{"changes", "--config", path}, strings.Fields(flags)...))
				if testkit.Must(b, root.Execute()); !strings.Contains(out.String(), "chg_") {
					b.Fatal("no change was listed")
				}
			}
		})
	}
}

// fillJournal writes in one transaction, where Journal.Put would wait for the disk each time.
func fillJournal(b *testing.B, dir string, changes int) {
	s, err := state.Open(b.Context(), config.State{Dir: dir})
	testkit.Must(b, err)
	defer s.Close()
	db, err := sql.Open("sqlite", filepath.Join(dir, store.FileName))
	testkit.Must(b, err)
	defer db.Close()
	tx, err := db.BeginTx(b.Context(), nil)
	testkit.Must(b, err)
	now, snapshots := time.Now(), make([]byte, 2000)
	for i := range changes {
		at := now.Add(time.Duration(i-changes) * time.Second)
		c := undo.Change{ID: undo.NewID(at), Time: at, Agent: "busy", Summary: fmt.Sprintf("Publish a new post \"Junk %d\".", i)}
		if i < 10 {
			c.Agent = "rare"
		}
		heading, err := s.SealJSON("change "+c.ID, c)
		testkit.Must(b, err)
		_, err = tx.ExecContext(b.Context(), `INSERT INTO changes (id, agent, expires_at, undone_at, undone_by, heading, snapshots)
			VALUES ($1, $2, $3, 0, '', $4, $5)`, c.ID, c.Agent, now.Add(time.Hour).UnixMilli(), heading, snapshots)
		testkit.Must(b, err)
	}
	testkit.Must(b, tx.Commit())
}
