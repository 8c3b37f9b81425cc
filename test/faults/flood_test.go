package faults

import (
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/testkit"
)

func TestAFloodOfBadTokensFillsNoLogAndStopsNoAgent(t *testing.T) {
	g := install(t, "audit: {unauthenticated_per_second: 2}")
	revoked := g.run(t, "token", "issue", "writer")
	g.run(t, "token", "revoke", "--agent", "writer")
	g.writer = g.run(t, "token", "issue", "writer")
	g.start(t)
	expectNoLeaks := g.watchForLeaks(t)
	logged := g.log(t)

	misSigned := g.writer[:strings.LastIndex(g.writer, ".")] + g.person[strings.LastIndex(g.person, "."):]
	tokens := []string{"", "forged", misSigned, revoked, strings.Repeat("x", 8<<10)}
	targets := []string{posts, "/mcp", "/wp-json/" + strings.Repeat("%01", 2000)}
	var sent atomic.Int64
	var served atomic.Bool
	var flood sync.WaitGroup
	for _, protocol := range []string{http1, http1, http1, http2, http2, http2} {
		c := g.client(t, protocol)
		flood.Go(func() {
			defer c.CloseIdleConnections()
			for i := 0; (sent.Load() < badTokens || !served.Load()) && !t.Failed(); i++ {
				sent.Add(1)
				wantStatus(t, c.do(t.Context(), tokens[i%len(tokens)], "POST", targets[i%len(targets)], "{}"), http.StatusUnauthorized)
			}
		})
	}
	// net/http would log each of these as a failed handshake.
	for range 50 {
		connection, err := net.Dial("tcp", strings.TrimPrefix(g.url, "https://"))
		testkit.Must(t, err)
		_, _ = connection.Write([]byte("not TLS at all"))
		connection.Close()
	}
	// The flood comes from the agent's own address, and lasts until the agent is done.
	c := g.client(t, http2)
	for range 3 {
		wantStatus(t, c.do(t.Context(), g.writer, "GET", posts, ""), http.StatusOK)
		wantStatus(t, c.do(t.Context(), g.writer, "POST", posts, titled("Amid the flood")), http.StatusCreated)
	}
	served.Store(true)
	flood.Wait()
	c.CloseIdleConnections()
	expectNoLeaks()
	if added := strings.TrimPrefix(g.log(t), logged); added != "" {
		t.Errorf("the flood was logged: %.500s", added)
	}

	g.stop(t)
	counted, lines, perSecond := 0, 0, map[int64]int{}
	for _, record := range g.records(t) {
		if record.Reason != string(enforce.PrincipalUnavailable) {
			continue
		}
		counted, lines = counted+max(record.Count, 1), lines+1
		perSecond[record.Time.Unix()]++
	}
	// A second has two refusals and a count. One more allows for those that are stamped just after it ends.
	if counted != int(sent.Load()) || lines > 4*len(perSecond) {
		t.Errorf("%d refusals have %d records in %d seconds, which count %d", sent.Load(), lines, len(perSecond), counted)
	}
	t.Logf("%d refusals made %d records", counted, lines)
}
