package faults

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/untidy"
)

// raw is a site that writes a beginning to the bare connection, and then goes on with more.
func raw(beginning string, more func(*net.TCPConn)) untidy.Condition {
	return untidy.Behind(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		connection, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			panic(err)
		}
		defer connection.Close()
		_, _ = io.WriteString(connection, beginning)
		more(connection.(*net.TCPConn))
	})
}

func repeat(w io.Writer, text string) {
	for block := []byte(strings.Repeat(text, 1000)); ; {
		if _, err := w.Write(block); err != nil {
			return
		}
	}
}

func endless(text string) func(*net.TCPConn) { return func(c *net.TCPConn) { repeat(c, text) } }

func TestASickSiteIsNamedLeaksNothingAndIsUsedAgain(t *testing.T) {
	const ok, gzipped = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n", "Content-Encoding: gzip\r\n\r\n"
	const unavailable, misbehaved = enforce.SiteUnavailable, enforce.SiteMisbehaved
	const incomplete, late = "before its reply was complete", "limits.site_timeout"
	g := install(t, "limits: {reply: 1MiB, site_timeout: 3s, site_refresh: 1h}")
	g.start(t)
	expectNoLeaks := g.watchForLeaks(t)
	c := g.client(t, http2)
	for _, row := range []struct {
		name      string
		condition untidy.Condition
		reason    enforce.Reason
		cause     string
	}{
		{"down", untidy.Down, unavailable, "refused the connection"},
		{"a reset in mid-reply", raw(ok+"Content-Length: 99\r\n\r\n[", func(c *net.TCPConn) { _ = c.SetLinger(0) }), unavailable, incomplete},
		{"a hang in mid-reply", raw(ok+"\r\n[", func(c *net.TCPConn) { _, _ = io.Copy(io.Discard, c) }), unavailable, late},
		{"an endless body", raw(ok+"\r\n[", endless("1,")), misbehaved, "limits.reply"},
		{"an endlessly inflating body", raw(ok+gzipped, func(c *net.TCPConn) { repeat(gzip.NewWriter(c), " ") }), misbehaved, "limits.reply"},
		{"endless headers", raw(ok, endless("X-More: more\r\n")), unavailable, incomplete},
	} {
		t.Run(row.name, func(t *testing.T) {
			row.condition(t, g.wp)
			outcome := "may have happened"
			if row.name == "down" {
				outcome = "Nothing was changed"
			}
			var calls sync.WaitGroup
			calls.Go(func() {
				wantRefusal(t, c.do(t.Context(), g.writer, "GET", posts, ""), row.reason, row.cause, "Nothing was changed")
			})
			wantRefusal(t, c.do(t.Context(), g.writer, "POST", posts, titled("New")), row.reason, row.cause, outcome)
			calls.Wait()
		})
		wantStatus(t, c.do(t.Context(), g.writer, "GET", posts, ""), http.StatusOK)
	}
	c.CloseIdleConnections()
	expectNoLeaks()
}

func TestAHungSiteGetsOneAgentsShareOfCallsAndItsNeighbourWorksOn(t *testing.T) {
	const running, waiting, surplus = 25, 128, 5
	g := install(t, "limits: {site_timeout: 1h, site_refresh: 1h}")
	g.start(t)
	expectNoLeaks := g.watchForLeaks(t)
	var arrived atomic.Int32
	hung, recoverSite := context.WithCancel(t.Context())
	g.wp.Through(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		arrived.Add(1)
		<-hung.Done()
		w.Header().Set("Connection", "close")
		w.WriteHeader(http.StatusBadGateway)
	})
	upload := []string{"Content-Type", "text/plain", "Content-Disposition", "attachment; filename=a.txt"}
	draft := g.wp.Expand(posts + "/{own_draft_post}")

	// The first to hang has the lock of the post that the neighbour will edit.
	c, replies := g.client(t, http2), make(chan gatewaytest.Reply, running+waiting+surplus)
	go func() { replies <- c.do(t.Context(), g.writer, "POST", draft, titled("Hung")) }()
	testkit.Eventually(t, "the look-up", func() bool { return arrived.Load() == 1 })
	for i := 1; i < cap(replies); i++ {
		go func() {
			switch i % 3 {
			case 0:
				replies <- c.do(t.Context(), g.writer, "GET", posts, "")
			case 1:
				replies <- c.do(t.Context(), g.writer, "POST", posts, titled(fmt.Sprint(i)))
			case 2:
				replies <- c.do(t.Context(), g.writer, "POST", media, fmt.Sprint(i), upload...)
			}
		}()
	}
	for range surplus {
		wantRefusal(t, <-replies, enforce.SiteUnavailable, "max_waiting")
	}
	testkit.Eventually(t, "the slots to fill", func() bool { return arrived.Load() >= running })

	wantStatus(t, c.do(t.Context(), g.neighbour, "GET", posts, ""), http.StatusOK)
	wantStatus(t, c.do(t.Context(), g.neighbour, "POST", draft, titled("Next door")), http.StatusOK)
	wantStatus(t, c.do(t.Context(), g.neighbour, "POST", media, "next door", upload...), http.StatusCreated)
	wantStatus(t, g.adminGet(t, "/readyz"), http.StatusOK)
	if arrived.Load() != running || len(replies) > 0 {
		t.Errorf("%d calls reached the site, and %d too many were answered", arrived.Load(), len(replies))
	}

	recoverSite()
	for range running + waiting {
		wantRefusal(t, <-replies, enforce.SiteUnavailable, "status 502")
	}
	c.CloseIdleConnections()
	expectNoLeaks()
}
