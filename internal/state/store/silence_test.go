//go:build slow

package store

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
)

func TestAReplicaThatFallsSilentLosesItsLocksAndItsTurnAndALiveOneDoesNot(t *testing.T) {
	url := pgtest.URL(t)
	link := pgtest.NewLink(t, url)
	silent, live, other := inPostgres(t, link.URL).open(t), inPostgres(t, url).open(t), inPostgres(t, url).open(t)
	kept, lost := got(live.Locks().Hold(t.Context(), "kept")), got(silent.Locks().Hold(t.Context(), "lost"))
	hung, failed := make(chan struct{}), make(chan error)
	go func() {
		failed <- silent.write(context.Background(), func(*sql.Tx) error {
			link.Hang()
			close(hung)
			return nil
		})
	}()
	<-hung
	testkit.Must(t, other.RevokeOutsideToken(t.Context(), "ext", time.Now()))
	if <-failed == nil {
		t.Error("a commit that never arrived succeeded")
	}

	lock(t, other, "lost")()
	testkit.WantError(t, lost.Check(), "was lost")
	testkit.Must(t, kept.Check())
	wantLocked(t, other, "kept")
}

func TestAMigrationMayTakeLongAndAnotherReplicaWaitsForIt(t *testing.T) {
	db := inPostgres(t, pgtest.URL(t))
	next := append(migrations(), fmt.Sprintf(`SELECT pg_sleep(%f)`, longestSilence.Seconds()+1))
	var replicas errgroup.Group
	for _, s := range []*Store{db.open(t), db.open(t)} {
		replicas.Go(func() error { return s.migrate(t.Context(), next) })
	}
	testkit.Must(t, replicas.Wait())
}
