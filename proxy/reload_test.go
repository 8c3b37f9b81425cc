package proxy_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"wp-agent-gateway/config"
	"wp-agent-gateway/proxy"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/issuertest"
	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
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
		testkit.Eventually(t, "more calls", func() bool { return calls.Load() > before+2 })
	}
	stop()
	callers.Wait()
	listed := writer.Allowed(t, http.MethodGet, postsURL+"?status=draft&search=Under+load&per_page=1", "")
	if got := listed.Header.Get("X-WP-Total"); got != strconv.FormatInt(drafts.Load(), 10) {
		t.Errorf("the site has %s drafts, and %d were sent", got, drafts.Load())
	}
}

// onLine is a log that does something at each of its lines.
type onLine func(line string)

func (do onLine) Write(line []byte) (int, error) {
	do(string(line))
	return len(line), nil
}

func TestOneVersionsIssuerRuleNeverMeetsAnothersGrants(t *testing.T) {
	provider := issuertest.Start(t)
	// In each version the token's agent may only read, and the other agent may write.
	version := func(reader, writer string) gatewaytest.Config {
		c := trusting(provider, "{agent: "+reader+", claims: {sub: pipeline}}", "")
		c.Agents = reader + ": {user: administrator}\n" + writer + ": {user: administrator, grant: [edit_posts]}"
		return c
	}
	g := startWith(t, version("one", "other"))
	cfg, err := config.Load(g.ConfigPath)
	if err != nil {
		t.Fatal(err)
	}
	g.Reconfigure(t, version("other", "one"))

	// A second gateway still has the first version, and reloads just as the token has met its rule.
	var late *proxy.Gateway
	var reloaded atomic.Bool
	late, err = proxy.New(t.Context(), cfg, proxy.Options{Visiting: true, Logger: slog.New(slog.NewTextHandler(onLine(func(line string) {
		if strings.Contains(line, "an outside token was verified") && !reloaded.Swap(true) {
			if err := late.Reload(t.Context()); err != nil {
				t.Error(err)
			}
		}
	}), nil))})
	if err != nil {
		t.Fatal(err)
	}
	defer late.Close()
	server := httptest.NewServer(late)
	defer server.Close()
	g.URL = server.URL
	who := expect(t, outside{g, provider}.caller(t, issuertest.Grant{}), passes, "GET "+whoamiURL)
	if who.WantFields(t, map[string]string{"agent": "other"}); !reloaded.Load() || strings.Contains(string(who.Body), "edit_posts") {
		t.Errorf("reloaded: %t; %v", reloaded.Load(), who)
	}
}

func TestAGrantThatIsTakenAwayWhileTheDatabaseIsLostStaysAway(t *testing.T) {
	link := pgtest.NewLink(t, pgtest.URL(t))
	c := trusting(issuertest.Start(t), pipelineRule, "")
	c.Top += "\n" + inPostgres(link.URL)
	g := startWith(t, c)
	drafter := g.Agent(t, "drafter")

	link.Cut()
	c.Agents = askerAgent + "drafter: {user: administrator}"
	g.Reconfigure(t, c)
	link.Mend()
	testkit.Eventually(t, "the gateway to recover", func() bool { return drafter.Do(t, "GET", whoamiURL, "").Status == http.StatusOK })
	expect(t, drafter, lacks, outsideDraft)
}
