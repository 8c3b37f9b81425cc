package console_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/report/activity"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func (v *browser) postForm(target string, form url.Values) page {
	form.Set("csrf", v.csrf)
	return v.send(http.MethodPost, target, strings.NewReader(form.Encode()))
}

// holdPosts has the publication of new posts held, and returns the approvals' ids.
func (r *rig) holdPosts(titles ...string) (ids []string) {
	for _, title := range titles {
		ids = append(ids, strings.TrimPrefix(r.hold("POST", posts, `{"status": "publish", "title": "`+title+`"}`), "/approvals/"))
	}
	return ids
}

func TestSeveralCallsAreDecidedAtOnceWithAResultForEach(t *testing.T) {
	r := start(t, "")
	ids, v := r.holdPosts("Many 0", "Many 1", "Many 2", "Many 3", "Many 4"), r.signIn()
	stale := strings.TrimPrefix(r.hold("POST", posts+"/{own_draft_post}", `{"status": "publish"}`), "/approvals/")
	r.Site.Direct(t, "editor", "POST", posts+"/{own_draft_post}", `{"content": "Changed meanwhile"}`)
	_, err := r.Operator().Reject(t.Context(), operator.Named("another"), ids[1], "Mine")
	testkit.Must(t, err)
	testkit.Equal(t, "ticked by Tick all", len(v.get("/approvals?all").find(`( checked)`)), 5)

	decide := func(decision, reason string, ids ...string) page {
		return v.postForm("/approvals/decide", url.Values{"decision": {decision}, "reason": {reason}, "id": ids})
	}
	decide("reject", "Kept").is(400, "Tick the calls", `value="Kept"`)
	decide("reject", strings.Repeat("x", 1001), ids[0]).is(400, "longer than 1000", " checked")
	decide("ignore", "", ids[0]).is(400, "no decision")
	result := decide("accept", "", ids[0], ids[1], stale, "apr_none", ids[2], ids[2]).is(200, "2 of 5 calls accepted", "no longer pending", "no approval has that id")
	testkit.Equal(t, "the results", strings.Join(result.find(`class="badge \w+">([\w ]+)<`), ", "), "accepted, rejected, void, not decided, accepted")
	testkit.Equal(t, "published", r.posts("post_title LIKE 'Many%' AND post_status = 'publish'"), "2")

	r.stopping.Store(true)
	rest := decide("reject", "Not these", ids[3], ids[4]).is(200, "1 of 1 call rejected", "1 more call", `value="Not these"`).find(`name="id" value="(\w+)"`)
	r.stopping.Store(false)
	decide("reject", "Not these", rest...).is(200, "1 of 1 call rejected")
	v.get("/approvals/"+ids[4]).is(200, "Not these")
	testkit.Equal(t, "stored", r.posts("post_title LIKE 'Many%'"), "2")
}

func TestADoubleClickIsOneSuccess(t *testing.T) {
	r := start(t, "")
	ids, v := r.holdPosts("Twice 0", "Twice 1", "Twice 2", "Twice 3"), r.signIn()
	twice := func(status int, want string, send func() page) {
		t.Helper()
		var pages [2]page
		var both sync.WaitGroup
		for i := range pages {
			both.Go(func() { pages[i] = send() })
		}
		both.Wait()
		for _, p := range append(pages[:], send()) {
			p.is(status, want)
		}
	}
	twice(303, "", func() page { return v.post("/approvals/" + ids[0] + "/accept") })
	twice(303, "", func() page { return v.post("/approvals/"+ids[1]+"/reject", "reason", "No") })
	twice(200, "2 of 2 calls accepted", func() page {
		return v.postForm("/approvals/decide", url.Values{"decision": {"accept"}, "id": ids[2:]})
	})
	token := r.Agent(t, "writer").TokenID
	for _, action := range []string{"/agents/writer/suspend", "/agents/writer/resume", "/tokens/" + token + "/revoke"} {
		twice(303, "", func() page { return v.post(action) })
	}
	testkit.Equal(t, "published", r.posts("post_title LIKE 'Twice%'"), "3")
	v.post("/approvals/"+ids[1]+"/accept").is(409, "no longer pending")
	r.ahead.Store(int64(2 * time.Minute))
	v.post("/approvals/"+ids[0]+"/accept").is(409, "no longer pending")
}

