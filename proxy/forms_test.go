package proxy_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
)

func TestEveryFormOfARealClientWorks(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: `writer: {user: administrator, grant: [edit_posts, delete_posts], unattended: ["DELETE /wp/v2/posts/{id}?force"]}`})
	writer := g.Agent(t, "writer")
	const (
		draft, title      = postsURL + "/{own_draft_post}", `{"title":"new"}`
		contentType, form = "Content-Type", "application/x-www-form-urlencoded"
		override          = "X-HTTP-Method-Override"
	)
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+writer.Token))
	for _, row := range []struct {
		name, request string
		header        []string
		path, want    string
	}{
		{"Basic, and a JSON type on GET", "GET " + draft, []string{"Authorization", basic, contentType, "application/json"}, "status", "draft"},
		{"a doubled first slash and a trailing one", "GET /" + draft + "/", nil, "status", "draft"},
		{"through index.php", "GET /index.php" + draft, nil, "status", "draft"},
		{"rest_route", "GET /?rest_route=/wp/v2/posts/{own_draft_post}&_locale=user", nil, "status", "draft"},
		{"lists with brackets", "GET " + postsURL + "?include[]={own_publish_post}&include[]=999", nil, "0.slug", "own_publish_post"},
		{"lists with indexes, and a pair twice", "GET " + postsURL + "?per_page=2&include%5B0%5D={own_publish_post}&per_page=2", nil, "0.slug", "own_publish_post"},
		{"an envelope", "GET " + draft + "?_envelope", nil, "body.status", "draft"},
		{"PUT", "PUT " + draft + " " + title, nil, "title.raw", "new"},
		{"PATCH by override", "POST " + draft + `?_locale=user {"title":"patched"}`, []string{override, "PATCH"}, "title.raw", "patched"},
		{"the id repeated in the body", "POST " + draft + ` {"id":{own_draft_post},"title":"again"}`, nil, "title.raw", "again"},
		{"a form", "POST " + postsURL + " title=caf%C3%A9+%26+%5C&categories[]=1", []string{contentType, form}, "title.raw", `café & \`},
		{"multipart", "POST " + postsURL + " --b\r\nContent-Disposition: form-data; name=\"title\"\r\n\r\nnew\r\n--b--\r\n", []string{contentType, "multipart/form-data; boundary=b"}, "title.raw", "new"},
		{"Expect: 100-continue", "POST " + postsURL + " " + title, []string{"Expect", "100-continue"}, "title.raw", "new"},
		{"DELETE by override, typed but empty", "POST " + draft, []string{override, "DELETE", contentType, "application/json"}, "status", "trash"},
		{"DELETE by _method on GET", "GET " + draft + "?_method=DELETE", nil, "status", "trash"},
		{"force in the body", "DELETE " + draft + ` {"force":true}`, nil, "deleted", "true"},
		{"force in the query", "DELETE " + draft + "?force=true", nil, "deleted", "true"},
	} {
		t.Run(row.name, func(t *testing.T) {
			got := expect(t, writer, passes, row.request, row.header...).Text(row.path)
			if strings.ReplaceAll(got, "&amp;", "&") != row.want {
				t.Errorf("%s is %q, want %q", row.path, got, row.want)
			}
			if row.want == "trash" || row.path == "deleted" {
				g.Site.Reset(t)
			}
		})
	}
	if head := expect(t, writer, passes, "HEAD "+postsURL); len(head.Body) > 0 || head.Header.Get("X-WP-Total") == "" {
		t.Errorf("HEAD gave %v with %v", head, head.Header)
	}
}

func TestDiscoveryAndPagingKeepAClientOnTheGateway(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: drafterAgent})
	stranger, drafter := &gatewaytest.Agent{Gateway: g}, g.Agent(t, "drafter")
	for _, method := range []string{"HEAD", "GET"} {
		reply := expect(t, stranger, passes, method+" /")
		if want := fmt.Sprintf(`<%s/wp-json/>; rel="https://api.w.org/"`, g.URL); reply.Header.Get("Link") != want || len(reply.Body) > 0 {
			t.Errorf("%s / gave %v with %v", method, reply, reply.Header)
		}
	}
	expect(t, stranger, enforce.PrincipalUnavailable, "GET /wp-json/")
	expect(t, stranger, enforce.PrincipalUnavailable, "GET /?rest_route=/")
	if seen := g.Site.Requests(t); len(seen) > 0 {
		t.Errorf("a stranger caused %v", seen)
	}
	expect(t, drafter, passes, "GET /wp-json/").WantFields(t, map[string]string{"name": "Lab"})

	first := expect(t, drafter, passes, "GET "+postsURL+"?per_page=1&orderby=id")
	link, _, _ := strings.Cut(first.Header.Get("Link"), ">")
	next, onGateway := strings.CutPrefix(link, "<"+g.URL)
	if !onGateway {
		t.Fatalf("the next page is at %s", link)
	}
	if got := column(first, "slug") + " " + column(expect(t, drafter, passes, "GET "+next), "slug"); got != "others_publish_post own_publish_post" {
		t.Errorf("two pages hold %s", got)
	}
}

func TestTheAdminRoutesAreOnlyOnTheAdminListener(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent})
	for _, path := range []string{"/metrics", "/healthz", "/readyz"} {
		expect(t, g.Agent(t, "person"), enforce.NeverAllowed, "GET "+path)
		if reply := g.AdminGet(t, path); reply.Status != 200 {
			t.Errorf("%s: %v", path, reply)
		}
	}
	const counted = `gateway_decisions_total{agent="person",decision="deny",reason="never_allowed",site="blog"} 3`
	if !strings.Contains(string(g.AdminGet(t, "/metrics").Body), counted) {
		t.Errorf("the metrics lack %s", counted)
	}
}
