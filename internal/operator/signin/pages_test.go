package signin_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/memory/conns"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/internal/pipeline"
	"wp-agent-gateway/test/chromium"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestAHeldCallsLinkLeadsThroughWordPressToItsPage(t *testing.T) {
	hooks := make(chan []byte, 16)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		hooks <- body
	}))
	defer receiver.Close()
	r := start(t, gatewaytest.Config{
		Agents: `asker: {user: administrator, grant: [edit_posts], grant_with_approval: [publish_posts], tools: {allow: [post.update, post.update_many]}}`,
		Top:    "listen: 127.0.0.1:8001\nwebhooks: [{url: " + receiver.URL + ", events: [held], secret: whsec_" + strings.Repeat("A", 43) + "=}]",
	})
	held, agent := r.hold(), r.Agent(t, "asker")
	path, link := "/console/approvals/"+held.Text("data.approval.id"), held.Text("data.approval.review_url")
	testkit.Equal(t, "the reply's link", link, r.URL+path)
	testkit.Equal(t, "the status's link", agent.Allowed(t, "GET", pipeline.ApprovalsPath+held.Text("data.approval.id"), "").Text("review_url"), link)
	testkit.Equal(t, "the webhook's link", gatewaytest.Reply{Body: <-hooks}.Text("data.review_url"), "http://127.0.0.1:8001"+path)
	client := mcptest.Connect(t, agent)
	for start, said := range map[string]string{
		"":            client.Call(t, "post-update", `{"id": {own_draft_post}, "status": "publish"}`).Said,
		`{"review":"`: client.Call(t, "post-update_many", `{"updates": [{"id": {own_draft_post}, "status": "publish", "title": "In a set"}]}`).Said,
	} {
		if !strings.HasPrefix(said, start+r.URL+"/console/approvals/apr_") {
			t.Errorf("the link is not first in: %s", said)
		}
	}

	gatewaytest.AllowLogin(t, r.Site, "editor")
	b := chromium.Start(t)
	b.Open(link)
	b.Fits("login")
	b.Click("main a")
	b.SignInToWordPress("editor", gatewaytest.LoginPassword)
	b.Click("#approve")
	testkit.Equal(t, "the page", b.URL(), link)
	b.Click("#accept")
	testkit.Eventually(t, "the post", func() bool {
		return len(r.Site.Rows(t, "SELECT ID FROM wp_posts WHERE post_title = 'Held for review' AND post_status = 'publish'")) == 1
	})
	var named []string
	for _, record := range r.records() {
		if record.Operator != "" && record.Phase != audit.Running {
			named = append(named, fmt.Sprint(record.Action, record.Route, " ", record.Operator, " ", record.OperatorUserID == r.Site.Users["editor"].ID))
		}
	}
	testkit.Equal(t, "the records", named, []string{"console.signin editor true", "approval.accept editor true", "/wp/v2/posts editor true"})
}

func TestNextStaysInTheConsole(t *testing.T) {
	r := start(t, gatewaytest.Config{Top: "public_url: https://agents.example.com/gateway"})
	for next, want := range map[string]string{
		"/approvals/apr_1?change=2": "/approvals/apr_1?change=2", "/gateway/console/agents": "/agents",
		"https://other.example/": "", "//other.example": "", `/\other.example`: "", "/../../mcp": "", "/%2e%2e/x": "", "/\t/other.example": "",
		"/gateway/console//other.example": "", "agents": "", "/" + strings.Repeat("x", 7000): "",
	} {
		reply := r.browser().Get(t, r.with(login, "next", next))
		page, err := url.Parse(reply.Header.Get("Location"))
		testkit.Must(t, err)
		state, found := strings.CutPrefix(page.Query().Get("success_url"), "https://agents.example.com/gateway/console/callback?state=")
		attempt, ours := signin.OpenAttempt(r.State, state)
		testkit.Equal(t, next, []any{found, ours, attempt.Next}, []any{true, true, want})
		testkit.Equal(t, "the cookie", regexp.MustCompile(`^__Host-.*; HttpOnly; Secure; SameSite=Lax$`).MatchString(reply.Header.Get("Set-Cookie")), true)
	}
	r.is(r.browser().Get(t, "/console"), 401, `href="/gateway/console/static/console.css"`, `href="/gateway/console/login?site=blog"`)
}

