package faults

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/testkit"
)

// smallDisk is one tmpfs for all of the state, in a mount namespace that outlasts the gateway.
type smallDisk struct {
	*gateway
	// enter runs a command there, and state is the directory as seen from outside.
	enter []string
	state string
}

func (g *gateway) onSmallDisk(t *testing.T, size int) *smallDisk {
	t.Helper()
	holder := exec.Command("unshare", "--map-root-user", "--mount", "sh", "-ec", fmt.Sprintf(`
		mv state seed
		mkdir state
		mount -t tmpfs -o size=%d,mode=700 state state
		cp -a seed/. state
		echo
		exec sleep infinity`, size))
	holder.Dir, holder.Stderr, holder.SysProcAttr = g.dir, os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	ready, err := holder.StdoutPipe()
	testkit.Must(t, errors.Join(err, holder.Start()))
	t.Cleanup(func() {
		_ = holder.Process.Kill()
		_ = holder.Wait()
	})
	_, err = ready.Read(make([]byte, 1))
	testkit.Must(t, err)
	pid := strconv.Itoa(holder.Process.Pid)
	return &smallDisk{g, []string{"nsenter", "--target", pid, "--user", "--mount", "--wd", "--preserve-credentials"}, "/proc/" + pid + "/root" + g.path("state")}
}

// command returns all that a command prints on the disk, and requires that it succeeds.
func (d *smallDisk) command(t *testing.T, args ...string) string {
	t.Helper()
	args = slices.Concat(d.enter, []string{binary}, args)
	output, err := exec.CommandContext(t.Context(), args[0], args[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args[len(d.enter):], err, output)
	}
	return string(output)
}

