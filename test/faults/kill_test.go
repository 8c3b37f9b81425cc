package faults

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"sync"
	"testing"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

// Each write has a title of its own, which is also its Idempotency-Key.
var markedTitle = regexp.MustCompile(`write-\d+-\d+-\d+`)

type write struct{ title, target string }

func (w write) send(ctx context.Context, c client, token string) gatewaytest.Reply {
	return c.do(ctx, token, "POST", w.target, titled(w.title), "Idempotency-Key", w.title)
}

// witness stands in front of WordPress, and counts each write's arrivals.
type witness struct {
	mu       sync.Mutex
	arrivals map[string]int
	// The write that brings countdown to zero sets off then.
	countdown int
	then      func()
	underWay  int
}

func (s *witness) layer(w http.ResponseWriter, r *http.Request, origin http.Handler) {
	body, err := io.ReadAll(r.Body)
	s.mu.Lock()
	if title := markedTitle.Find(body); title != nil {
		s.arrivals[string(title)]++
		if s.countdown--; s.countdown == 0 {
			s.then()
		}
	}
	s.underWay++
	s.mu.Unlock()
	defer s.locked(func() { s.underWay-- })
	if err == nil {
		// Like PHP, the proxy goes on when the gateway has gone.
		ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
		defer cancel()
		r.Body = io.NopCloser(bytes.NewReader(body))
		origin.ServeHTTP(w, r.WithContext(ctx))
	}
}

func (s *witness) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// writeUntilKilled creates posts and edits one, from several callers, and returns the writes that got no answer.
func (g *gateway) writeUntilKilled(t *testing.T, round int) []write {
	c, cutOff := g.client(t, http1), make([]write, 6)
	var callers sync.WaitGroup
	for caller := range cutOff {
		target := []string{posts, posts, g.wp.Expand(posts + "/{own_draft_post}")}[caller%3]
		callers.Go(func() {
			for i := 0; ; i++ {
				cutOff[caller] = write{fmt.Sprintf("write-%d-%d-%d", round, caller, i), target}
				if reply := cutOff[caller].send(t.Context(), c, g.writer); reply.Status == 0 {
					return
				} else if reply.Status >= http.StatusMultipleChoices {
					t.Errorf("round %d: %v", round, reply)
					_ = g.process.Process.Kill()
				}
			}
		})
	}
	callers.Wait()
	if err := g.process.Wait(); err == nil || err.Error() != "signal: killed" {
		t.Fatalf("round %d ended with %v", round, err)
	}
	return cutOff
}

func TestKilledUnderWriteLoadItLosesNoRecordAndRepeatsNoWrite(t *testing.T) {
	g := install(t, "audit: {rotate_size: 16KiB}")
	seen := &witness{arrivals: map[string]int{}}
	g.wp.Through(t, seen.layer)
	random, unknown := rand.New(rand.NewPCG(1, 2)), 0
	g.start(t)
	for round := range kills {
		// Every other kill comes as a write arrives, when its record is newest. The rest fall anywhere.
		process, delay := g.process.Process, time.Duration(round%2*random.IntN(100))*time.Millisecond
		seen.locked(func() {
			seen.countdown, seen.then = 4+random.IntN(12), func() { time.AfterFunc(delay, func() { _ = process.Kill() }) }
		})
		cutOff := g.writeUntilKilled(t, round)
		g.run(t, "audit", "verify")

		g.start(t)
		wantStatus(t, g.adminGet(t, "/readyz"), http.StatusOK)
		c := g.client(t, http2)
		for _, w := range cutOff {
			if reply := w.send(t.Context(), c, g.writer); reply.Text("data.outcome") == "unknown" {
				unknown++
			} else if reply.Text("title.raw") != w.title {
				t.Errorf("%s, sent again: %v", w.title, reply)
			}
		}
		c.CloseIdleConnections()
	}
	g.stop(t)
	g.run(t, "audit", "verify")
	testkit.Eventually(t, "WordPress to finish", func() (idle bool) {
		seen.locked(func() { idle = seen.underWay == 0 })
		return idle
	})

	recorded := map[string]bool{}
	for _, record := range g.records(t) {
		if record.Phase == audit.Running {
			recorded[string(markedTitle.Find(record.Parameters))] = true
		}
	}
	for title, arrivals := range seen.arrivals {
		if !recorded[title] || arrivals != 1 {
			t.Errorf("%s arrived %d times; recorded: %t", title, arrivals, recorded[title])
		}
	}
	stored := g.wp.Rows(t, "SELECT DISTINCT post_title FROM wp_posts WHERE post_title LIKE 'write-%'")
	for _, row := range stored {
		if !recorded[row[0]] {
			t.Errorf("%s is stored, and has no record", row[0])
		}
	}
	if len(stored) < kills || unknown == 0 {
		t.Error("the kills did not meet any load")
	}
	t.Logf("%d kills: %d writes arrived, %d are stored, %d were cut off with an unknown outcome", kills, len(seen.arrivals), len(stored), unknown)
}
