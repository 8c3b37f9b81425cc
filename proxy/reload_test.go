package proxy_test

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"wp-agent-gateway/internal/gatewaytest"
)

func TestReloadingUnderLoadDropsNoCallAndMixesNoVersions(t *testing.T) {
	// Each version allows the route, and the rule of one with the grant of the other would not.
	version := func(capability string) gatewaytest.Config {
		return gatewaytest.Config{
			Site:   "routes: [{match: GET /lab/v1/stats, requires: [" + capability + "]}]",
			Agents: "writer: {user: administrator, grant: [edit_posts, " + capability + "]}",
		}
	}
	versions := []gatewaytest.Config{version("list_users"), version("upload_files")}
	g := startWith(t, versions[0])
	writer := g.Agent(t, "writer")

	var callers sync.WaitGroup
	var calls, drafts atomic.Int64
	load, stop := context.WithCancel(t.Context())
	defer callers.Wait()
	defer stop()
	for i := range 4 {
		callers.Go(func() {
			method, target, body := http.MethodGet, "/wp-json/lab/v1/stats", ""
			if i%2 == 1 {
				method, target, body = http.MethodPost, postsURL, `{"title":"Under load"}`
			}
			for load.Err() == nil {
				reply, err := writer.Send(writer.Request(t, method, target, body))
				if err != nil || reply.Status >= http.StatusMultipleChoices {
					t.Errorf("%s %s: %v, %v", method, target, reply, err)
				}
				drafts.Add(int64(i % 2))
				calls.Add(1)
			}
		})
	}
	for i := range 12 {
		before := calls.Load()
		g.Reconfigure(t, versions[(i+1)%2])
		gatewaytest.Eventually(t, "more calls", func() bool { return calls.Load() > before+2 })
	}
	stop()
	callers.Wait()
	listed := writer.Allowed(t, http.MethodGet, postsURL+"?status=draft&search=Under+load&per_page=1", "")
	if got := listed.Header.Get("X-WP-Total"); got != strconv.FormatInt(drafts.Load(), 10) {
		t.Errorf("the site has %s drafts, and %d were sent", got, drafts.Load())
	}
}
