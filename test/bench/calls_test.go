package main

import (
	"net/http"
	"os"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

func TestCallsToWordPressNeverGrowWithTheRows(t *testing.T) {
	site := wptest.Open(t)
	counter := startCounter(site)
	t.Cleanup(counter.Close)
	g := gatewaytest.Start(t, site, gatewaytest.Config{URL: counter.URL, Agents: `writer:
  user: administrator
  grant: [edit_posts, upload_files, delete_posts, delete_published_posts]
  unattended: ["DELETE /wp/v2/posts/{id}"]`})
	gateway := endpoint{g.URL, "Bearer " + g.Agent(t, "writer").Token}
	costs := func(rows int) []cost {
		costs, err := counter.costs(t.Context(), client{http.DefaultTransport}, gateway, rows)
		if err != nil {
			t.Fatal(err)
		}
		return costs
	}
	few, many := costs(2), costs(5)
	for i, cost := range many {
		if cost.calls == 0 || !cost.holds(few[i]) {
			t.Errorf("%s took %d calls with 2 rows and %d with 5; its limit is %d", cost.what, few[i].calls, cost.calls, cost.limit)
		}
	}
}
