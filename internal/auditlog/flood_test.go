package auditlog

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/testkit"
)

func TestALastingFloodGetsAMinutesWorthOfShortRecordsAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		l := openOn(t, new(disk), dir, Options{UnauthenticatedPerSecond: 1})
		for range 2 {
			for range 100 {
				testkit.Must(t, l.AppendUnauthenticated(audit.Record{Decision: audit.Deny, Route: strings.Repeat("/long", 1000)}))
				time.Sleep(time.Second)
			}
			time.Sleep(time.Hour - 100*time.Second)
		}
		testkit.Must(t, l.Close())
		own, counted := 0, 0
		for _, entry := range listed(t, dir, audit.Filter{Decision: audit.Deny}) {
			if counted += entry.Count; entry.Count == 0 {
				own++
			}
			if len(entry.Route) > maxName+len(ellipsis) {
				t.Fatalf("a stranger's route takes %d bytes", len(entry.Route))
			}
		}
		if own != 120 || counted != 80 {
			t.Errorf("%d refusals have a record, and %d are counted", own, counted)
		}
	})
}