func TestAnOldCallThatIsDecidedNowIsFirstAmongTheRecent(t *testing.T) {
	r := start(t, "")
	ids, v := r.holdPosts("The oldest"), r.signIn()
	for i := range 21 {
		v.post("/approvals/" + r.holdPosts(fmt.Sprint("Newer ", i))[0] + "/reject").is(303)
	}
	time.Sleep(2 * time.Millisecond) // Decisions are stored to the millisecond.
	v.post("/approvals/" + ids[0] + "/reject").is(303)
	testkit.Equal(t, "the first", v.get("/").find(`href="/approvals/(\w+)"`)[0], ids[0])
}

func TestAReasonOutlivesItsSession(t *testing.T) {
	r := start(t, "")
	ids, ended := r.holdPosts("One", "Two"), r.signIn()
	ended.post("/signout").is(303)
	for action, form := range map[string][2]string{
		"/approvals/" + ids[0] + "/reject": {"/approvals/" + ids[0], strings.Repeat("字", 1000)},
		"/approvals/decide":                {"/", `"No"; <b>`},
		"/agents/writer/suspend":           {"/agents/writer", "It loops"},
	} {
		v := r.signIn()
		for _, line := range ended.post(action, "reason", form[1]).is(401).header.Values("Set-Cookie") {
			cookie, _, _ := strings.Cut(line, ";")
			testkit.Equal(t, "a browser keeps the cookie", len(cookie) < 4096, true)
			v.header.Add("Cookie", cookie)
		}
		v.get(form[0]).is(200, `value="`+html.EscapeString(form[1])+`"`)
		v.get("/approvals/"+ids[1]).is(200, `name="reason" value=""`)
	}
}

func TestResumingWarnsOfASpentBudget(t *testing.T) {
	r := start(t, "")
	r.Reconfigure(t, gatewaytest.Config{Agents: "writer: {user: administrator, grant: [edit_posts], budgets: [{limit: 1, per: 1h, suspend: true}]}"})
	writer, v := r.Agent(t, "writer"), r.signIn()
	writer.Allowed(t, "POST", posts, `{"title": "One"}`)
	writer.Refused(t, "budget_exhausted", "POST", posts, `{"title": "Two"}`)
	v.get("/agents").is(200, "will suspend the agent again", `name="warned"`)
	v.post("/agents/writer/resume").is(409, "has not been resumed", "will suspend the agent again")
	writer.Refused(t, "agent_suspended", "GET", posts, "")
	v.post("/agents/writer/resume", "warned", "1").is(303)
	writer.Allowed(t, "GET", posts, "")
}

func TestOneOfThreeTokensIsFoundOnAnyReplicaAndShutOut(t *testing.T) {
	one, other := startReplicas(t)
	used, narrow, unused := one.Agent(t, "asker"), one.Agent(t, "asker", "edit_posts"), one.Agent(t, "asker")
	used.Allowed(t, "GET", posts, "", "X-Forwarded-For", "forged, 203.0.113.7")
	narrow.Refused(t, "capability_not_permitted", "POST", posts, `{"status": "publish"}`)
	check := func(v *browser) {
		t.Helper()
		p := v.get("/agents/asker").is(200).lacks("agent-writer")
		row := func(id string) string { return p.find(`(?s)<li id="` + id + `">(.*?)</li>`)[0] }
		for id, wants := range map[string][]string{
			used.TokenID:   {"Last used", "from 203.0.113.7 via 127.0.0.1\n", "whole ceiling"},
			narrow.TokenID: {"Last used", "Only <code>read</code>, <code>edit_posts</code>"},
			unused.TokenID: {"No use is on record", "Revoke"},
		} {
			page{t: t, name: id, html: row(id)}.is(0, wants...)
		}
	}
	check(one.signIn())
	testkit.Must(t, activity.Tally(t.Context(), one.State, time.Now()))
	v := other.signIn()
	check(v)
	v.get("/activity?decision=deny").is(200, "Lacks <code>publish_posts</code>", "The token withholds")

	v.get(v.post("/tokens/"+used.TokenID+"/revoke").location()).is(200, "Revoked: <code>"+used.TokenID).lacks(`<li id="` + used.TokenID)
	testkit.Eventually(t, "the other replica to obey", func() bool { return used.Do(t, "GET", posts, "").Status == 401 })
	narrow.Allowed(t, "GET", posts, "")
	v.post("/tokens/tok_none/revoke").is(404)
	v.get("/agents/nobody").is(404)
}

