package sidedoor

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/docstest"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

const (
	key  = "5f0c1d7be2a94c68b3d1e07a9f42c6d85f0c1d7be2a94c68b3d1e07a9f42c6d8"
	me   = "/wp/v2/users/me"
	form = "application/x-www-form-urlencoded"
)

func TestTheNginxRule(t *testing.T) {
	site := wptest.Open(t)
	checkServerRule(t, site, startNginx(t, "", site.URL), startNginx(t, rule(t, "nginx"), site.URL))
}

// checkServerRule compares two addresses of the site: one without the rule, and one with it.
func checkServerRule(t *testing.T, site *wptest.Site, open, closed string) {
	for _, way := range waysIn(site) {
		if reply := way.send(t, open); !reply.signedIn() {
			t.Errorf("%s is no way in even without the rule: %v", way.target, reply)
		}
		site.Requests(t)
		if reply := way.send(t, closed); reply.status != http.StatusForbidden || len(site.Requests(t)) > 0 {
			t.Errorf("%v got past the rule: %v", way, reply)
		}
	}
	checkOrdinaryUse(t, site, closed)
}

func TestTheWordPressRule(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "sign-in", `add_action('rest_api_init', fn() => register_rest_route('acme/v1', '/token', [
		'methods' => 'POST', 'permission_callback' => '__return_true',
		'callback' => fn($request) => is_wp_error($user = wp_authenticate($request['login'], $request['password'])) ? $user : ['slug' => $user->user_login],
	]));`)
	inBody := url.Values{"login": {"administrator"}, "password": {site.Users["administrator"].Password}}.Encode()
	ways := append(waysIn(site), request{"/wp-json/acme/v1/token", inBody, []string{"Content-Type", form}})
	for _, way := range ways {
		if reply := way.send(t, site.URL); !reply.signedIn() {
			t.Errorf("%s is no way in even without the rule: %v", way.target, reply)
		}
	}
	site.Plugin(t, "side-door", rule(t, "php"))
	for _, way := range ways {
		reply := way.send(t, site.URL)
		if reply.status != http.StatusUnauthorized && !strings.Contains(reply.body, "XML-RPC services are disabled") {
			t.Errorf("%v got past the rule: %v", way, reply)
		}
	}
	checkOrdinaryUse(t, site, site.URL)
}

// rule returns the manual's block in that language.
func rule(t *testing.T, language string) string {
	pages := docstest.Read(t, "docs/side-door.md").Text + docstest.Read(t, "docs/reference/side-door.md").Text
	_, block, _ := strings.Cut(pages, "```"+language+"\n")
	block, _, _ = strings.Cut(block, "```")
	if !strings.Contains(block, "THE_KEY") {
		t.Fatalf("the manual has no %s rule", language)
	}
	return strings.ReplaceAll(block, "THE_KEY", key)
}

// waysIn lists requests that sign in as the administrator, with an application password and without the key.
func waysIn(site *wptest.Site) (ways []request) {
	password := site.Users["administrator"].Password
	pair := base64.StdEncoding.EncodeToString([]byte("administrator:" + password))
	basic := []string{"Authorization", "Basic " + pair}
	for _, target := range []string{
		"/wp-json" + me, "//wp-json" + me, "/index.php/wp-json" + me,
		"/?rest_route=" + me, "/index.php?rest.route=" + me, "/any/page?%72est_route=" + me, "/wp-blog-header.php?rest_route=" + me,
	} {
		ways = append(ways, request{target, "", basic})
	}
	ways = append(ways,
		request{"/?_method=GET", "rest_route=" + me, append([]string{"Content-Type", form}, basic...)},
		request{"/wp-json" + me, "", []string{"authorization", "bAsIc " + pair}})
	for _, wrong := range []string{"", "0", key[1:], key + "0"} {
		ways = append(ways, request{"/wp-json" + me, "", append([]string{"X-Gateway-Key", wrong}, basic...)})
	}
	call := "<methodCall><methodName>wp.getUsersBlogs</methodName><params><param><value>administrator</value></param>" +
		"<param><value>" + password + "</value></param></params></methodCall>"
	for _, target := range []string{"/xmlrpc.php", "//xmlrpc.php?x", "/%78mlrpc%2Ephp", "/xmlrpc.php/more", "/wp-admin/../xmlrpc.php"} {
		ways = append(ways, request{target, call, []string{"Content-Type", "text/xml"}})
	}
	return ways
}