// leave fills the disk until just that much is free.
func (d *smallDisk) leave(t *testing.T, free int64) {
	t.Helper()
	filler, err := os.OpenFile(d.state+"/filler", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	testkit.Must(t, err)
	defer filler.Close()
	for err == nil && (free == 0 || d.free(t) > free) {
		_, err = filler.Write(make([]byte, 64<<10))
	}
	if err != nil && !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
}

func (d *smallDisk) free(t *testing.T) int64 {
	t.Helper()
	var disk syscall.Statfs_t
	testkit.Must(t, syscall.Statfs(d.state, &disk))
	return int64(disk.Bavail * uint64(disk.Bsize))
}

func (d *smallDisk) records(t *testing.T, filter audit.Filter) (records []audit.Record) {
	t.Helper()
	for entry, err := range audit.List(t.Context(), d.state+"/audit", filter) {
		testkit.Must(t, err)
		records = append(records, entry.Record)
	}
	return records
}

// metric adds up the series that match.
func (g *gateway) metric(t *testing.T, pattern string) (sum int) {
	t.Helper()
	for _, line := range regexp.MustCompile(`(?m)^`+pattern+`.* (\S+)$`).FindAllSubmatch(g.adminGet(t, "/metrics").Body, -1) {
		value, err := strconv.ParseFloat(string(line[1]), 64)
		testkit.Must(t, err)
		sum += int(value)
	}
	return sum
}

func TestAnAgentCanBeStoppedOnAFullDisk(t *testing.T) {
	g := install(t, "")
	d := g.onSmallDisk(t, 8<<20)
	// The disk is filled anew each time, as by a program that goes on writing.
	stop := func(wantAction, agent string, args ...string) {
		t.Helper()
		d.leave(t, 0)
		d.command(t, args...)
		if !slices.ContainsFunc(d.records(t, audit.Filter{Agent: agent}), func(r audit.Record) bool { return r.Action == wantAction }) {
			t.Errorf("%v succeeded, and has no record", args)
		}
	}
	stop("agent.suspend", "person", "agent", "suspend", "person")
	stop("token.revoke", "neighbour", "token", "revoke", "--agent", "neighbour")

	testkit.Must(t, os.Remove(d.state+"/filler"))
	g.start(t, d.enter...)
	c := g.client(t, http2)
	refusedFor := func(token string, reason enforce.Reason) {
		t.Helper()
		testkit.Eventually(t, string(reason), func() bool { return c.do(t.Context(), token, "GET", posts, "").Reason() == reason })
	}
	refusedFor(g.person, enforce.AgentSuspended)
	refusedFor(g.neighbour, enforce.PrincipalUnavailable)
	wantStatus(t, c.do(t.Context(), g.writer, "GET", posts, ""), http.StatusOK)

	d.leave(t, 0)
	refusedFor(g.writer, enforce.Unavailable)
	stop("agent.suspend", "writer", "agent", "suspend", "writer")
	d.leave(t, 0)
	refusedFor(g.writer, enforce.AgentSuspended)
	stop("token.revoke", "writer", "token", "revoke", "--agent", "writer")
	d.leave(t, 0)
	refusedFor(g.writer, enforce.PrincipalUnavailable)

	// Without its reserve, a command says that it has done nothing.
	testkit.Must(t, os.RemoveAll(d.state+"/reserve"))
	d.leave(t, 0)
	args := slices.Concat(d.enter, []string{binary, "agent", "suspend", "neighbour"})
	if output, err := exec.CommandContext(t.Context(), args[0], args[1:]...).CombinedOutput(); err == nil || !bytes.Contains(output, []byte("neighbour was not suspended")) {
		t.Errorf("without a reserve: %v\n%s", err, output)
	}

	testkit.Must(t, os.Remove(d.state+"/filler"))
	g.stop(t)
	d.command(t, "audit", "verify")
}

// wantEveryDenialInTheLog stops the gateway, and compares the log with the metrics.
func (d *smallDisk) wantEveryDenialInTheLog(t *testing.T, agent string, since time.Time) {
	t.Helper()
	decided, onlyCounted := d.metric(t, `gateway_decisions_total\{agent="`+agent+`",decision="deny"`), d.metric(t, `gateway_audit_counted_total\{agent="`+agent+`"`)
	d.stop(t)
	own, counted := 0, 0
	for _, r := range d.records(t, audit.Filter{Agent: agent, Decision: audit.Deny, Since: since}) {
		if counted += r.Count; r.Count == 0 {
			own++
		}
	}
	if own+counted != decided || counted != onlyCounted || counted == 0 {
		t.Errorf("of %d denials, %d have a record and %d are counted; the metric says %d", decided, own, counted, onlyCounted)
	}
	d.command(t, "audit", "verify")
	if list := d.command(t, "audit", "list", "--agent", agent); !strings.Contains(list, "only counted") {
		t.Errorf("the list does not show the counts, and ends in %s", list[max(0, len(list)-300):])
	}
}

// bulkyBatch is refused, and each of its 25 items gets as large a record as there is.
func bulkyBatch() string {
	item := fmt.Sprintf(`{"method":"POST","path":"/wp/v2/posts","body":{"status":"publish","content":"%s"}}`, strings.Repeat("\x7f", 5000))
	return `{"requests":[` + strings.Repeat(item+",", 24) + item + `]}`
}

func TestRefusalsWithinTheLimitsChangeNothingOnASmallDisk(t *testing.T) {
	const batches, singles = 60, 940
	g := install(t, "")
	d := g.onSmallDisk(t, 64<<20)
	g.start(t, d.enter...)
	c, before := g.client(t, http2), d.free(t)
	for range batches {
		wantRefusal(t, c.do(t.Context(), g.writer, "POST", "/wp-json/batch/v1", bulkyBatch()), enforce.CapabilityNotPermitted)
	}
	for range singles {
		wantRefusal(t, c.do(t.Context(), g.writer, "POST", posts, `{"status":"publish"}`), enforce.CapabilityNotPermitted)
	}
	wantStatus(t, c.do(t.Context(), g.writer, "POST", posts, titled("After the refusals")), http.StatusCreated)
	if alerting := g.metric(t, "gateway_audit_counted_total") + g.metric(t, "gateway_disk_low"); alerting > 0 {
		t.Error("an alert would fire")
	}
	c.CloseIdleConnections()
	g.stop(t)
	denials := d.records(t, audit.Filter{Agent: "writer", Decision: audit.Deny})
	if len(denials) != 25*batches+singles || slices.ContainsFunc(denials, func(r audit.Record) bool { return r.Count > 0 }) {
		t.Errorf("%d records do not show each of %d denials", len(denials), 25*batches+singles)
	}
	if used := before - d.free(t); used < 7<<20 {
		t.Errorf("the refusals took %d bytes, which is not near their limit", used)
	}
}

func TestAnAgentThatLoopsOnRefusalsDoesNotFillTheDisk(t *testing.T) {
	batch := bulkyBatch()
	messages := `[` + strings.Repeat(`{"jsonrpc":"2.0","id":1,"method":"no/such"},`, 19) + `{"jsonrpc":"2.0","method":"notifications/initialized"}]`
	g := install(t, "")
	d := g.onSmallDisk(t, 64<<20)
	for _, row := range []struct {
		name, target, body string
		times              int
		free               int64
		pausedFor          string
		suspended          bool
	}{
		{name: "batches", target: "/wp-json/batch/v1", body: batch, times: 120, pausedFor: "8 MiB"},
		{name: "batches at /mcp", target: "/mcp", body: messages, times: 70, pausedFor: "1,000"},
		{name: "the MCP Adapter", target: "/wp-json/mcp/mcp-adapter-default-server", body: "[]", times: 1100, pausedFor: "1,000"},
		{name: "batches on a low disk", target: "/wp-json/batch/v1", body: batch, times: 40, free: 3 << 20},
		{name: "while suspended", target: posts, body: "{}", times: 1100, suspended: true},
	} {
		t.Run(row.name, func(t *testing.T) {
			if row.suspended {
				d.command(t, "agent", "suspend", "writer")
			}
			if row.free > 0 {
				d.leave(t, row.free)
				defer os.Remove(d.state + "/filler")
			}
			g.start(t, d.enter...)
			c, before, since := g.client(t, http2), d.free(t), time.Now()
			for range row.times {
				c.do(t.Context(), g.writer, "POST", row.target, row.body, "Accept", "application/json, text/event-stream")
			}
			switch next := c.do(t.Context(), g.writer, "GET", posts, ""); {
			case row.suspended:
				wantRefusal(t, next, enforce.AgentSuspended, "suspended")
			case row.pausedFor == "":
				wantStatus(t, next, http.StatusOK)
			default:
				if wantRefusal(t, next, enforce.RateLimited, "paused", row.pausedFor); next.Header.Get("Retry-After") == "" {
					t.Error("the pause has no Retry-After")
				}
			}
			wantStatus(t, c.do(t.Context(), g.neighbour, "POST", posts, titled("Beside the loop")), http.StatusCreated)
			if low := g.metric(t, "gateway_disk_low") > 0; low != (row.free > 0) {
				t.Errorf("gateway_disk_low is %t", low)
			}
			if used := before - d.free(t); used > 10<<20 || row.free > 0 && used > 1<<20 {
				t.Errorf("the loop took %d bytes", used)
			}
			c.CloseIdleConnections()
			d.wantEveryDenialInTheLog(t, "writer", since)
		})
	}
}

func TestOneAgentsHeldCallsAndUploadsLeaveRoomForOthers(t *testing.T) {
	g := install(t, "  asker: {site: blog, user: administrator, grant: [edit_posts], grant_with_approval: [publish_posts]}")
	asker := g.run(t, "token", "issue", "asker")
	d := g.onSmallDisk(t, 16<<20)
	g.start(t, d.enter...)
	c := g.client(t, http2)
	before := g.wp.Fingerprint(t)

	// The upload stalls at its end, so whatever the gateway has taken of it would stay on the disk.
	stall, release := io.Pipe()
	defer release.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	upload := read(c.open(ctx, g.writer, "POST", media, io.MultiReader(strings.NewReader(strings.Repeat("x", 8<<20)), stall),
		"Content-Type", "text/plain", "Content-Disposition", "attachment; filename=a.txt"))
	wantRefusal(t, upload, enforce.Unavailable, "disk is full for this agent")

	reasons := map[enforce.Reason]int{}
	for i := range 40 {
		reasons[c.do(t.Context(), asker, "POST", posts, fmt.Sprintf(`{"status":"publish","title":"%d","content":"%s"}`, i, strings.Repeat("word ", 50_000))).Reason()]++
	}
	if reasons[enforce.ApprovalRequired] == 0 || reasons[enforce.ApprovalRequired]+reasons[enforce.RateLimited] != 40 || d.free(t) < 4<<20 {
		t.Errorf("the held calls got %v, and left %d bytes", reasons, d.free(t))
	}
	if g.wp.Fingerprint(t) != before {
		t.Error("the database changed")
	}
	wantStatus(t, c.do(t.Context(), g.neighbour, "POST", posts, titled("Beside them")), http.StatusCreated)
}
