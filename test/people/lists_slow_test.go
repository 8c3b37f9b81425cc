//go:build slow

package people_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
	"wp-agent-gateway/wprest"
)

func TestLongListsTakeFewRequestsAndTheirPagesAreFull(t *testing.T) {
	site := wptest.Open(t)
	r := start(t, site, gatewaytest.Config{Agents: "free: {user: administrator, auth_source: user}", Top: "limits: {site_refresh: 1h}"})
	o, ctx := r.Operator(), t.Context()
	author, editor := r.signIn("author"), r.signIn("editor")
	ids := strings.Fields(string(site.PHP(t, fmt.Sprintf(`for ($i = 0; $i < 100; $i++) {
			$wpdb->insert($wpdb->posts, ['post_status' => 'draft', 'post_type' => 'post', 'post_author' => $i %% 10 ? 1 : %d]); echo $wpdb->insert_id, ' '; }`, author.Person.UserID), nil)))
	for i, id := range ids {
		// The rows are stored as the steps would store them, which would take WordPress some hundred requests.
		call, at := &wprest.Call{Method: "POST", Route: "/wp/v2/posts/" + id}, time.Now().Add(time.Duration(i)*time.Millisecond)
		heading := approval.Heading{Site: "blog", ActingUserID: 1, Method: call.Method, Route: call.Route}
		_, _, err := o.Approvals.Hold(ctx, o.Config(), "free", id, id, heading, &approval.Held{Call: call})
		testkit.Must(t, err)
		for _, at := range []time.Time{at, at.Add(time.Second)} {
			change := &undo.Change{ID: undo.NewID(at), Time: at, Agent: "free", Site: "blog", User: "administrator", Method: call.Method, Route: call.Route}
			testkit.Must(t, o.Journal.Put(ctx, change, new(undo.Snapshots), time.Hour))
		}
	}
	for by, want := range map[operator.Actor]int{author: 10, editor: 100} {
		_, err := o.AgentNames(ctx, by) // The site describes the person.
		testkit.Must(t, err)
		site.Requests(t)
		testkit.Equal(t, "the calls that "+by.Name+" sees", len(r.pending(by)), want)
		if sent := len(site.Requests(t)); sent > 8 {
			t.Errorf("the list for %s took %d requests", by.Name, sent)
		}
	}
	recent, err := o.RecentApprovals(ctx, author, 7)
	testkit.Must(t, err)
	testkit.Equal(t, "the author's recent approvals", len(recent), 7)
	var sizes []int
	for filter, more := (undo.Filter{}), true; more; {
		var page []*undo.Change
		page, more, err = o.ListChanges(ctx, author, filter, 8)
		testkit.Must(t, err)
		sizes, filter.Before = append(sizes, len(page)), page[len(page)-1].ID
	}
	testkit.Equal(t, "the author's pages", sizes, []int{8, 8, 4})
}
