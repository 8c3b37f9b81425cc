package proxy_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/proxy"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// metric returns the value of a series, or "" if there is none.
func metric(t *testing.T, g *gatewaytest.Gateway, series string) string {
	t.Helper()
	_, rest, _ := strings.Cut(string(g.AdminGet(t, "/metrics").Body), "\n"+series+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func TestWritesAndPublishingAreCountedThroughEveryDoor(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Site: publishAbility, Agents: askerAgent +
		"writer: {user: administrator, grant: [edit_posts, publish_posts, edit_pages, publish_pages], tools: {allow: [lab/*, post.create]}}\n" +
		"watched: {user: administrator, mode: observe}"})
	wantCounts := func(after, agent, want string) {
		t.Helper()
		labels := `{agent="` + agent + `",site="blog"}`
		if got := metric(t, g, "gateway_writes_total"+labels) + " " + metric(t, g, "gateway_publishes_total"+labels); got != want {
			t.Errorf("after %s, %s has writes and publishes %s, want %s", after, agent, got, want)
		}
	}
	const publish, draft = `{"title":"a","status":"publish"}`, `{"title":"a"}`
	const tool = `POST /mcp {"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`
	writer := g.Agent(t, "writer")
	for _, row := range []struct{ request, want string }{
		{"GET " + postsURL, "0 0"},
		{"GET " + runURL("lab/count-posts"), "0 0"},
		{"POST " + postsURL + ` {"title":"a","status":"publish","date":"soon"}`, "0 0"},
		{"POST /wp-json/wp/v2/settings " + draft, "0 0"},
		{"POST " + postsURL + " " + draft, "1 0"},
		{"POST " + postsURL + " " + publish, "2 1"},
		{`POST /wp-json/wp/v2/pages {"title":"a","status":"future","date":"2099-01-01T00:00:00"}`, "3 2"},
		{batchOfPosts("", publish, "", draft, "", publish), "6 4"},
		{"POST " + runURL("lab/publish-post") + ` {"input":{"title":"a"}}`, "7 5"},
		{fmt.Sprintf(tool, "post-create", `{"title":"b","status":"publish"}`), "8 6"},
		{fmt.Sprintf(tool, "lab-publish-post", `{"title":"b"}`), "9 7"},
	} {
		method, rest, _ := strings.Cut(row.request, " ")
		target, body, _ := strings.Cut(rest, " ")
		reply := writer.Do(t, method, target, body, "Accept", "application/json, text/event-stream")
		wantCounts(fmt.Sprint(row.request, ": ", reply), "writer", row.want)
	}
	for range 2 {
		expect(t, writer, passes, publishNew, "Idempotency-Key", "k")
	}
	wantCounts("a repeat", "writer", "10 8")

	expect(t, g.Agent(t, "watched"), passes, publishNew)
	wantCounts("an observed call", "watched", "1 1")

	id := heldID(t, g.Agent(t, "asker"), publishNew)
	wantCounts("a hold", "asker", "0 0")
	acceptAs(t, g, id, approval.Accepted)
	wantCounts("an approval", "asker", "1 1")

	id = heldID(t, g.Agent(t, "asker"), publishDraft)
	if _, err := secondGateway(t, g).Operator().Accept(t.Context(), operator.Named("operator"), id); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if err := proxy.CountCommandsWrites(g.Gateway, t.Context()); err != nil {
			t.Fatal(err)
		}
		wantCounts("an approval by a command", "asker", "2 2")
	}
}

func TestProbesTellARejectedCredentialFromASiteThatIsDownWhileNoAgentCalls(t *testing.T) {
	site := wptest.Open(t)
	relay := startSiteRelay(t, site)
	g := gatewaytest.Start(t, site, gatewaytest.Config{URL: relay.URL, Agents: drafterAgent, Top: "limits: {site_refresh: 1s}", Users: fmt.Sprintf(
		"administrator: {password: %q}\neditor: {password: %q}", site.Users["administrator"].Password, site.Users["editor"].Password)})
	await := func(down, administrator, editor string) {
		t.Helper()
		testkit.Eventually(t, fmt.Sprintf("down %s, rejected %s and %s", down, administrator, editor), func() bool {
			return metric(t, g, `gateway_site_down{site="blog"}`) == down &&
				metric(t, g, `gateway_credential_rejected{site="blog",user="administrator"}`) == administrator &&
				metric(t, g, `gateway_credential_rejected{site="blog",user="editor"}`) == editor
		})
	}
	await("0", "0", "0")
	site.Exec(t, "DELETE FROM wp_usermeta WHERE meta_key = '_application_passwords' AND user_id = 1")
	await("0", "1", "0")
	relay.Close()
	await("1", "1", "0")
	if log := g.Log(); !strings.Contains(log, "treats the gateway as a visitor") {
		t.Errorf("the log lacks the cause: %s", log)
	}
}

func TestASiteWithoutUsersIsProbedAsAVisitor(t *testing.T) {
	broken := httptest.NewServer(http.NotFoundHandler())
	defer broken.Close()
	g := startWith(t, gatewaytest.Config{URL: broken.URL, Users: "{}", Agents: "reader: {}", Top: "limits: {site_refresh: 1s}"})
	testkit.Eventually(t, "the probe", func() bool { return metric(t, g, `gateway_site_down{site="blog"}`) == "1" })
	expect(t, g.Agent(t, "reader"), enforce.SiteMisbehaved, "GET "+postsURL)
}

func TestTokenExpiryIsThatOfTheFirstLongLivedTokenInForce(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: drafterAgent})
	const day = 24 * time.Hour
	now := time.Now()
	token, err := g.State.Store.Token(t.Context(), g.Agent(t, "drafter").TokenID)
	if err != nil {
		t.Fatal(err)
	}
	add := func(id string, lifetime, left time.Duration) {
		t.Helper()
		token.ID, token.IssuedAt, token.ExpiresAt = id, now.Add(left-lifetime), now.Add(left)
		if err := g.State.Store.AddToken(t.Context(), token); err != nil {
			t.Fatal(err)
		}
	}
	want := func(at int64) {
		t.Helper()
		if got := metric(t, g, `gateway_token_expiry_timestamp_seconds{agent="drafter",site="blog"}`); got != fmt.Sprint(float64(at)) {
			t.Errorf("the expiry is %s, want %d", got, at)
		}
	}
	add("short", 7*day, time.Hour)
	add("long gone", 30*day, -2*day)
	want(0)
	add("new", 30*day, 30*day)
	add("old", 30*day, 2*day)
	want(now.Add(2 * day).Unix())
	if _, err := g.State.Store.RevokeToken(t.Context(), "old", now); err != nil {
		t.Fatal(err)
	}
	want(now.Add(30 * day).Unix())
	add("just gone", 30*day, -time.Hour)
	want(now.Add(-time.Hour).Unix())
}
