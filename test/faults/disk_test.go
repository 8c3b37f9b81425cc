package faults

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

const diskSize = 4 << 20

// onSmallDisks puts the state on one tmpfs and its audit log on another, in a mount namespace that ends with the gateway.
var onSmallDisks = []string{"unshare", "--map-root-user", "--mount", "sh", "-ec", fmt.Sprintf(`
	mv state seed
	mkdir state
	mount -t tmpfs -o size=%d,mode=700 state state
	mkdir state/audit
	mount -t tmpfs -o size=%[1]d,mode=700 audit state/audit
	cp -a seed/. state
	exec "$@"`, diskSize), "sh"}

// fill takes all the room that a disk has left.
func (g *gateway) fill(t *testing.T, dir string) (free func()) {
	t.Helper()
	ballast := g.inside(g.path(dir, "ballast"))
	if err := os.WriteFile(ballast, make([]byte, diskSize+1), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling %s: %v", dir, err)
	}
	return func() { testkit.Must(t, os.Remove(ballast)) }
}

func TestOnAFullDiskNoWriteRunsUnrecordedAndAllRecoversAlone(t *testing.T) {
	g := install(t, "")
	g.start(t, onSmallDisks...)
	expectNoLeaks := g.watchForLeaks(t)
	c, created := g.client(t, http1), 0
	create := func() gatewaytest.Reply {
		reply := c.do(t.Context(), g.writer, "POST", posts, titled("Disk"))
		if reply.Status == http.StatusCreated {
			created++
		}
		return reply
	}
	list := func() gatewaytest.Reply { return c.do(t.Context(), g.writer, "GET", posts, "") }
	upload := func(text string) gatewaytest.Reply {
		return c.do(t.Context(), g.writer, "POST", media, text, "Content-Type", "text/plain", "Content-Disposition", "attachment; filename=a.txt")
	}

	for _, row := range []struct {
		name   string
		full   []string
		logged string
		// others is the status of reads, and of /readyz.
		others int
	}{
		{"the store", []string{"state"}, "database or disk is full", http.StatusOK},
		{"the audit log", []string{"state/audit"}, "the audit log cannot be written", http.StatusServiceUnavailable},
		{"both", []string{"state", "state/audit"}, "the audit log cannot be written", http.StatusServiceUnavailable},
	} {
		t.Run(row.name, func(t *testing.T) {
			var frees []func()
			for _, dir := range row.full {
				frees = append(frees, g.fill(t, dir))
			}
			logged := len(g.log(t))
			// A file's last page has room for a little more.
			testkit.Eventually(t, "the last room to go", func() bool {
				return create().Status != http.StatusCreated && list().Status == row.others && strings.Contains(g.log(t)[logged:], row.logged)
			})
			before := g.wp.Fingerprint(t)
			for range 3 {
				wantRefusal(t, create(), enforce.Unavailable, "Nothing was changed")
				wantStatus(t, list(), row.others)
			}
			wantStatus(t, g.adminGet(t, "/readyz"), row.others)
			if g.wp.Fingerprint(t) != before {
				t.Error("the database changed")
			}
			for _, free := range frees {
				free()
			}
			testkit.Eventually(t, "recovery", func() bool { return g.adminGet(t, "/readyz").Status == http.StatusOK })
			wantStatus(t, create(), http.StatusCreated)
		})
	}

	t.Run("the spool", func(t *testing.T) {
		before := g.wp.Fingerprint(t)
		// The gateway answers before it has read all of an upload, which can break an HTTP/1.1 client's write first.
		c.CloseIdleConnections()
		c = g.client(t, http2)
		defer c.CloseIdleConnections()
		wantRefusal(t, upload(strings.Repeat("x", diskSize)), enforce.Unavailable, "disk is full", "Nothing was changed")
		if g.wp.Fingerprint(t) != before {
			t.Error("the database changed")
		}
		wantStatus(t, upload("This one fits."), http.StatusCreated)
	})
	expectNoLeaks()

	// The disks end with the process, so what they hold is copied out, while it is idle.
	copied, succeeded := &gateway{dir: t.TempDir()}, 0
	testkit.Must(t, os.Link(g.path("gateway.yaml"), copied.path("gateway.yaml")))
	testkit.Eventually(t, "every outcome to be on disk", func() bool {
		testkit.Must(t, os.RemoveAll(copied.path("state")))
		testkit.Must(t, exec.CommandContext(t.Context(), "cp", "-a", g.inside(g.path("state")), copied.dir).Run())
		succeeded = 0
		for _, record := range copied.records(t) {
			if record.Phase == audit.Success && record.Write {
				succeeded++
			}
		}
		return succeeded > created
	})
	if stored := len(g.wp.Rows(t, "SELECT 1 FROM wp_posts WHERE post_title = 'Disk' AND post_type = 'post'")); stored != created || succeeded != created+1 {
		t.Errorf("%d posts were acknowledged and %d are stored; with the upload, %d writes are recorded", created, stored, succeeded)
	}
	copied.run(t, "audit", "verify")
}