func TestEachListenerHasItsOwnSessionsAndRoutes(t *testing.T) {
	r := start(t, gatewaytest.Config{})
	admin := httptest.NewServer(r.Admin())
	defer admin.Close()
	approval, b := "/approvals/"+r.hold().Text("data.approval.id"), gatewaytest.NewBrowser(admin.URL)
	link, err := r.Operator().NewLink(t.Context(), operator.Named("root"), "editor")
	testkit.Must(t, err)
	code := strings.TrimPrefix(link.Path, "/signin?code=")
	r.is(b.Post(t, r.URL+"/console/signin", "code", code), 404)

	// The operator comes from an approval's link, and clicks twice.
	r.is(b.Get(t, approval), 401, "gateway console")
	view := gatewaytest.HiddenFields(b.Get(t, link.Path)).Get("view")
	dropped := gatewaytest.NewBrowser(admin.URL).Post(t, "/signin", "code", code, "view", view)
	second := b.Post(t, "/signin", "code", code, "view", view)
	testkit.Equal(t, "the second click", []string{second.Header.Get("Location"), second.Header.Get("Set-Cookie")}, []string{approval, dropped.Header.Get("Set-Cookie")})
	r.is(b.Get(t, approval), 200, "Held for review")
	r.is(b.Post(t, "/signin", "code", code, "view", strings.ToLower(view)), 401, "has been used")
	records := r.records()
	last := records[len(records)-1]
	testkit.Equal(t, "the last records", []any{records[len(records)-2].Action, last.Operator, last.OperatorUserID}, []any{"console.link", "editor", int64(0)})

	// Cookies do not tell ports apart, so each listener is shown the other's.
	r.is(b.Get(t, r.URL+"/console"+approval), 401)
	person := r.SignIn(t, "administrator") // An agent borrows this account.
	r.is(person.Get(t, admin.URL+approval), 401)
	r.is(person.Get(t, admin.URL+"/login?site=blog"), 404)
	for _, path := range []string{"/metrics", "/healthz", "/readyz"} {
		r.is(person.Get(t, path), 401, "gateway_")
		r.is(person.Get(t, "/console"+path), 404)
		r.is(person.Get(t, "/console/.."+path), 404)
	}

	r.Reconfigure(t, gatewaytest.Config{Agents: agents})
	testkit.Eventually(t, "the deletion", func() bool { return r.counts() == [2]int{} })
	testkit.Equal(t, "without sign_in", person.Get(t, login).Reason(), person.Get(t, "/other").Reason())
	testkit.Equal(t, "an agent's link", r.hold().Get("data.approval.review_url"), nil)
}

func TestALinkAsksForTheSessionOfItsSite(t *testing.T) {
	site := wptest.Open(t).Lighten(t)
	r := rig{gatewaytest.Start(t, site, gatewaytest.Config{Agents: agents, Site: "sign_in: true"}), t}
	text, err := os.ReadFile(r.ConfigPath)
	testkit.Must(t, err)
	edited := strings.NewReplacer("sites:\n", "sites:\n  another: {url: "+site.URL+", sign_in: true}\n", "asker: {", "asker: {site: blog, ").Replace(string(text))
	testkit.Must(t, os.WriteFile(r.ConfigPath, []byte(edited), 0o600))
	testkit.Must(t, r.Reload(t.Context()))

	link, b := r.hold().Text("data.approval.review_url"), r.browser()
	r.is(b.Get(t, "/console/login"), 200, "site=another", "site=blog")
	b.SignIn(t, site, "administrator", "/console/login?site=another&next=/connections")
	r.is(b.Get(t, link), 401, "site=blog")
	r.is(b.SignIn(t, site, "editor", login), 200, "Held for review")
	r.is(b.Get(t, "/console/connections?site=another"), 200, "<bdi>administrator</bdi>", `/console/?site=blog"><bdi>`)
	r.is(b.Get(t, link), 200, "<bdi>editor</bdi>")
	r.want(2, 2)
	r.is(b.Post(t, "/console/signout"), 303)
	r.want(0, 0)
}

func TestAFloodIsBoundedSparesPeopleAndLeavesNoPassword(t *testing.T) {
	r := start(t, gatewaytest.Config{})
	person, stranger := r.SignIn(t, "editor"), r.browser()
	page, err := url.Parse(stranger.Get(t, login).Header.Get("Location"))
	testkit.Must(t, err)
	empty := r.with(page.Query().Get("success_url"), "user_login", "editor", "password", "")
	leaves, reloads := stranger.Approve(t, r.Site, "editor", login), stranger.Approve(t, r.Site, "editor", login)
	for sent := 0; stranger.Get(t, empty).Status != http.StatusTooManyRequests; sent++ {
		if sent > 1000 {
			t.Fatal("callbacks have no limit")
		}
	}
	// If a turn comes free just now, one of these signs in and leaves nothing to delete later.
	waiting := 0
	for _, callback := range []string{leaves, reloads} {
		if stranger.Get(t, callback).Status == http.StatusTooManyRequests {
			waiting++
		}
	}
	r.want(1+waiting, 1+waiting)
	testkit.Eventually(t, "a reload", func() bool {
		time.Sleep(200 * time.Millisecond)
		return stranger.Get(t, reloads).Header.Get("Location") == "/console/"
	})
	testkit.Must(t, r.Operator().TidyPeople(t.Context(), time.Now().Add(5*time.Minute)))
	r.is(stranger.Get(t, "/console/?"+strings.Repeat("x", 40<<10)), 431)
	testkit.Equal(t, "signed in", r.signedIn(person), true)
	r.want(1, 1)

	// Strangers push out only each other's connections.
	var opened atomic.Int32
	server := httptest.NewUnstartedServer(r.Gateway)
	server.Listener = conns.Limit(server.Listener, conns.Limits{Strangers: 1, Idle: 8, Bytes: 1 << 20})
	server.Config.ConnContext = func(ctx context.Context, socket net.Conn) context.Context {
		opened.Add(1)
		return conns.Context(ctx, socket)
	}
	server.Start()
	defer server.Close()
	// visits returns how many connections a browser's request had to open.
	visits := func(b *gatewaytest.Browser) int32 {
		before := opened.Load()
		b.Get(t, server.URL+"/console/approvals/apr_none")
		return opened.Load() - before
	}
	first, second := r.browser(), r.browser()
	for _, b := range []*gatewaytest.Browser{person, first, second} {
		b.Client.Transport = new(http.Transport)
	}
	testkit.Equal(t, "connections", []int32{visits(person), visits(first), visits(second), visits(person), visits(first)}, []int32{1, 1, 1, 0, 1})
}
