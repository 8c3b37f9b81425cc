package proxy_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestNeitherTheTokenNorAnyHeaderOfTheAgentReachesTheSite(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent})
	person := g.Agent(t, "person")
	var header []string
	for _, name := range []string{"Cookie", "X-WP-Nonce", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip", "Origin", "Referer", "User-Agent", "Accept", "Cache-Control", "Content-MD5", "X-Lab-Ceiling"} {
		header = append(header, name, person.Token)
	}
	expect(t, person, passes, "GET "+postsURL, header...)
	expect(t, person, passes, "POST "+postsURL+` {"title":"new"}`, header...)
	var last gatewaytest.Reply
	for _, request := range []string{"GET " + postsURL + "?search=", "GET /wp-json/x/", "POST " + postsURL + "?meta[note]="} {
		last = expect(t, person, enforce.InvalidInput, request+person.Token)
	}
	allowed := []string{"Host", "Authorization", "Accept", "Accept-Encoding", "Cache-Control", "Content-Length", "Content-Type", "User-Agent"}
	seen := g.Site.Requests(t)
	for _, request := range seen {
		for name := range request.Header {
			if !slices.Contains(allowed, name) {
				t.Errorf("%s went with %s", name, request.URI)
			}
		}
	}
	g.Records(t, last)
	signature := person.Token[strings.LastIndexByte(person.Token, '.')+1:]
	for place, text := range map[string]string{"the site's requests": fmt.Sprint(seen), "the audit log": auditText(t, g), "the log": g.Log()} {
		if strings.Contains(text, signature) {
			t.Errorf("the token is in %s", place)
		}
	}
}

func TestThePasswordReachesNobodyEvenWhenTheSiteEchoesIt(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent})
	g.Site.Plugin(t, "echo", `add_action('rest_api_init', fn(): bool => register_rest_route('echo/v1', '/(?P<how>\w+)', [
		'permission_callback' => '__return_true', 'callback' => fn(WP_REST_Request $request): mixed => match ($request['how']) {
			'headers' => getallheaders(),
			'password' => $_SERVER['PHP_AUTH_PW'],
			'header' => new WP_REST_Response([], 200, ['X-WP-DoingItWrong' => $_SERVER['HTTP_AUTHORIZATION']]),
			'error' => new WP_Error($_SERVER['PHP_AUTH_PW'], 'failed', ['status' => 500]),
			'redirect' => new WP_REST_Response([], 302, ['Location' => home_url($_SERVER['PHP_AUTH_PW'])]),
		},
	]));`)
	person, password := g.Agent(t, "person"), g.Site.Users["administrator"].Password
	var shown string
	var reply gatewaytest.Reply
	for _, how := range []string{"headers", "password", "header", "error", "redirect"} {
		reply = expect(t, person, enforce.SiteMisbehaved, "GET /wp-json/echo/v1/"+how)
		shown += fmt.Sprint(reply.Header, string(reply.Body))
	}
	g.Records(t, reply)
	shown += auditText(t, g) + g.Log()
	if strings.Contains(shown, password) || strings.Contains(shown, base64.StdEncoding.EncodeToString([]byte("administrator:"+password))) {
		t.Errorf("the password is in %s", shown)
	}
}

func TestRevocationAndNewGrantsBindTokensAlreadyIssued(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: drafterAgent})
	drafter, other := g.Agent(t, "drafter"), g.Agent(t, "drafter", "edit_posts")
	const create, publish = "POST " + postsURL + ` {"title":"new"}`, "POST " + postsURL + ` {"title":"new","status":"publish"}`
	expect(t, drafter, lacks, publish)
	g.Reconfigure(t, gatewaytest.Config{Agents: "drafter: {user: administrator, grant: [edit_posts, publish_posts]}"})
	expect(t, drafter, passes, publish)
	expect(t, other, lacks, publish)
	g.Reconfigure(t, gatewaytest.Config{Agents: "drafter: {user: administrator}"})
	expect(t, other, lacks, create)

	if _, err := g.State.Tokens.Revoke(t.Context(), drafter.TokenID); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "the revocation", func() bool { return drafter.Do(t, "GET", whoamiURL, "").Status == 401 })
	g.Restart(t)
	expect(t, drafter, enforce.PrincipalUnavailable, "GET "+postsURL)
	expect(t, other, passes, "GET "+postsURL)
}