func TestARefusalNamesAllThatIsLackingAndWhoWithholdsIt(t *testing.T) {
	r := start(t, "")
	const all = "[edit_posts, edit_others_posts, edit_published_posts]"
	r.Reconfigure(t, gatewaytest.Config{Agents: "small: {user: administrator, grant: [edit_posts]}\n" +
		"wide: {user: administrator, grant: " + all + "}\nweak: {user: contributor, grant: " + all + "}\nown: {user: contributor, role: contributor}"})
	v, before := r.signIn(), r.Site.Fingerprint(t)
	const both, none = "[edit_others_posts edit_published_posts]", "[]"
	for _, row := range []struct {
		agent                *gatewaytest.Agent
		ceiling, token, user string
	}{
		{r.Agent(t, "small"), both, none, none},
		{r.Agent(t, "wide", "edit_posts"), none, both, none},
		{r.Agent(t, "small", "edit_others_posts"), both, "[edit_published_posts]", none},
		{r.Agent(t, "weak"), none, none, both},
		{r.Agent(t, "own"), both, none, both},
	} {
		refused := row.agent.Refused(t, "capability_not_permitted", "POST", posts+"/{others_publish_post}", `{"title": "<i>Tried"}`)
		want := audit.Lacking{}
		if got := r.Records(t, refused)[0].Lacking; got != nil {
			want = *got
		}
		testkit.Equal(t, "the record", fmt.Sprint(want.Ceiling, want.Token, want.User), row.ceiling+" "+row.token+" "+row.user)
	}
	v.get("/activity?agent=small").is(200, "Lacks <code>edit_others_posts</code>, <code>edit_published_posts</code>",
		"The ceiling withholds", "The token withholds", "title: &#34;&lt;i&gt;Tried").lacks("WordPress user lacks")
	v.get("/activity?agent=weak").is(200, "WordPress user lacks").lacks("withholds")
	testkit.Equal(t, "the database", r.Site.Fingerprint(t), before)
	r.Agent(t, "wide").Allowed(t, "POST", posts+"/{others_publish_post}", `{"title": "Granted"}`)
}

