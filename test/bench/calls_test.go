package main

import (
	"net/http"
	"os"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

// mostCalls has the limits with a borrowed user and with an own one.
var mostCalls = map[string][2]int{
	"A read of a draft with `context=edit`": {1, 1},
	"A list of drafts with `context=edit`":  {1, 1},
	"A read of a draft without it":          {3, 1},
	"A list of drafts without it":           {2, 1},
	"A create":                              {1, 1},
	"An edit":                               {2, 2},
	"A read of a published post with a featured image and `_embed`": {1, 1},
	"A read of a draft with a featured image and `_embed`":          {6, 1},
	"A list of drafts with featured images and `_embed`":            {4, 1},
	"An edit of a draft with a featured image":                      {4, 2},
	"A list of drafts' media":                                       {3, 1},
	"An upload":                                                     {2, 1},
	"Trashing a draft":                                              {3, 4},
	"Trashing a post with comments":                                 {4, 4},
}

func TestCallsToWordPressAreFewAndNeverGrowWithTheRows(t *testing.T) {
	site := wptest.Open(t)
	counter := startCounter(site)
	t.Cleanup(counter.Close)
	g := gatewaytest.Start(t, site, gatewaytest.Config{URL: counter.URL, Agents: `borrower:
  user: administrator
  grant: [edit_posts, upload_files, delete_posts, delete_published_posts]
  unattended: ["DELETE /wp/v2/posts/{id}"]
owner: {user: author, role: author, unattended: ["DELETE /wp/v2/posts/{id}"]}`})
	costs := func(agent string, u user, rows int) []cost {
		gateway := endpoint{g.URL, "Bearer " + g.Agent(t, agent).Token}
		costs, err := counter.costs(t.Context(), client{http.DefaultTransport}, gateway, u, rows)
		if err != nil {
			t.Fatal(err)
		}
		for _, cost := range costs {
			if most := mostCalls[cost.what][u]; cost.calls == 0 || cost.calls > most {
				t.Errorf("%s took %d calls with %v and %d rows; its limit is %d", cost.what, cost.calls, u, rows, most)
			}
		}
		return costs
	}
	costs("owner", own, 3)
	few, many := costs("borrower", borrowed, 2), costs("borrower", borrowed, 5)
	for i, cost := range many {
		if cost.calls > few[i].calls {
			t.Errorf("%s took %d calls with 2 rows and %d with 5", cost.what, few[i].calls, cost.calls)
		}
	}
}
