package site_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/untidy"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

const (
	writer = `writer: {user: administrator, grant: [edit_posts, delete_posts], unattended: ["DELETE /wp/v2/posts/{id}"]}`
	posts  = "/wp-json/wp/v2/posts"
)

func TestUntidySitesWork(t *testing.T) {
	wp := untidy.Open(t)
	admin := wp.Users["administrator"]
	declared := fmt.Sprintf("administrator: {password: %q, id: %d, capabilities: [read, edit_posts, delete_posts, edit_others_posts]}", admin.Password, admin.ID)
	for _, row := range []struct {
		name        string
		condition   untidy.Condition
		path, users string
	}{
		{name: "plain permalinks", condition: untidy.PlainPermalinks},
		{name: "a subdirectory", condition: untidy.Subdirectory, path: "/blog"},
		{name: "a changed prefix", condition: untidy.ChangedPrefix},
		{name: "user routes removed", condition: untidy.RemovedUsers, users: declared},
		{name: "user routes behind a firewall", condition: untidy.BlockedUsers, users: declared},
		{name: "a byte order mark", condition: untidy.BufferedBOM},
		{name: "a byte order mark that costs the headers", condition: untidy.UnbufferedBOM},
		{name: "compressed replies", condition: untidy.Compressed},
		{name: "PUT and DELETE blocked", condition: untidy.BlockedMethods},
		{name: "rest_route refused", condition: untidy.NoRESTRoute},
		{name: "all but /wp-json/ redirected", condition: untidy.OnlyWPJSON},
		{name: "application passwords only at /wp-json/", condition: untidy.PasswordsOnlyAtWPJSON},
		{name: "no rewriting", condition: untidy.All(untidy.NoRewriting, untidy.PlainPermalinks)},
		{name: "a page cache", condition: untidy.PageCache},
		{name: "members only", condition: untidy.MembersOnly(http.StatusUnauthorized)},
		{name: "no-cache headers for nobody", condition: untidy.NoCacheHeaders(false)},
		{name: "several at once", condition: untidy.All(untidy.Subdirectory, untidy.PlainPermalinks, untidy.UnbufferedBOM, untidy.MembersOnly(http.StatusForbidden)), path: "/blog"},
	} {
		t.Run(row.name, func(t *testing.T) {
			row.condition(t, wp)
			g := gatewaytest.Start(t, wp.Site, gatewaytest.Config{Agents: writer, URL: wp.Front + row.path, Users: row.users})
			agent := g.Agent(t, "writer")
			checkReads(t, agent)
			checkPaging(t, agent)
			checkWrites(t, agent)
		})
	}
}

func checkReads(t *testing.T, agent *gatewaytest.Agent) {
	t.Helper()
	g := agent.Gateway
	post := agent.Allowed(t, "GET", posts+"/{own_draft_post}?_embed", "")
	if got, want := post.Text("_links.self.0.href"), g.Site.Expand(g.URL+posts+"/{own_draft_post}"); got != want {
		t.Errorf("the self link is %q, want %q", got, want)
	}
	for _, href := range regexp.MustCompile(`"href":"([^"]*)"`).FindAllSubmatch(post.Body, -1) {
		if link := strings.ReplaceAll(string(href[1]), `\/`, "/"); !strings.HasPrefix(link, g.URL+"/wp-json/") && !strings.HasPrefix(link, "https://api.w.org/") {
			t.Errorf("the link %s leads away from the gateway", link)
		}
	}
	if reply := agent.Do(t, "GET", posts+"/{others_draft_post}", ""); reply.Reason() != enforce.CapabilityNotPermitted {
		t.Errorf("reading another's draft: %v", reply)
	}
	if reply := agent.Do(t, "GET", posts+"?per_page=0", ""); reply.Status != http.StatusBadRequest || reply.Text("code") != "rest_invalid_param" {
		t.Errorf("the site's own error came as %v", reply)
	}
}

var nextLink = regexp.MustCompile(`<([^>]*)>; rel="next"`)

