package console_test

import (
	"context"
	"fmt"
	"html"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/operator/console"
	"wp-agent-gateway/internal/report/activity"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/testkit"
)

const posts = "/wp-json/wp/v2/posts"

func TestAcceptingRunsOnceEvenIfTheBrowserLeaves(t *testing.T) {
	r := start(t, "")
	approval, v := r.hold("POST", posts, `{"title": "Held", "status": "publish"}`), r.signIn()
	v.get("/").is(200, approval, "1 call waiting")

	leaving := *v
	var leave context.CancelFunc
	leaving.ctx, leave = context.WithCancel(t.Context())
	r.handler = console.New(console.Options{Operator: r.Operator(), Now: r.now, Go: func(work func()) { leave(); r.work.Go(work) }})
	testkit.Equal(t, "the way on", leaving.post(approval+"/accept").location(), approval)

	v.post(approval+"/reject").is(409, "no longer pending", "and it ran").lacks(`id="accept"`)
	v.get("/").is(200, "Nothing is waiting", "decided by <bdi>on-call")
	testkit.Equal(t, "published", r.posts("post_title = 'Held' AND post_status = 'publish'"), "1")
	testkit.Equal(t, "the record", r.actions(), "on-call console.signin, on-call approval.accept")
}

func TestTheApproverIsWarnedOfAWriteThatDropsTheBlocks(t *testing.T) {
	r := start(t, "")
	r.Site.Exec(t, r.Site.Expand(`UPDATE wp_posts SET post_content = '<!-- wp:separator /-->' WHERE ID = {own_draft_post}`))
	approval := r.hold("POST", posts+"/{own_draft_post}", `{"content": "<hr>", "status": "publish"}`)
	r.signIn().get(approval).is(200, "This write drops all of the post")
}

func TestRejectingTellsTheAgentWhy(t *testing.T) {
	r := start(t, "")
	approval, v := r.hold("DELETE", posts+"/{own_draft_post}?force=true", ""), r.signIn()
	before := r.Site.Fingerprint(t)
	v.get(approval).is(200, "A permanent deletion cannot be undone.")
	long := strings.Repeat("x", 1001)
	v.post(approval+"/reject", "reason", long).is(409, "longer than 1000", `value="`+long)
	v.get(v.post(approval+"/reject", "reason", " Not today ").location()).is(200, "rejected this call", "<bdi>Not today</bdi>")
	if reply := r.Agent(t, "asker").Allowed(t, "GET", "/_gateway/v1"+approval, ""); !strings.Contains(string(reply.Body), "Not today") {
		t.Errorf("the agent is told: %v", reply)
	}
	testkit.Equal(t, "the database", r.Site.Fingerprint(t), before)
}

func TestABatchShowsEachOfItsCalls(t *testing.T) {
	r := start(t, "")
	approval := r.hold("POST", "/wp-json/batch/v1", `{"requests": [
		{"method": "POST", "path": "/wp/v2/posts", "body": {"title": "First"}},
		{"method": "POST", "path": "/wp/v2/posts", "body": {"title": "Second", "status": "publish"}}]}`)
	r.signIn().get(approval).is(200, "<ins>First</ins>", "<ins>Second</ins>", "<ins>publish</ins>")
}

func TestNoTextIsFoldedAwayWhenItIsToBePublished(t *testing.T) {
	r := start(t, "")
	text, v := strings.Repeat("An old line.\\n", 200), r.signIn()
	r.Agent(t, "asker").Allowed(t, "POST", posts+"/{own_draft_post}", `{"content": "`+text+`"}`)
	v.get(r.hold("POST", posts+"/{own_draft_post}", `{"status": "publish", "content": "`+text+`New."}`)).is(200, "<ins>New.</ins>", "<details open>").lacks("<details>")
}

func TestABatchOfWhichACallFailedIsNotGreen(t *testing.T) {
	r := start(t, "")
	approval, v := r.hold("POST", "/wp-json/batch/v1", `{"requests": [
		{"path": "/wp/v2/posts", "body": {"title": "First", "status": "publish"}},
		{"path": "/wp/v2/posts", "body": {"title": "Second", "date": "soon"}}]}`), r.signIn()
	v.get(v.post(approval+"/accept").location()).is(200, "only part of it ran", ">ran</span>", ">failed</span>", "Invalid date.").lacks("notice good")
	v.get("/").is(200, "badge partial").lacks("badge accepted")
}

