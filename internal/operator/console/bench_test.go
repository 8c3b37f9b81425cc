package console_test

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/report/activity"
	"wp-agent-gateway/test/testkit"
)

const (
	benchRecords = 1_000_000
	benchChanges = 100_000
)

// addRecords writes a chain of calls spread over the last day, and a thousand chains of one record, as commands leave.
func (r *rig) addRecords() {
	var written atomic.Int64
	begin := time.Now().Add(-23 * time.Hour)
	options := audit.Options{Now: func() time.Time { return begin.Add(time.Duration(written.Load()) * (23 * time.Hour / benchRecords)) }}
	log, err := audit.Open(r.State.AuditDir, r.State.AuditKey, options)
	testkit.Must(r.t, err)
	for i := range benchRecords {
		written.Add(1)
		testkit.Must(r.t, log.Append(audit.Record{
			RequestID: fmt.Sprintf("%026d", i), Decision: []audit.Decision{audit.Allow, audit.Allow, audit.Deny}[i%3], Phase: audit.Success,
			Site: "blog", Principal: &audit.Principal{AgentID: fmt.Sprint("agent-", i%10), AuthSource: "agent_token", ActingUserID: 7},
			Door: audit.REST, Method: "GET", Route: "/wp/v2/posts/4", Parameters: jsontext.Value(`{"context":"edit"}`), Status: 200, DurationMS: 12.5,
		}))
		if i%1000 == 0 {
			command, err := audit.Open(r.State.AuditDir, r.State.AuditKey, options)
			testkit.Must(r.t, err)
			testkit.Must(r.t, command.Append(audit.Record{Decision: audit.Allow, Door: audit.Operator, Operator: "root", Action: "token.issue"}))
			testkit.Must(r.t, command.Close())
			testkit.Must(r.t, log.Commit())
		}
	}
	testkit.Must(r.t, log.Close())
}

func BenchmarkAtScale(b *testing.B) {
	r := start(b, "")
	r.addRecords()
	r.addChanges(benchChanges)
	var approval string
	for i := range 50 {
		text := strings.Repeat("A sentence of a long article, which an agent has written.\\n", 2000)
		approval = r.hold("POST", posts+"/{own_draft_post}", fmt.Sprintf(`{"status": "publish", "content": "%d %s"}`, i, text))
	}
	v := r.signIn()
	view := func(path string) func(*testing.B) {
		return func(b *testing.B) {
			var slowest time.Duration
			for b.Loop() {
				began := time.Now()
				v.get(path).is(200)
				slowest = max(slowest, time.Since(began))
			}
			b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
		}
	}
	began := time.Now()
	b.Run("activity while counting", view("/activity"))
	r.work.Wait()
	testkit.Must(b, activity.Tally(b.Context(), r.State, time.Now()))
	v.get("/activity").is(200, "<b>333333</b> deny")
	b.Logf("counting the whole log took %v", time.Since(began))

	b.Run("approvals", view("/"))
	b.Run("approval", view(approval))
	b.Run("agents", view("/agents"))
	b.Run("activity", view("/activity?since=30d"))
	b.Run("activity far back", view("/activity?before="+time.Now().Add(-20*time.Hour).UTC().Format(time.RFC3339)))
	b.Run("activity without a match", view("/activity?agent=writer"))
	b.Run("changes", view("/changes"))
	b.Run("changes without a match", view("/changes?agent=asker"))
}

// BenchmarkListMemory reports the live heap early and late in the reading that audit list does.
func BenchmarkListMemory(b *testing.B) {
	r := start(b, "")
	r.addRecords()
	live := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	for b.Loop() {
		read, before := 0, live()
		for _, err := range audit.List(b.Context(), r.State.AuditDir, audit.Filter{}) {
			testkit.Must(b, err)
			if read++; read == benchRecords/100 || read == benchRecords {
				b.ReportMetric(live()-before, fmt.Sprintf("MiB-at-%d", read))
			}
		}
	}
}