func checkOrdinaryUse(t *testing.T, site *wptest.Site, address string) {
	t.Run("a direct write changes nothing", func(t *testing.T) {
		before := site.Fingerprint(t)
		pair := base64.StdEncoding.EncodeToString([]byte("administrator:" + site.Users["administrator"].Password))
		reply := request{"/wp-json/wp/v2/posts", "title=Junk&status=publish", []string{"Content-Type", form, "Authorization", "Basic " + pair}}.send(t, address)
		if reply.status != http.StatusUnauthorized && reply.status != http.StatusForbidden || site.Fingerprint(t) != before {
			t.Errorf("got %v", reply)
		}
	})
	t.Run("visitors read", func(t *testing.T) {
		for _, target := range []string{"/wp-json/wp/v2/posts", "/?rest_route=/wp/v2/posts"} {
			if reply := (request{target: target}).send(t, address); reply.status != http.StatusOK || !strings.Contains(reply.body, `"status":"publish"`) {
				t.Errorf("%s: got %v", target, reply)
			}
		}
	})
	t.Run("a browser signs in, though not with an application password", func(t *testing.T) {
		site.PHP(t, `wp_set_password('a login password', get_user_by('login', 'administrator')->ID);`, nil)
		signIn := func(password string) reply {
			fields := url.Values{"log": {"administrator"}, "pwd": {password}}
			return request{"/wp-login.php", fields.Encode(), []string{"Content-Type", form}}.send(t, address)
		}
		if reply := signIn(site.Users["administrator"].Password); strings.Contains(reply.cookies, "wordpress_logged_in") {
			t.Error("an application password made a session")
		}
		cookie := []string{"Cookie", signIn("a login password").cookies}
		nonce := request{"/wp-admin/admin-ajax.php?action=rest-nonce", "", cookie}.send(t, address).body
		if reply := (request{"/wp-json" + me, "description=Hello", append(cookie, "X-WP-Nonce", nonce, "Content-Type", form)}).send(t, address); !reply.signedIn() {
			t.Errorf("got %v", reply)
		}
	})
	t.Run("the gateway gets in only with the key", func(t *testing.T) {
		settings := gatewaytest.Config{URL: address, Agents: "writer: {user: administrator, grant: [edit_posts]}"}
		gateway := gatewaytest.Start(t, site, settings)
		writer := gateway.Agent(t, "writer")
		writer.Refused(t, enforce.SiteMisbehaved, "POST", "/wp-json/wp/v2/posts", `{"title":"Draft"}`)
		settings.Site = "headers: {X-Gateway-Key: {value: " + key + "}}"
		gateway.Reconfigure(t, settings)
		writer.Allowed(t, "POST", "/wp-json/wp/v2/posts", `{"title":"Draft"}`)
	})
}

// request is a POST if it has a body. header is pairs of name and value, sent as they are spelt.
type request struct {
	target, body string
	header       []string
}

type reply struct {
	status        int
	body, cookies string
}

func (r reply) String() string { return fmt.Sprintf("%d %.200s", r.status, r.body) }

func (r reply) signedIn() bool {
	return strings.Contains(r.body, `"slug":"administrator"`) || strings.Contains(r.body, "<name>blogid</name>")
}

func (r request) send(t *testing.T, address string) reply {
	t.Helper()
	method := http.MethodGet
	if r.body != "" {
		method = http.MethodPost
	}
	out, err := http.NewRequestWithContext(t.Context(), method, address+r.target, strings.NewReader(r.body))
	testkit.Must(t, err)
	for pair := range slices.Chunk(r.header, 2) {
		out.Header[pair[0]] = []string{pair[1]}
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(out)
	testkit.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	var cookies []string
	for _, cookie := range response.Cookies() {
		cookies = append(cookies, cookie.Name+"="+cookie.Value)
	}
	return reply{response.StatusCode, string(body), strings.Join(cookies, "; ")}
}