func TestAnApproverSeesAnUploadWhatElseGoesAndWhyACallStillWaits(t *testing.T) {
	r := start(t, "")
	r.Reconfigure(t, gatewaytest.Config{Agents: "asker: {user: administrator, grant: [delete_posts, delete_published_posts], " +
		"grant_with_approval: [upload_files], budgets: [{limit: 1, per: 1h}]}"})
	const file = "<script>alert(1)</script>"
	held := r.Agent(t, "asker").Refused(t, "approval_required", "POST", "/wp-json/wp/v2/media", file,
		"Content-Type", "text/plain", "Content-Disposition", `attachment; filename="notes.txt"`)
	upload, v := "/approvals/"+held.Text("data.approval.id"), r.signIn()
	v.get(upload).is(200, `href="`+upload+`/files/1"`)
	download := v.get(upload+"/files/1").is(200, file)
	testkit.Equal(t, "the headers", download.header.Get("Content-Type")+"; "+download.header.Get("Content-Disposition"), "application/octet-stream; attachment; filename=notes.txt")
	v.get(upload + "/files/2").is(404)
	r.stranger().get(upload + "/files/1").lacks(file)

	deletion := r.hold("DELETE", posts+"/{own_publish_post}?force=true", "")
	v.get(deletion).is(200, "Comments that are deleted for good: 1.")
	v.post(deletion + "/accept").is(303)
	v.post(upload+"/accept").is(409, "has not run and stays pending", "is used up", `id="accept"`)
	v.get(upload+"/files/1").is(200, file)
}

func TestAnAgentsTextIsTextOnEveryPage(t *testing.T) {
	r := start(t, "")
	const hostile = `<del>\u202e\u009b2J\u200b שלום`
	writer := r.Agent(t, "writer")
	writer.Allowed(t, "POST", posts, `{"title": "`+hostile+`"}`)
	writer.Do(t, "GET", "/wp-json/%3Cdel%3E%E2%80%AE", "")
	approval, v := r.hold("POST", posts, `{"title": "`+hostile+`", "content": "`+hostile+`", "status": "publish"}`), r.signIn()
	v.post("/agents/writer/suspend", "reason", "<del>\u202e\x1b[2J").is(303)
	plan := v.post("/undo", "agent", "writer").location()
	r.work.Wait()
	for _, path := range []string{"/", approval, "/agents", "/activity", "/changes", plan, "/activity?agent=%3Cdel%3E%E2%80%AE"} {
		v.get(path).is(200, `&lt;del&gt;\u202e`).lacks("<del>\\u202e", "\u202e", "\x1b", "\u009b", "\u200b")
	}
	v.get(approval).is(200, `<ins>&lt;del&gt;\u202e\u009b2J\u200b שלום</ins>`)
}

func TestOnlyAWebAddressIsALink(t *testing.T) {
	r := start(t, "")
	v := r.signIn()
	for link, clickable := range map[string]bool{"https://example.com/a": true, "javascript:alert(1)": false, "mailto:a@example.com": false, "/signout": false} {
		r.Site.Plugin(t, "link", fmt.Sprintf(`add_filter('post_link', fn () => '%s');`, link))
		p := v.get(r.hold("POST", posts+"/{own_draft_post}", fmt.Sprintf(`{"status": "publish", "excerpt": "%d"}`, len(link)))).is(200, link)
		testkit.Equal(t, link, strings.Contains(p.html, `rel="noreferrer"`), clickable)
	}
}

func TestTheAgentsPageSuspendsAndResumes(t *testing.T) {
	r := start(t, "")
	writer, revoked, v := r.Agent(t, "writer"), r.Agent(t, "writer"), r.signIn()
	_, err := r.State.Store.RevokeToken(t.Context(), revoked.TokenID, time.Now())
	testkit.Must(t, err)
	writer.Allowed(t, "POST", posts, `{"title": "One"}`)
	v.get("/agents").is(200, "8 of 9 left", writer.TokenID, `"chip">edit_posts`, `"chip hold">publish_posts`, `"chip deny">upload_files`).lacks(revoked.TokenID, writer.Token)

	v.post("/agents/nobody/suspend").is(404)
	v.post("/agents/writer/suspend", "reason", strings.Repeat("x", 201)).is(400, "longer than 200")
	v.post("/agents/writer/suspend", "reason", "Looks odd").is(303)
	v.get("/agents").is(200, "Looks odd", "Resume writer")
	writer.Refused(t, "agent_suspended", "POST", posts, `{"title": "Two"}`)
	v.post("/agents/writer/resume").is(303)
	writer.Allowed(t, "POST", posts, `{"title": "Two"}`)
	testkit.Equal(t, "the record", r.actions(), "on-call console.signin, on-call agent.suspend, on-call agent.resume")
}