func TestTimesAndFiltersAreInTheSitesZone(t *testing.T) {
	site := wptest.Open(t)
	site.Exec(t, `UPDATE wp_options SET option_value = 'Asia/Kathmandu' WHERE option_name = 'timezone_string'`)
	r := startBefore(t, site, "")
	r.Agent(t, "writer").Allowed(t, "GET", posts, "")
	zone, err := time.LoadLocation("Asia/Kathmandu")
	testkit.Must(t, err)
	// The console's clock stands at noon tomorrow, so that no day ends during the test.
	year, month, day := time.Now().In(zone).Date()
	midnight := time.Date(year, month, day+1, 0, 0, 0, 0, zone)
	r.ahead.Store(int64(time.Until(midnight.Add(12 * time.Hour))))
	for name, at := range map[string]time.Time{"Early": midnight.Add(-24*time.Hour - time.Minute), "Late": midnight.Add(-time.Minute), "Fresh": midnight} {
		change := &undo.Change{ID: undo.NewID(at), Time: at, Agent: "writer", Site: "blog", Summary: name + " change"}
		testkit.Must(t, r.Operator().Journal.Put(t.Context(), change, new(undo.Snapshots), 30*24*time.Hour))
	}
	v, typed := r.signIn(), func(t time.Time) string { return t.Format("2006-01-02T15:04") }
	v.get("/changes").is(200, "yesterday at 23:59 UTC&#43;5:45", "today at 00:00 UTC&#43;5:45", "in Asia/Kathmandu")
	for query, want := range map[string]string{
		"since=yesterday": "Late", "since=today": "Fresh", "since=13h": "Fresh Late",
		"from=" + typed(midnight.Add(-time.Minute)):                     "Fresh Late",
		"since=1h&until=" + typed(midnight):                             "Late Early",
		"since=today&was=exact&until=" + typed(midnight):                "Fresh",
		"zone=&until=" + typed(midnight.Add(-time.Minute).In(time.UTC)): "Early",
	} {
		testkit.Equal(t, query, strings.Join(v.get("/changes?"+query).is(200).find(`>(\w+) change<`), " "), want)
	}
	v.get("/activity?since=yesterday").is(200, "GET /wp/v2/posts", "yesterday at ")
	v.get("/activity?since=today").is(200).lacks("GET /wp/v2/posts")
	v.get("/activity?from=2200-01-01T00:00").is(200, "No record matches")
	for _, query := range []string{"from=noon", "since=-1h", "from=0001-01-01T00:00", "from=2030-01-02T00:00&until=2030-01-01T00:00"} {
		v.get("/changes?" + query).is(400)
	}
}

func TestABurstIsUndoneFromItsStartWithoutWhatIsUnticked(t *testing.T) {
	r := start(t, "")
	asker, v := r.Agent(t, "asker"), r.signIn()
	create := func(title string) string {
		return asker.Allowed(t, "POST", posts, `{"title": "`+title+`"}`).Text("id")
	}
	create("Good work")
	create("Junk first")
	edited := create("Junk edited")
	asker.Allowed(t, "POST", posts+"/"+edited, `{"content": "Worth keeping"}`)
	v.post("/approvals/" + r.holdPosts("Junk approved")[0] + "/accept").is(303)
	create("Junk last")

	plan := v.post("/undo", "first", v.get("/changes").find(`name="first" value="(\w+)"`)[4])
	v.whenDone(plan).is(200, "5 of 5 changes can be undone", "approved by <bdi>on-call", "A person approved 1").lacks("Good work")
	v.post(plan.location(), "ticks", "1").is(400, "No change was ticked")
	// The steps are newest first. The edit stays, so the creation under it must too.
	v.whenDone(v.postForm(plan.location(), url.Values{"ticks": {"1"}, "run": {"0", "3", "4"}})).is(200, "2 of 5 changes undone", "You left it out.", "may depend on a change")
	testkit.Equal(t, "in the trash", fmt.Sprint(r.Site.Rows(t, "SELECT post_title FROM wp_posts WHERE post_status = 'trash' AND post_title REGEXP '^(Junk|Good)' ORDER BY ID")), "[[Junk first] [Junk last]]")
}

func TestAPostWhoseUndoEndsInTheTrashIsNotRestoredOnTheWay(t *testing.T) {
	r := start(t, "")
	r.Reconfigure(t, gatewaytest.Config{Agents: `free: {user: editor, role: editor, unattended: ["DELETE /wp/v2/posts/{id}"]}`})
	free, v := r.Agent(t, "free"), r.signIn()
	free.Allowed(t, "DELETE", posts+"/"+free.Allowed(t, "POST", posts, `{"title": "Junk", "status": "publish"}`).Text("id"), "")
	plan, before := v.post("/undo", "agent", "free"), r.Site.Fingerprint(t)
	v.whenDone(plan).is(200, "It stays in the trash")
	v.whenDone(v.post(plan.location())).is(200, "2 of 2 changes undone")
	testkit.Equal(t, "the database", r.Site.Fingerprint(t), before)
}
