package events

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/testkit"
)

func TestEveryKindCanBeConfiguredAndReachesOnlyThoseWhoWantIt(t *testing.T) {
	all, some := newReceiver(t), newReceiver(t)
	kinds := []Kind{Held, Accepted, Rejected, Executed, Denied, BudgetExhausted, Suspended}
	path := filepath.Join(t.TempDir(), "gateway.yaml")
	testkit.Must(t, os.WriteFile(path, fmt.Appendf(nil, `
tls: {disabled: true}
sites: {blog: {url: https://example.com}}
webhooks:
  - {url: %q, secret: %s, events: %s}
  - {url: %q, secret: %[2]s}`, all.URL, secret, strings.ReplaceAll(fmt.Sprint(kinds), " ", ", "), some.URL), 0o600))
	c, err := config.Load(path)
	testkit.Must(t, err)
	r := newRig(t, c.Webhooks...)
	o := r.open()
	for _, kind := range kinds {
		o.Emit(Event{Kind: kind, Summary: string(kind)})
	}
	r.step(o)
	testkit.Equal(t, "all", all.summaries(t), strings.Fields("held accepted rejected executed denied budget_exhausted suspended"))
	testkit.Equal(t, "by default", some.summaries(t), strings.Fields("held accepted rejected budget_exhausted suspended"))
}

func TestAnEventSurvivesARestartSealed(t *testing.T) {
	rc := newReceiver(t)
	r := newRig(t, rc.wanting(Held))
	o := r.open()
	o.Emit(Event{Kind: Held, Summary: "an embargoed title"})
	testkit.Must(t, o.Close())
	for _, name := range []string{store.FileName, store.FileName + "-wal"} {
		data, err := os.ReadFile(filepath.Join(r.dir, name))
		testkit.Must(t, err)
		if strings.Contains(string(data), "embargoed") || strings.Contains(string(data), "hunter2") {
			t.Errorf("%s holds the event or the URL in the clear", name)
		}
	}
	r.step(r.open())
	testkit.Equal(t, "summaries", rc.summaries(t), []string{"an embargoed title"})
	o.Emit(Event{Kind: Held})
	r.wantLogged("the gateway is stopping")
}

func TestADelivererAddressesTheEventsOfACommandThatKnowsNoWebhooks(t *testing.T) {
	first, second, other := newReceiver(t), newReceiver(t), newReceiver(t)
	r := newRig(t, first.wanting(Suspended), second.wanting(Suspended), other.wanting(Held))
	command := r.openWith(Options{Now: r.now})
	command.Emit(Event{Kind: Suspended, Summary: "suspended"})
	command.Emit(Event{Kind: Rejected, Summary: "unwanted"})
	testkit.Must(t, command.Close())
	r.step(r.open())
	r.step(r.open())
	testkit.Equal(t, "summaries", [][]string{first.summaries(t), second.summaries(t), other.summaries(t)}, [][]string{{"suspended"}, {"suspended"}, nil})
	testkit.Equal(t, "link", first.payloads(t)[0].Data.URL, "https://console.example/agents")
}

func TestAFullOutboxDropsWritesFirstThenTheOldestAndSaysSo(t *testing.T) {
	full, other := newReceiver(t), newReceiver(t)
	r := newRig(t, other.wanting(Executed), full.wanting(Held, Executed))
	o := r.open()
	o.storing.Lock()
	o.bound.Most = 2
	for i, kind := range []Kind{Held, Held, Executed, Held, Executed} {
		o.Emit(Event{Kind: kind, Summary: fmt.Sprint(i)})
	}
	o.storing.Unlock()
	r.step(o)
	testkit.Equal(t, "the full webhook's", full.summaries(t), []string{"1", "3"})
	testkit.Equal(t, "the other's", other.summaries(t), []string{"2", "4"})
	r.wantLogged(`webhook=webhooks[1] count=3 cause="the outbox is full"`)
}

func TestAStuckStoreBlocksNoEmitAndWritesCannotCrowdOutAHeldCall(t *testing.T) {
	r := newRig(t, newReceiver(t).wanting(Held, Executed))
	o := r.open()
	o.storing.Lock()
	for range mostInMemory {
		o.Emit(Event{Kind: Executed})
	}
	o.Emit(Event{Kind: Held})
	testkit.Equal(t, "the last in memory", o.queue.records[len(o.queue.records)-1].Kind, Held)
	o.queue.forget(len(o.queue.records))
	o.storing.Unlock()
	testkit.Must(t, o.flush())
	r.wantLogged(`count=1000 cause="they came faster than the store took them"`)
}

