package console_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"wp-agent-gateway/test/chromium"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// newsroom is two replicas on PostgreSQL, behind a proxy that ends TLS, removes a path and sends each request to the other replica.
type newsroom struct {
	*chromium.Browser
	t        *testing.T
	site     *wptest.Site
	replicas [2]*gatewaytest.Gateway
	writer   *gatewaytest.Agent
	console  string
	// pages counts the console's pages and forms that each replica has served.
	pages [2]atomic.Int64
}

func openNewsroom(t *testing.T) *newsroom {
	n := &newsroom{t: t, site: wptest.Open(t)}
	n.site.Exec(t, `UPDATE wp_options SET option_value = 'Europe/Berlin' WHERE option_name = 'timezone_string'`)
	var turn atomic.Int64
	front := httptest.NewUnstartedServer(http.StripPrefix("/gateway", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		i := turn.Load() % 2
		if !strings.Contains(r.In.URL.Path, "/static/") {
			i = turn.Add(1) % 2
			n.pages[i].Add(1)
		}
		target, _ := url.Parse(n.replicas[i].URL)
		r.SetURL(target)
		r.SetXForwarded()
	}}))
	// Another host name than the site's makes the way back from WordPress cross-site, as it is in earnest.
	public := fmt.Sprintf("https://localhost:%d/gateway", front.Listener.Addr().(*net.TCPAddr).Port)
	config := gatewaytest.Config{
		Site: "sign_in: true",
		Agents: `writer: {user: author, role: author, connect: true, grant_with_approval: [publish_posts], budgets: [{capability: publish_posts, limit: 3, per: 24h, suspend: true}]}
reader: {user: subscriber, role: subscriber}`,
		Top: fmt.Sprintf("public_url: %s\nstate: {postgres: %q, secret: %s=}", public, pgtest.URL(t), strings.Repeat("A", 43)),
	}
	for i := range n.replicas {
		n.replicas[i] = gatewaytest.Start(t, n.site, config)
		n.replicas[i].Agent(t, "reader").Allowed(t, "GET", posts, "")
	}
	n.writer = n.replicas[0].Agent(t, "writer")
	front.StartTLS()
	t.Cleanup(front.Close)
	n.console, n.Browser = public+"/console", chromium.Start(t)
	n.Use(chromium.Phone)
	return n
}

// signIn goes from the console's page that asks for it, through WordPress's own two.
func (n *newsroom) signIn(login string) {
	gatewaytest.AllowLogin(n.t, n.site, login)
	n.Click("a.primary")
	if n.Has("#user_login") {
		n.SignInToWordPress(login, gatewaytest.LoginPassword)
	}
	n.Click("#approve")
}

// usable checks a page on both screens, and on the phone that each control has a name and is large enough for a thumb.
func (n *newsroom) usable(name string) {
	n.t.Helper()
	n.Fits(name)
	faults := chromium.Evaluate[string](n.Browser, `[...document.querySelectorAll("button, .button, select, input:not([type=hidden]), nav a, .opens summary, .exact summary")]
		.filter(e => e.checkVisibility()).flatMap(e => {
			const box = (e.type == "checkbox" && e.closest("label") || e).getBoundingClientRect(), faults = []
			if (box.width < 43.5 || box.height < 43.5) faults.push(e.outerHTML.slice(0, 80) + " is " + box.width + " by " + box.height)
			const by = document.getElementById(e.getAttribute("aria-labelledby"))
			if (!(e.ariaLabel || by?.innerText || e.labels?.[0]?.innerText || e.matches("button, a, summary") && e.innerText)) faults.push(e.outerHTML + " has no name")
			return faults
		}).join("\n")`)
	testkit.Equal(n.t, name, faults, "")
}

func (n *newsroom) count(where string) string {
	return n.site.Rows(n.t, "SELECT COUNT(*) FROM wp_posts WHERE post_type = 'post' AND "+where)[0][0]
}

const springSale = `<!-- wp:paragraph -->\n<p>Our spring sale starts on <strong>Friday</strong>, with a quarter off all bulbs and seeds.</p>\n<!-- /wp:paragraph -->\n\n` +
	`<!-- wp:heading -->\n<h2 class=\"wp-block-heading\">What to plant now</h2>\n<!-- /wp:heading -->\n\n` +
	`<!-- wp:paragraph -->\n<p>Sweet peas, broad beans and early potatoes can all go in as soon as the soil is dry enough to work.</p>\n<!-- /wp:paragraph -->`

// hold has the writer ask to publish a post, and returns the link for a person.
func (n *newsroom) hold(title string) string {
	body := `{"status": "publish", "title": "` + title + `", "content": "` + springSale + `"}`
	return n.writer.Refused(n.t, "approval_required", "POST", posts, body).Text("data.approval.review_url")
}

func TestAnEditorApprovesFromAPhone(t *testing.T) { approveFromAPhone(t, openNewsroom(t)) }

// approveFromAPhone leaves the editor signed in, with three posts published and one held.
func approveFromAPhone(t *testing.T, n *newsroom) {

	t.Log("An editor follows a held call's link, signs in, reads the post and accepts it.")
	link := n.hold("The spring sale")
	n.Open(link)
	n.Shows("main", "You are not signed in")
	n.usable("login")
	n.signIn("editor")
	testkit.Equal(t, "where the sign-in ends", n.URL(), link)
	n.Shows(".who", "editor")
	n.Shows(".who", strings.TrimPrefix(n.site.URL, "http://"))
	n.Shows("h1", "The spring sale")
	if post := chromium.Evaluate[string](n.Browser, `document.querySelector("iframe").srcdoc`); !strings.Contains(post, "<strong>Friday</strong>") || strings.Contains(post, "wp:paragraph") {
		t.Errorf("the post is shown as %s", post)
	}
	n.usable("held-post")
	n.Click("#accept")
	n.Shows("#outcome", "editor accepted this call")
	n.usable("accepted-post")
	testkit.Equal(t, "published", n.count("post_title = 'The spring sale' AND post_status = 'publish'"), "1")
	testkit.Equal(t, "both replicas served pages", min(n.pages[0].Load(), n.pages[1].Load()) > 1, true)
	testkit.Equal(t, "an editor is offered the agents", strings.Contains(n.Text("nav"), "Agents"), false)

	t.Log("Two of three calls are accepted by keyboard alone.")
	for _, title := range []string{"Ten bulbs for a shady border", "Opening hours over Easter", "Win a greenhouse!!!"} {
		n.hold(title)
	}
	n.Open(n.console + "/")
	n.TabTo(".skip")
	n.Do(chromedp.KeyEvent(kb.Enter))
	for _, row := range []string{"1", "2"} {
		n.Do(chromedp.KeyEvent(kb.Tab))
		testkit.Equal(t, "the focus is past the navigation", n.Has("main :focus"), true)
		n.TabTo("#pending li:nth-child(" + row + ") input")
		n.Do(chromedp.KeyEvent(" "))
	}
	n.usable("list")
	n.Press("accept-ticked")
	n.Shows("h1", "2 of 2 calls accepted")
	n.usable("several")
}