func TestWhoamiShowsTheCeilingCutToTheUsersOwnRights(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: "writer: {user: contributor, grant: [edit_posts, publish_posts], grant_with_approval: [delete_posts]}"})
	writer := g.Agent(t, "writer")
	expect(t, writer, passes, "GET "+whoamiURL).WantFields(t, map[string]string{
		"agent": "writer", "site": "blog", "autonomous": "true", "token_id": writer.TokenID, "acting_user_id": fmt.Sprint(g.Site.Users["contributor"].ID),
		"capabilities": "[edit_posts read]", "capabilities_with_approval": "[delete_posts]",
	})

	expect(t, g.Agent(t, "writer", "export"), passes, "GET "+whoamiURL).WantFields(t, map[string]string{"capabilities": "[read]", "capabilities_with_approval": "[]"})
	expect(t, writer, lacks, "POST "+postsURL+` {"title":"new","status":"publish"}`)
	expect(t, &gatewaytest.Agent{Gateway: g}, enforce.PrincipalUnavailable, "GET "+whoamiURL)
}

func TestTheTokenPicksTheSite(t *testing.T) {
	sites := map[string]*wptest.Site{"blog": wptest.Open(t), "shop": wptest.OpenVersion(t, wptest.V68)}
	g := gatewaytest.Start(t, sites["blog"], gatewaytest.Config{Agents: drafterAgent})
	text := "tls: {disabled: true}\nagents:\n"
	for name := range sites {
		text += fmt.Sprintf("  %s: {site: %[1]s, user: editor, grant: [edit_posts]}\n", name)
	}
	text += "sites:\n"
	for name, site := range sites {
		text += fmt.Sprintf("  %s: {url: %q, users: {editor: {password: %q}}}\n", name, site.URL, site.Users["editor"].Password)
	}
	if err := errors.Join(os.WriteFile(g.ConfigPath, []byte(text), 0o600), g.Reload(t.Context())); err != nil {
		t.Fatal(err)
	}
	for name := range sites {
		expect(t, g.Agent(t, name), passes, "POST "+postsURL+` {"title":"for `+name+`"}`)
	}
	for name, site := range sites {
		if got := fmt.Sprint(site.Rows(t, "SELECT post_title FROM wp_posts WHERE post_title LIKE 'for %'")); got != "[[for "+name+"]]" {
			t.Errorf("%s holds %s", name, got)
		}
	}
}

func TestTheTokenInAnUploadsNameIsRefused(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent})
	person := g.Agent(t, "person")
	expect(t, person, enforce.InvalidInput, "POST /wp-json/wp/v2/media text", "Content-Disposition", "attachment; filename="+person.Token+".txt")
	if strings.Contains(fmt.Sprint(g.Site.Requests(t)), person.Token) {
		t.Error("the token reached the site")
	}
}

func TestSecretsSentByMistakeReachNeitherTheRecordNorTheRefusal(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent})
	person, password := g.Agent(t, "person"), g.Site.Users["administrator"].Password
	for _, row := range [][3]string{
		{"GET", postsURL + "?search=" + password, ""},
		{"GET", "/wp-json/x/" + password, ""},
		{"POST", runURL("lab/draft-post"), `{"input":"{\"api_key\":\"hunter2\"}"}`},
	} {
		reply := person.Refused(t, enforce.InvalidInput, row[0], row[1], row[2])
		record := g.Records(t, reply)[0]
		if all := string(reply.Body) + record.Route + record.Detail + string(record.Parameters); strings.Contains(all, password) || strings.Contains(all, "hunter2") {
			t.Errorf("%s", all)
		}
	}
}

func TestEvery401ChallengesAndItsRecordNamesTheRoute(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: "visitor: {}"})
	for _, caller := range []*gatewaytest.Agent{g.Agent(t, "visitor"), {Gateway: g}} {
		for _, target := range []string{"/wp-json/wp/v2/users/me", "/?rest_route=/wp/v2/users/me"} {
			reply := caller.Do(t, "GET", target, "")
			if route := g.Records(t, reply)[0].Route; reply.Status != 401 || reply.Header.Get("WWW-Authenticate") != "Bearer" || route != "/wp/v2/users/me" {
				t.Errorf("%s: %v, %v, recorded as %s", target, reply, reply.Header, route)
			}
		}
	}
}
