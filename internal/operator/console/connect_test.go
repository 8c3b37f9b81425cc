package console_test

import (
	"bytes"
	"html"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// consenting is a gateway with two sites that take connections, which are the same WordPress.
type consenting struct {
	*gatewaytest.Gateway
	t *testing.T
}

func startConsenting(t *testing.T) consenting {
	site := wptest.Open(t)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Site: "sign_in: true", Agents: "closed: {site: blog, user: author, role: author}"})
	text, err := os.ReadFile(g.ConfigPath)
	testkit.Must(t, err)
	text = bytes.Replace(text, []byte("\nagents:\n"), []byte(`
  shop: {url: "`+site.URL+`", sign_in: true}
agents:
  writer: {site: blog, user: author, role: author, grant_with_approval: [publish_posts], connect: true}
  manager: {site: blog, user: administrator, grant: [manage_options], connect: true}
  browser: {site: shop, connect: true}
`), 1)
	testkit.Must(t, os.WriteFile(g.ConfigPath, text, 0o600))
	testkit.Must(t, g.Reload(t.Context()))
	return consenting{g, t}
}

// ask returns a request as the authorization endpoint makes it.
func (c consenting) ask(change func(*grant.Authorization)) string {
	a := grant.Authorization{
		ClientID: "reg_1", ClientName: "<i>Helper</i>", RedirectURI: "https://app.example/back", State: "s", Issuer: c.URL, ExpiresAt: time.Now().Add(time.Hour),
	}
	if change != nil {
		change(&a)
	}
	request, err := c.Operator().SealAuthorization(a)
	testkit.Must(c.t, err)
	return request
}

// shows wants the status and each text, but none that starts with "!".
func (c consenting) shows(reply gatewaytest.Reply, status int, texts ...string) gatewaytest.Reply {
	c.t.Helper()
	testkit.Equal(c.t, "the status", reply.Status, status)
	for _, text := range texts {
		text, absent := strings.CutPrefix(text, "!")
		if strings.Contains(reply.Header.Get("Location")+string(reply.Body), text) == absent {
			c.t.Fatalf("is %q there? Want %v, in %s%s", text, !absent, reply.Header.Get("Location"), reply.Body)
		}
	}
	return reply
}

func (c consenting) link(page gatewaytest.Reply, containing string) string {
	c.t.Helper()
	found := regexp.MustCompile(`href="([^"]*` + regexp.QuoteMeta(containing) + `[^"]*)"`).FindSubmatch(page.Body)
	if found == nil {
		c.t.Fatalf("no link with %s in %s", containing, page.Body)
	}
	return html.UnescapeString(string(found[1]))
}

func (c consenting) connections() int {
	rows, err := c.State.Store.Connections(c.t.Context(), time.Now())
	testkit.Must(c.t, err)
	return len(rows)
}

func TestTheConsentPage(t *testing.T) {
	c := startConsenting(t)
	const consent = "/console/connect"
	request := c.ask(nil)
	page := func(b *gatewaytest.Browser, request string) gatewaytest.Reply {
		return b.Get(t, consent+"?request="+request)
	}
	answer := func(b *gatewaytest.Browser, decision, agent string, fields ...string) gatewaytest.Reply {
		return b.Post(t, consent, append(fields, "request", request, "decision", decision, "agent", agent)...)
	}

	// A stranger is told who is asking before any sign-in, and may refuse but not allow.
	editor := gatewaytest.NewBrowser(c.URL)
	first := c.shows(page(editor, request), 200, "&lt;i&gt;Helper", "unverified", "<b>app.example</b>", "site=shop", "!your own device", "!writer")
	c.shows(answer(editor, "allow", "writer"), 200, "Sign in first")
	c.shows(answer(editor, "deny", ""), 303, "https://app.example/back?error=access_denied", "iss=", "state=s")

	offered := c.shows(editor.SignIn(t, c.Site, "editor", c.link(first, "site=blog")), 200,
		`name="agent" value="writer" required checked`, `name="decision" value="allow"`, "!manager", "!closed", `!value="browser"`, "!edit_posts")
	alone, waits, _ := strings.Cut(string(offered.Body), "approval</h3>")
	if !strings.Contains(alone, "Write posts as drafts") || strings.Contains(alone, "Publish posts") || !strings.Contains(waits, "Publish posts") {
		t.Errorf("what waits is not told apart in %s", offered.Body)
	}
	policy := offered.Header.Get("Content-Security-Policy")
	if !strings.Contains(policy, "frame-ancestors 'none'") || !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "form-action") {
		t.Errorf("the policy is %s", policy)
	}
	c.shows(page(editor, c.ask(func(a *grant.Authorization) {
		a.ClientID, a.RedirectURI = "https://maker.example/client.json", "http://localhost:1234/back"
	})), 200, "<b>maker.example</b>", "<b>localhost:1234</b>", "your own device", "!unverified")

	contributor := c.SignIn(t, "contributor")
	c.shows(page(contributor, request), 200, "There is no agent that you can connect", "<code>manage_options</code>", "!writer", `!value="allow"`, `value="deny"`)
	c.shows(answer(contributor, "allow", "writer"), 403, "which your WordPress account does not have")
	c.shows(answer(editor, "allow", "manager"), 403, "manage_options")
	c.shows(answer(editor, "allow", "browser"), 403, "no such agent")
	c.shows(answer(editor, "allow", ""), 400, "No agent was chosen")
	c.shows(answer(editor, "allow", "writer", "csrf", contributor.CSRF), 403, "did not come from")
	c.shows(page(editor, request[1:]), 400, "connect again")
	c.shows(page(editor, c.ask(func(a *grant.Authorization) { a.ExpiresAt = time.Now() })), 400, "has expired")
	mixedUp := c.ask(func(a *grant.Authorization) { a.Issuer = "https://another-server.example" })
	c.shows(editor.Post(t, consent, "request", mixedUp, "decision", "allow", "agent", "writer"), 400, "connect again")
	testkit.Equal(t, "the connections after refusals", c.connections(), 0)

	// Whichever answer to a double click the browser follows, it has a code.
	for range 2 {
		c.shows(answer(editor, "allow", "writer"), 303, "https://app.example/back?code=")
	}

	listed := c.shows(editor.Get(t, "/console/connections"), 200, "&lt;i&gt;Helper", "Works as writer", c.URL+"/mcp")
	end := regexp.MustCompile(`/console/connections/\w+/end`).FindString(string(listed.Body))
	c.shows(contributor.Get(t, "/console/connections"), 200, "no assistant connected")
	c.shows(contributor.Post(t, end), 404)
	testkit.Equal(t, "the connections after another person's try", c.connections(), 2)
	for range 2 {
		c.shows(editor.Post(t, end), 303, "/console/connections")
	}
	testkit.Equal(t, "the connections after one has ended", c.connections(), 1)

	// The other site takes a sign-in of its own, which even the longest state comes through.
	request = c.ask(func(a *grant.Authorization) { a.State = strings.Repeat("s", 4300) })
	elsewhere := c.shows(editor.Get(t, c.link(page(editor, request), "site=shop")), 200, "Sign in first")
	c.shows(editor.SignIn(t, c.Site, "editor", c.link(elsewhere, "/login?")), 200, `value="browser"`, "any visitor", request, `!value="writer"`)
	c.shows(answer(editor, "allow", "browser"), 303, "code=")
}