func TestActivityIsFilteredPagedAndCountedOnce(t *testing.T) {
	r := start(t, "")
	old, err := audit.Open(r.State.AuditDir, r.State.AuditKey, audit.Options{Now: func() time.Time { return time.Now().Add(-3 * time.Hour) }})
	testkit.Must(t, err)
	for i := range 120 {
		testkit.Must(t, old.Append(audit.Record{Decision: audit.Deny, Method: "GET", Route: fmt.Sprint("/old/", i), Principal: &audit.Principal{AgentID: "gone"}}))
	}
	testkit.Must(t, old.Append(audit.Record{Decision: audit.Deny, Count: 500}))
	testkit.Must(t, old.Close())
	r.Agent(t, "writer").Allowed(t, "POST", posts, `{"title": "One"}`)
	r.hold("POST", posts, `{"status": "publish"}`)
	v := r.signIn()
	var counters sync.WaitGroup
	for range 4 {
		counters.Go(func() { testkit.Equal(t, "counting", activity.Tally(t.Context(), r.State, time.Now()), nil) })
	}
	counters.Wait()

	for query, want := range map[string]string{
		"":                         "1 allow, 1 hold, 620 deny",
		"since=30d":                "1 allow, 1 hold, 620 deny",
		"since=1h":                 "1 allow, 1 hold, 0 deny",
		"agent=writer":             "1 allow, 0 hold, 0 deny",
		"agent=gone&decision=deny": "120 deny",
	} {
		testkit.Equal(t, query, strings.ReplaceAll(strings.Join(v.get("/activity?"+query).is(200, "<rect").find(`<b>(\d+</b> \w+)</li>`), ", "), "</b>", ""), want)
	}
	v.get("/activity?agent=writer").is(200, "success").lacks("started", "/old/", "approval_required")
	v.get("/activity?since=1h&decision=deny").is(200, "No record matches.")

	var routes []string
	for next := []string{"/activity?agent=gone"}; next != nil; {
		p := v.get(html.UnescapeString(next[0])).is(200)
		routes, next = append(routes, p.find(`GET /old/(\d+)`)...), p.find(`rel="next" href="([^"]+)"`)
	}
	testkit.Equal(t, "the records over all pages", fmt.Sprint(len(routes), routes[0:1], routes[len(routes)-1:]), "120 [119] [0]")

	r.Agent(t, "writer").Allowed(t, "GET", posts, "")
	v.get("/activity")
	r.work.Wait()
	v.get("/activity").is(200, "<b>2</b> allow")
}

func TestAPublicationShowsTheStoredFieldsThatGoOut(t *testing.T) {
	r := start(t, "")
	r.Site.Exec(t, r.Site.Expand(`UPDATE wp_posts SET post_excerpt = '<b>Small print', post_password = 'hunter2' WHERE ID = {own_draft_post}`))
	r.signIn().get(r.hold("POST", posts+"/{own_draft_post}", `{"status": "publish"}`)).is(200, "Small print", "[redacted]").lacks("hunter2", "<b>Small")
}

func TestTheAgentsPageSaysWhoBorrowsAUserAndWhatARoleHolds(t *testing.T) {
	r := start(t, "")
	r.Reconfigure(t, gatewaytest.Config{Agents: "own: {user: editor, role: editor}\nborrower: {user: editor}\npromoted: {user: editor, role: author}"})
	r.Agent(t, "own").Allowed(t, "GET", posts, "")
	r.signIn().get("/agents").is(200,
		"as editor, its own user", `<dt>Role</dt><dd><code class="chip">editor`, `"chip">edit_others_posts`, `"chip hold">unfiltered_html`,
		"borrower borrows editor", "until you write a rule", "gateway agent provision borrower --admin LOGIN", "Every call of promoted is refused",
	).lacks("provision own ")
}

