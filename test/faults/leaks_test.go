package faults

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/testkit"
)

// closing is a healthy site that keeps no connection open, so that nobody waits for idle ones to expire.
func closing(w http.ResponseWriter, r *http.Request, origin http.Handler) {
	w.Header().Set("Connection", "close")
	origin.ServeHTTP(w, r)
}

// mostDatabaseFiles is what SQLite's pool may keep open: it holds on to the descriptors of closed connections, to reuse them.
const mostDatabaseFiles = 24

var goroutinesLine = regexp.MustCompile(`(?m)^go_goroutines (\d+)$`)

// holdings is what the process has at one moment.
type holdings struct {
	goroutines, sockets, files, databaseFiles int
}

func (g *gateway) holdings(t *testing.T) (h holdings) {
	t.Helper()
	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", g.process.Process.Pid))
	testkit.Must(t, err)
	for _, descriptor := range descriptors {
		switch target, _ := os.Readlink(descriptor); {
		case strings.HasPrefix(target, "socket:"):
			h.sockets++
		case strings.Contains(target, store.FileName):
			h.databaseFiles++
		case strings.HasPrefix(target, g.path("state")):
			h.files++
		}
	}
	line := goroutinesLine.FindSubmatch(g.adminGet(t, "/metrics").Body)
	if line == nil {
		t.Fatal("the metrics lack go_goroutines")
	}
	h.goroutines, err = strconv.Atoi(string(line[1]))
	testkit.Must(t, err)
	return h
}

// watchForLeaks returns the check that the gateway, which has just started, is at rest again:
// it has its two listeners, the audit log's file, its notice to commands, and no more goroutines than now.
func (g *gateway) watchForLeaks(t *testing.T) (expectNone func()) {
	t.Helper()
	c := g.client(t, http1)
	wantStatus(t, c.do(t.Context(), g.writer, "GET", posts, ""), http.StatusOK)
	wantStatus(t, c.do(t.Context(), g.neighbour, "GET", posts, ""), http.StatusOK)
	c.CloseIdleConnections()
	var rest holdings
	testkit.Eventually(t, "the gateway to come to rest", func() bool {
		rest = g.holdings(t)
		return rest.sockets == 2
	})
	// Gathering the metrics takes a varying number of goroutines itself, so the median counts.
	counts := make([]int, 9)
	for i := range counts {
		counts[i] = g.holdings(t).goroutines
	}
	slices.Sort(counts)
	rest.goroutines = counts[len(counts)/2]
	return func() {
		t.Helper()
		for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(100 * time.Millisecond) {
			now := g.holdings(t)
			if now.goroutines <= rest.goroutines && now.sockets == 2 && now.files <= 2 && now.databaseFiles <= mostDatabaseFiles {
				return
			} else if time.Now().After(deadline) {
				_ = g.process.Process.Signal(syscall.SIGQUIT) // which logs its goroutines
				_ = g.process.Wait()
				t.Fatalf("the gateway holds %+v, and held %+v before", now, rest)
			}
		}
	}
}

func TestManyReloadsLeakNothing(t *testing.T) {
	g := install(t, "")
	g.start(t)
	expectNoLeaks := g.watchForLeaks(t)
	g.wp.Through(t, func(w http.ResponseWriter, r *http.Request, origin http.Handler) { origin.ServeHTTP(w, r) })
	c := g.client(t, http2)
	for i := 1; i <= reloads; i++ {
		testkit.Must(t, g.process.Process.Signal(syscall.SIGHUP))
		testkit.Eventually(t, "the reload", func() bool { return strings.Count(g.log(t), "msg=reloaded") >= i })
		if i%5 == 0 {
			wantStatus(t, c.do(t.Context(), g.writer, "GET", posts, ""), http.StatusOK)
		}
	}
	c.CloseIdleConnections()
	expectNoLeaks()
}