func TestEventsWaitInMemoryWhileTheStoreFails(t *testing.T) {
	rc := newReceiver(t)
	r := newRig(t, rc.wanting(Held))
	o := r.open()
	database := filepath.Join(r.dir, store.FileName)
	testkit.Must(t, os.Rename(database, database+".away"))
	o.Emit(Event{Kind: Held, Summary: "kept"})
	if err := o.Close(); !strings.Contains(fmt.Sprint(err), "store 1 events for webhooks") {
		t.Errorf("got %v", err)
	}
	testkit.Must(t, os.Rename(database+".away", database))
	r.step(o)
	testkit.Equal(t, "summaries", rc.summaries(t), []string{"kept"})
}

func TestADamagedEventIsDroppedAndHoldsUpNoOther(t *testing.T) {
	rc := newReceiver(t)
	webhook := rc.wanting(Held)
	r := newRig(t, webhook)
	o := r.open()
	_, err := o.state.Store.AddMessages(t.Context(), []store.Message{{Webhook: addressOf(webhook), ID: "msg_0", CreatedAt: r.now(), Sealed: []byte("junk")}}, o.bound)
	testkit.Must(t, err)
	o.Emit(Event{Kind: Held, Summary: "sound"})
	r.step(o)
	testkit.Equal(t, "summaries", rc.summaries(t), []string{"sound"})
	r.wantLogged("cannot unseal")
}

func TestAFloodIsItsFirstEventAndThenACountEachInterval(t *testing.T) {
	for _, kind := range []Kind{Denied, BudgetExhausted} {
		rc := newReceiver(t)
		r := newRig(t, rc.wanting(kind))
		o := r.open()
		emit := func(agent, reason string, times int) {
			for range times {
				o.Emit(Event{Kind: kind, Agent: agent, Reason: reason, Summary: "One by " + agent})
			}
		}
		var want []string
		after := func(d time.Duration, more ...string) {
			t.Helper()
			r.advance(d)
			r.step(o)
			want = append(want, more...)
			testkit.Equal(t, "summaries", rc.summaries(t), want)
		}
		emit("writer", "unmapped", 500)
		emit("writer", "too_large", 2)
		emit("reader", "unmapped", 1)
		after(0, "One by writer", "One by reader")
		after(59 * time.Second)
		after(time.Second, "501 more calls by writer were refused in 1m0s (2 too_large, 499 unmapped).")
		testkit.Equal(t, "the summary", rc.payloads(t)[2].Data, details{
			Agent: "writer", Summary: want[2], URL: "https://console.example/agents",
			Count: 501, Reasons: map[string]int{"too_large": 2, "unmapped": 499}, Since: r.now().Add(-time.Minute),
		})
		emit("writer", "unmapped", 1)
		after(time.Minute, "1 more call by writer was refused in 1m0s (1 unmapped).")
		after(time.Minute)
		emit("writer", "unmapped", 1)
		after(0, "One by writer")
	}
}

func TestNoDenialIsLostFromTheCounts(t *testing.T) {
	rc := newReceiver(t)
	r := newRig(t, rc.wanting(Denied))
	o := r.open()
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			for i := range 2000 {
				o.Emit(Event{Kind: Denied, Agent: fmt.Sprint(caller % 3), Reason: fmt.Sprint(i % 5)})
				if i%500 == 0 {
					r.advance(floodInterval / 2)
					o.noteFault(o.flush())
				}
			}
		})
	}
	callers.Wait()
	testkit.Must(t, o.Close())
	r.step(r.open())
	counted := 0
	for _, p := range rc.payloads(t) {
		counted += p.Data.Count
	}
	testkit.Equal(t, "denials counted", counted, 8*2000)
	if len(rc.got()) > 60 {
		t.Errorf("got %d requests for 3 agents in 16 intervals", len(rc.got()))
	}
}

func TestAnUnwantedEventAllocatesNothing(t *testing.T) {
	o := newRig(t, newReceiver(t).wanting(Held)).open()
	testkit.Equal(t, "allocations", testing.AllocsPerRun(1000, func() { o.Emit(Event{Kind: Executed, Summary: "A write."}) }), 0)
}

func BenchmarkEmit(b *testing.B) {
	o := newRig(b, newReceiver(b).wanting(Denied)).open()
	for name, kind := range map[string]Kind{"unwanted": Executed, "flood": Denied} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				o.Emit(Event{Kind: kind, Agent: "writer", Reason: "unmapped", Summary: "The route is not mapped."})
			}
		})
	}
}