func TestAnUntickedChangeIsLeftOut(t *testing.T) {
	r := start(t, "")
	asker, v := r.Agent(t, "asker"), r.signIn()
	var updates []string
	for _, title := range []string{"First", "Second", "<em>Third</em>"} {
		updates = append(updates, `{"id":`+asker.Allowed(t, "POST", posts, `{"title":"Old"}`).Text("id")+`,"status":"publish","title":"`+title+`"}`)
	}
	approval := "/approvals/" + mcptest.Connect(t, asker).Allowed(t, "post-update_many", `{"updates":[`+strings.Join(updates, ",")+`]}`).Text("approval.id")
	v.get("/").is(200, "1 call waiting", "Update 3 posts, publishing 3")
	shown := v.get(approval).is(200, "<ins>First</ins>", "<ins>Second</ins>", "&lt;em&gt;Third").lacks("<em>")
	testkit.Equal(t, "ticked", strings.Join(shown.find(`name="run" value="(\d+)" checked`), " "), "1 2 3")
	accept := func(ticked ...string) page {
		form := url.Values{"csrf": {v.csrf}, "offered": shown.find(`name="offered" value="(\d+)"`), "run": ticked}
		return v.send("POST", approval+"/accept", strings.NewReader(form.Encode()))
	}
	accept().is(409, "reject the approval instead").lacks(" checked")
	v.get(accept("1", "3").location()).is(200, "notice good", "and those ran", ">left out</span>").lacks("checkbox")
	testkit.Equal(t, "published", r.posts("post_status = 'publish' AND post_title = 'First'")+r.posts("post_title = 'Second'"), "10")
	testkit.Equal(t, "the actions", strings.Count(r.actions(), "on-call approval.leave_out, on-call approval.accept"), 1)

	const items = `"requests": [{"path": "/wp/v2/posts", "body": {"status": "publish", "title": "a"}}, {"path": "/wp/v2/posts/{own_draft_post}", "body": {"title": "b"}}]`
	v.get(r.hold("POST", "/wp-json/batch/v1", "{"+items+"}")).is(200, `value="2" checked`, "<summary>What stays as it is")
	v.get(r.hold("POST", "/wp-json/batch/v1", `{"validation": "require-all-validate", `+items+"}")).is(200, "all of the batch or none").lacks("checkbox")
}

func TestThePageOfManyLongPostsHasTheirChangesAndLinksToTheRest(t *testing.T) {
	r := start(t, "")
	asker, v := r.Agent(t, "asker"), r.signIn()
	var updates []string
	for _, fields := range []string{``, `,"edits":[{"old_text":"Start","new_text":"Begin"}]`} {
		id := asker.Allowed(t, "POST", posts, `{"content":"Start `+strings.Repeat("word ", 60_000)+`needle"}`).Text("id")
		updates = append(updates, `{"id":`+id+`,"status":"publish"`+fields+`}`)
	}
	approval := "/approvals/" + mcptest.Connect(t, asker).Allowed(t, "post-update_many", `{"updates":[`+strings.Join(updates, ",")+`]}`).Text("approval.id")
	v.get(approval).is(200, "<ins>Begin</ins>", "unchanged characters", `?change=1"`, `?change=2"`, "may publish").lacks("needle")
	for _, number := range []string{"1", "2"} {
		v.get(approval+"?change="+number).is(200, "needle").lacks("<button class=\"primary\"", "checkbox")
	}
	v.get(approval + "?change=3").is(404)
}

func TestAPolicyIsNamedWhereverItHasDecided(t *testing.T) {
	r := start(t, "")
	r.Reconfigure(t, gatewaytest.Config{Agents: `careful: {user: editor, role: editor, policies: [
  {name: no-pages, when: "after.type == 'page'", then: deny, because: Only <b>posts</b>.}, {name: all-posts, when: call.write, then: hold, because: Checked.}]}`})
	agent, v := r.Agent(t, "careful"), r.signIn()
	agent.Do(t, "POST", "/wp-json/wp/v2/pages", `{"title":"A"}`)
	v.get("/approvals/"+agent.Do(t, "POST", posts, `{"title":"A"}`).Text("data.approval.id")).is(200, "all-posts", "Checked.")
	for _, path := range []string{"/activity", "/agents"} {
		v.get(path).is(200, "no-pages", "all-posts", "Only &lt;b&gt;posts")
	}
}
