package console_test

import (
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/report/activity"
	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func startReplicas(t *testing.T) (one, other *rig) {
	site, top := wptest.Open(t), fmt.Sprintf("state: {postgres: %q, secret: %s=}", pgtest.URL(t), strings.Repeat("A", 43))
	return startBefore(t, site, top), startBefore(t, site, top)
}

func TestOneSessionSeesAndDecidesAllReplicasWork(t *testing.T) {
	one, other := startReplicas(t)
	code := one.newCode()
	other.stranger().post("/signin", "code", code).is(http.StatusSeeOther)
	one.stranger().post("/signin", "code", code).is(http.StatusUnauthorized)

	here := one.signIn()
	there := *here
	there.rig = other
	one.Agent(t, "writer").Allowed(t, "POST", "/wp-json/wp/v2/posts/{own_draft_post}", `{"title":"written on one"}`)
	held := one.hold("POST", "/wp-json/wp/v2/posts", `{"title":"held on one","status":"publish"}`)
	there.get("/").is(http.StatusOK, "held on one")
	there.get("/changes").is(http.StatusOK, "own_draft_post")
	testkit.Eventually(t, "the other replica's activity", func() bool { return strings.Contains(there.get("/activity").html, "<b>1</b> hold") })
	for _, v := range []*browser{here, &there} {
		listing := v.get("/activity").is(http.StatusOK, held, "<b>1</b> allow", "console.signin")
		testkit.Equal(t, "rows of the write", len(listing.find(`(POST /wp/v2/posts/\d+)`)), 1)
	}
	there.get("/activity?agent=asker").is(http.StatusOK, held).lacks("console.signin", "<b>writer</b>")

	there.post(held + "/accept").is(http.StatusSeeOther)
	testkit.Equal(t, "published", one.posts("post_title = 'held on one' AND post_status = 'publish'"), "1")
	there.post("/signout").is(http.StatusSeeOther)
	here.get("/").is(http.StatusUnauthorized)
}

func TestPagesOfActivityHaveEachReplicasWritesOnceAndInOrder(t *testing.T) {
	one, other := startReplicas(t)
	var want []string
	for i := range 260 {
		// Stretches of this replica's reads, the other's writes, and a mix of all four kinds.
		r, write := []*rig{one, other}[i%2], i%3 > 0
		if stretch := i / 65; stretch < 2 {
			r, write = []*rig{one, other}[stretch], stretch == 1
		}
		route := fmt.Sprint("/call/", i)
		testkit.Must(t, r.Operator().Audit.Append(audit.Record{RequestID: fmt.Sprint(i), Decision: audit.Allow, Phase: audit.Success, Route: route, Write: write}))
		if write || r == one {
			want = append(want, route)
		}
	}
	for _, r := range []*rig{one, other} {
		testkit.Must(t, r.Operator().Audit.Commit())
		testkit.Must(t, activity.Tally(t.Context(), r.State, r.now()))
	}
	var listed []string
	for v, next := one.signIn(), []string{"/activity"}; next != nil; {
		p := v.get(html.UnescapeString(next[0])).is(http.StatusOK)
		listed, next = append(listed, p.find(`(/call/\d+)`)...), p.find(`rel="next" href="([^"]+)"`)
	}
	slices.Reverse(listed)
	testkit.Equal(t, "the records", fmt.Sprint(listed), fmt.Sprint(want))
}

func TestALoopOnAHeldCallIsCountedInFullAndSharedOnce(t *testing.T) {
	one, other := startReplicas(t)
	repeat := audit.Record{Decision: audit.Hold, Principal: &audit.Principal{AgentID: "asker"}, Route: "/held", ApprovalID: "apr_1", Status: 403, Write: true}
	for range 1100 {
		_, err := one.Operator().Audit.AppendCall(repeat)
		testkit.Must(t, err)
	}
	here, there := one.signIn(), other.signIn()
	testkit.Eventually(t, "the count to be shared", func() bool { return strings.Contains(there.get("/activity").html, "<b>1100</b> hold") })
	testkit.Equal(t, "the other replica's rows", len(there.get("/activity").find(`(/held)`)), 1)
	here.get("/activity?agent=asker").is(http.StatusOK, "A flood of calls")
}
