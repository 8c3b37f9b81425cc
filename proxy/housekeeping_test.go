package proxy

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/testkit"
)

func TestAClockThatLeapsAheadDeletesNothingEarly(t *testing.T) {
	const day = 24 * time.Hour
	ctx, now, path := t.Context(), time.Now(), filepath.Join(t.TempDir(), "gateway.yaml")
	testkit.Must(t, os.WriteFile(path, []byte(`{tls: {disabled: true}, sites: {blog: {url: "http://127.0.0.1"}}, agents: {a: {}}, audit: {keep: 30d, rotate_size: 1B}}`), 0o600))
	cfg, err := config.Load(path)
	testkit.Must(t, err)
	g, err := New(ctx, cfg, Options{Visiting: true})
	testkit.Must(t, err)
	defer g.Close()
	db := g.state.Store
	for range 2 { // The second closes the first one's file.
		testkit.Must(t, g.audit.Commit(audit.Record{Decision: audit.Deny}))
	}
	testkit.Must(t, db.PutChange(ctx, store.Change{ID: "c", ExpiresAt: now.Add(30 * day), Heading: []byte("h")}, []byte("s"), store.OnDisk))

	keepsAll := func(clock time.Time, want bool) {
		t.Helper()
		testkit.Must(t, g.sweepStore(ctx, clock))
		testkit.Must(t, g.removeOldAudit(ctx, clock))
		changes, err := db.Changes(ctx, "", "", "~", now, 1)
		testkit.Must(t, err)
		first, err := filepath.Glob(filepath.Join(g.state.AuditDir, "*.000000000001.jsonl"))
		testkit.Must(t, err)
		testkit.Equal(t, "the change is kept", len(changes) == 1, want)
		testkit.Equal(t, "the first audit file is kept", len(first) == 1, want)
	}
	keepsAll(now, true)
	keepsAll(now.Add(365*day), true)
	keepsAll(now.Add(365*day), true)
	for range 24 * 60 {
		testkit.Must(t, db.NoteTime(ctx, now.Add(365*day)))
	}
	keepsAll(now.Add(365*day), false)
}