// checkPaging follows a list of two drafts, one of them hidden, and three published posts.
func checkPaging(t *testing.T, agent *gatewaytest.Agent) {
	t.Helper()
	var titles []string
	pages := 0
	for target := posts + "?status=draft,publish&per_page=2&orderby=id&order=asc"; target != "" && pages < 5; pages++ {
		page := agent.Allowed(t, "GET", target, "")
		for i := 0; page.Get(fmt.Sprint(i)) != nil; i++ {
			titles = append(titles, page.Text(fmt.Sprint(i, ".title.rendered")))
		}
		if total := page.Header.Get("X-WP-TotalPages"); total != "3" {
			t.Errorf("X-WP-TotalPages is %q, want 3", total)
		}
		target = ""
		if next := nextLink.FindStringSubmatch(page.Header.Get("Link")); next != nil {
			var ours bool
			if target, ours = strings.CutPrefix(next[1], agent.Gateway.URL); !ours || strings.Contains(target, "_gateway") || strings.Contains(target, "rest_route") {
				t.Fatalf("the next page is at %s", next[1])
			}
		}
	}
	if want := []string{"Hello world!", "own_draft_post", "own_publish_post", "others_publish_post"}; !slices.Equal(titles, want) || pages != 3 {
		t.Errorf("%d pages held %q, want 3 with %q", pages, titles, want)
	}
}

func checkWrites(t *testing.T, agent *gatewaytest.Agent) {
	t.Helper()
	g := agent.Gateway
	created := agent.Allowed(t, "POST", posts, `{"title":"New"}`)
	id := created.Text("id")
	if got := created.Header.Get("Location"); created.Status != http.StatusCreated || got != g.URL+posts+"/"+id {
		t.Errorf("creating gave status %d and Location %q", created.Status, got)
	}
	agent.Allowed(t, "PUT", posts+"/"+id, `{"title":"Changed"}`)

	// The same look-up again must see what a person has done since.
	g.Site.Exec(t, "UPDATE wp_posts SET post_status = 'publish' WHERE ID = ?", id)
	agent.Refused(t, enforce.CapabilityNotPermitted, "PUT", posts+"/"+id, `{"title":"Changed again"}`)
	g.Site.Exec(t, "UPDATE wp_posts SET post_status = 'draft' WHERE ID = ?", id)

	agent.Allowed(t, "DELETE", posts+"/"+id, "")
	if got := g.Site.Rows(t, "SELECT post_title, post_status FROM wp_posts WHERE ID = ?", id); !slices.Equal(got[0], []string{"Changed", "trash"}) {
		t.Errorf("the post is now %q", got)
	}
}

func TestAByteOrderMarkMayComeAndGo(t *testing.T) {
	wp := untidy.Open(t)
	agent := gatewaytest.Start(t, wp.Site, gatewaytest.Config{Agents: writer}).Agent(t, "writer")
	for name, first := range map[string]func(*testing.T){
		"before a read": func(t *testing.T) { checkPaging(t, agent) },
		"before a write that fails": func(t *testing.T) {
			if reply := agent.Do(t, "POST", posts, `{"date":"soon"}`); reply.Status != http.StatusBadRequest {
				t.Errorf("got %v, want the site's 400", reply)
			}
		},
	} {
		checkPaging(t, agent)
		t.Run(name, func(t *testing.T) {
			untidy.UnbufferedBOM(t, wp)
			first(t)
		})
	}
}

func TestASubscriberIsNotTakenForAVisitor(t *testing.T) {
	wp := untidy.Open(t)
	untidy.All(untidy.NoCacheHeaders(false), untidy.MembersOnly(http.StatusForbidden))(t, wp)
	g := gatewaytest.Start(t, wp.Site, gatewaytest.Config{Agents: "reader: {user: subscriber}\nvisitor: {}"})
	g.Agent(t, "reader").Allowed(t, "GET", posts, "")
	if reply := g.Agent(t, "visitor").Refused(t, enforce.SiteMisbehaved, "GET", posts, ""); !strings.Contains(reply.Text("message"), "only to users") {
		t.Errorf("an agent without a user got %v", reply)
	}
}

func TestEveryRequestNamesTheGatewayAndUsesGETOrPOST(t *testing.T) {
	wp := wptest.Open(t)
	checkWrites(t, gatewaytest.Start(t, wp, gatewaytest.Config{Agents: writer}).Agent(t, "writer"))
	requests := wp.Requests(t)
	if len(requests) == 0 {
		t.Fatal("no request reached the site")
	}
	for _, r := range requests {
		if r.Header.Get("User-Agent") != site.UserAgent || r.Method != "GET" && r.Method != "POST" || r.Header.Get("X-Wp-Nonce") != "" {
			t.Errorf("%s %s came with %v", r.Method, r.URI, r.Header)
		}
	}
}
