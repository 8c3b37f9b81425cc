package gatewaytest

import (
	"cmp"
	"context"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// LoginPassword is what [AllowLogin] gives a user for wp-login.php.
const LoginPassword = "a login password for tests"

// AllowLogin lets a user log in with LoginPassword until the site is reset.
func AllowLogin(t testing.TB, site *wptest.Site, login string) {
	t.Helper()
	testkit.Must(t, site.SetLoginPassword(context.Background(), login, LoginPassword)) // A test's own context may be in a synctest bubble, and the database is not.
}

// Browser keeps cookies, runs no script and follows no redirect by itself.
type Browser struct {
	// URL is the gateway's, and comes before any target that begins with "/". Change it after a restart.
	URL    string
	Client *http.Client
	// CSRF is the session's token, once the browser has signed in.
	CSRF string
}

// NewBrowser returns a browser without cookies, for the gateway at that address.
func NewBrowser(address string) *Browser {
	jar, _ := cookiejar.New(nil) // It fails only with options.
	return &Browser{URL: address, Client: &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

// SignIn signs a user of the site "blog" in to the public console, through WordPress's own pages.
func (g *Gateway) SignIn(t testing.TB, login string) *Browser {
	t.Helper()
	b := NewBrowser(g.URL)
	b.SignIn(t, g.Site, login, "/console/login?site=blog")
	return b
}

// SignIn begins at start, and returns the page on which the sign-in ends.
func (b *Browser) SignIn(t testing.TB, site *wptest.Site, login, start string) Reply {
	t.Helper()
	page := b.Follow(t, b.Get(t, b.Approve(t, site, login, start)))
	if b.CSRF = HiddenFields(page).Get("csrf"); b.CSRF == "" {
		t.Fatalf("%s is not signed in: status %d, %.3000s", login, page.Status, page.Body)
	}
	return page
}

// Approve begins at start, logs in to WordPress and approves. It returns the address that WordPress sends the browser back to, unopened.
func (b *Browser) Approve(t testing.TB, site *wptest.Site, login, start string) string {
	t.Helper()
	return b.Answer(t, site, b.Authorization(t, site, login, start), "approve")
}

// Authorization begins at start, logs in to WordPress and returns its page authorize-application.php.
func (b *Browser) Authorization(t testing.TB, site *wptest.Site, login, start string) Reply {
	t.Helper()
	begun := b.Get(t, start)
	page := begun.Header.Get("Location")
	if !strings.Contains(page, "authorize-application.php") {
		t.Fatalf("%s does not lead to WordPress: %s", start, begun)
	}
	if b.isLoggedIn(site, login) {
		if shown := b.Get(t, page); shown.Status != http.StatusFound {
			return shown
		}
	}
	AllowLogin(t, site, login)
	b.Post(t, site.URL+"/wp-login.php", "log", login, "pwd", LoginPassword)
	return b.Get(t, page)
}

// isLoggedIn saves a login, whose password WordPress is slow to check.
func (b *Browser) isLoggedIn(site *wptest.Site, login string) bool {
	address, err := url.Parse(site.URL)
	return err == nil && slices.ContainsFunc(b.Client.Jar.Cookies(address), func(c *http.Cookie) bool {
		return strings.HasPrefix(c.Name, "wordpress_logged_in_") && strings.HasPrefix(c.Value, login+"%7C")
	})
}

// Answer presses "approve" or "reject" on WordPress's page, and returns where that leads.
func (b *Browser) Answer(t testing.TB, site *wptest.Site, page Reply, button string) string {
	t.Helper()
	form := HiddenFields(page)
	form.Set("app_name", "Agent gateway "+form.Get("app_id"))
	form.Set(button, "1")
	answered := b.Send(t, http.MethodPost, site.URL+"/wp-admin/authorize-application.php", form)
	if answered.Header.Get("Location") == "" {
		t.Fatalf("WordPress did not take the answer: %s\nIts page was: %s", answered, page)
	}
	return answered.Header.Get("Location")
}

var hiddenField = regexp.MustCompile(`<input type="hidden"[^>]* name="([^"]*)" value="([^"]*)"`)

// HiddenFields returns those of all the forms on a page.
func HiddenFields(page Reply) url.Values {
	fields := url.Values{}
	for _, match := range hiddenField.FindAllStringSubmatch(string(page.Body), -1) {
		fields.Set(match[1], html.UnescapeString(match[2]))
	}
	return fields
}

// Get opens an address.
func (b *Browser) Get(t testing.TB, target string) Reply {
	t.Helper()
	return b.Send(t, http.MethodGet, target, nil)
}

// Post sends the CSRF token, and pairs of name and value.
func (b *Browser) Post(t testing.TB, target string, fields ...string) Reply {
	t.Helper()
	form := url.Values{}
	for pair := range slices.Chunk(fields, 2) {
		form.Add(pair[0], pair[1])
	}
	form.Set("csrf", cmp.Or(form.Get("csrf"), b.CSRF))
	return b.Send(t, http.MethodPost, target, form)
}

// Follow returns the page that a reply's redirects end on.
func (b *Browser) Follow(t testing.TB, reply Reply) Reply {
	t.Helper()
	for hops := 0; hops < 10 && reply.Header.Get("Location") != ""; hops++ {
		reply = b.Get(t, reply.Header.Get("Location"))
	}
	return reply
}

// Send makes one request.
func (b *Browser) Send(t testing.TB, method, target string, form url.Values) Reply {
	t.Helper()
	if strings.HasPrefix(target, "/") {
		target = b.URL + target
	}
	request, err := http.NewRequestWithContext(t.Context(), method, target, strings.NewReader(form.Encode()))
	testkit.Must(t, err)
	if form != nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := b.Client.Do(request)
	testkit.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: body}
}
