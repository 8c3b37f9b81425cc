package clients

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestAPILinksPointAtTheGatewayAndOtherURLsStay(t *testing.T) {
	for _, setup := range []struct{ agent, publicURL string }{{"writer", ""}, {"writer", "https://agents.example.com"}, {"person", ""}} {
		t.Run(setup.agent+" "+setup.publicURL, func(t *testing.T) {
			site := wptest.Open(t)
			config := gatewaytest.Config{Agents: agents}
			if setup.publicURL != "" {
				config.Top = "public_url: " + setup.publicURL
			}
			agent := gatewaytest.Start(t, site, config).Agent(t, setup.agent)
			api := cmp.Or(setup.publicURL, agent.Gateway.URL) + "/wp-json/"

			// Each place is a path into the body, or a header's name and a colon.
			for _, call := range []struct{ method, target, body, places string }{
				{"HEAD", "/", "", "Link:"},
				{"GET", "/wp-json/", "", "routes./wp/v2/posts._links.self.0.href"},
				{"GET", "/wp-json/wp/v2", "", "_links.up.0.href routes./wp/v2/posts._links.self.0.href"},
				{"GET", posts + "?per_page=1&page=2&_embed", "", "Link: 0._links.self.0.href 0._embedded.author.0._links.self.0.href"},
				{"GET", "/?rest_route=/wp/v2/posts&per_page=1", "", "Link: 0._links.collection.0.href"},
				{"HEAD", posts + "?per_page=1", "", "Link:"},
				{"GET", posts + "?per_page=1&_envelope", "", "headers.Link body.0._links.self.0.href"},
				{"GET", posts + "/{own_publish_post}?_embed", "", "_embedded.wp:term.0.0._links.self.0.href"},
				{"GET", "/wp-json/wp/v2/types", "", "post._links.wp:items.0.href"},
				{"GET", "/wp-json/wp/v2/search?_embed", "", "0._links.self.0.href 0._embedded.self.0._links.self.0.href"},
				{"OPTIONS", "/wp-json/wp/v2/tags", "", "_links.self.0.href"},
				{"POST", posts, `{"title":"New"}`, "Location: _links.self.0.href"},
				{"POST", "/wp-json/batch/v1", `{"requests":[{"path":"/wp/v2/posts","body":{"title":"New"}}]}`,
					"responses.0.headers.Location responses.0.body._links.self.0.href"},
			} {
				reply := agent.Allowed(t, call.method, call.target, call.body)
				for place := range strings.FieldsSeq(call.places) {
					link := reply.Text(place)
					if name, isHeader := strings.CutSuffix(place, ":"); isHeader {
						link = reply.Header.Get(name)
					}
					if !strings.HasPrefix(strings.TrimPrefix(link, "<"), api) {
						t.Errorf("%s %s: %s is %q, want it under %s", call.method, call.target, place, link, api)
					}
				}
				whole := fmt.Sprint(reply.Header, reply.Get(""))
				for _, root := range []string{"/wp-json", "/index.php?rest_route", "/?rest_route"} {
					if _, after, found := strings.Cut(whole, site.URL+root); found {
						t.Errorf("%s %s links to the origin's %s%.80s", call.method, call.target, root, after)
					}
				}
			}

			content := fmt.Sprintf(`<a href="%[1]s/wp-json/wp/v2/posts">API</a> {"_links":{"self":[{"href":"%[1]s/wp-json/"}]}}`, site.URL)
			body, _ := json.Marshal(map[string]string{"content": content})
			post := agent.Allowed(t, "POST", posts, string(body))
			file := agent.Allowed(t, "POST", media, picture(t), "Content-Type", "image/png", "Content-Disposition", "attachment; filename=a.png")
			if got := file.Header.Get("Location"); got != api+"wp/v2/media/"+file.Text("id") {
				t.Errorf("an upload's Location is %q", got)
			}
			onlyTheGatewayCalled(t, agent)
			for _, object := range []struct {
				route, fields string
				reply         gatewaytest.Reply
			}{
				{posts, "link guid.rendered permalink_template content.raw content.rendered", post},
				{media, "link guid.rendered source_url description.rendered", file},
			} {
				direct := gatewaytest.Reply(site.Direct(t, "administrator", "GET", object.route+"/"+object.reply.Text("id")+"?context=edit", ""))
				for field := range strings.FieldsSeq(object.fields) {
					// A draft's text is rendered by the gateway, without WordPress's typography.
					if got, want := object.reply.Text(field), direct.Text(field); got != want && field != "content.rendered" || !strings.Contains(got, site.URL) {
						t.Errorf("%s is %q, and the site says %q", field, got, want)
					}
				}
			}
		})
	}
}

func TestNoCookieOrOriginPassesAndNothingIsCacheable(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "sociable", `add_filter('rest_post_dispatch', function (WP_REST_Response $response): WP_REST_Response {
		setcookie('visit', '1');
		$response->header('Expires', 'Fri, 01 Jan 2100 00:00:00 GMT');
		return $response;
	});`)
	browser := []string{"Cookie", "wordpress_logged_in_x=1", "Origin", "https://elsewhere.example", "Access-Control-Request-Method", "POST"}
	direct := site.Direct(t, "", "GET", posts, "", browser...)
	if direct.Header.Get("Set-Cookie") == "" || direct.Header.Get("Access-Control-Allow-Origin") != "https://elsewhere.example" {
		t.Fatalf("the site itself should set a cookie and reflect the origin: %v", direct.Header)
	}
	site.Requests(t)

	gateway := gatewaytest.Start(t, site, gatewaytest.Config{Agents: agents + "\nvisitor: {}"})
	writer, person := gateway.Agent(t, "writer"), gateway.Agent(t, "person")
	nobody := &gatewaytest.Agent{Gateway: gateway}
	for _, call := range []struct {
		agent                *gatewaytest.Agent
		method, target, body string
		status               int
	}{
		{writer, "GET", posts, "", 200},
		{person, "GET", posts, "", 200},
		{gateway.Agent(t, "visitor"), "GET", posts, "", 200},
		{writer, "HEAD", posts, "", 200},
		{writer, "OPTIONS", posts, "", 200},
		{writer, "POST", posts, `{"title":"New"}`, 201},
		{writer, "GET", posts + "?per_page=0", "", 400},
		{writer, "POST", posts, `{"status":"publish"}`, 403},
		{writer, "GET", "/_gateway/v1/whoami", "", 200},
		{nobody, "OPTIONS", posts, "", 401},
		{nobody, "GET", "/", "", 200},
	} {
		reply := call.agent.Do(t, call.method, call.target, call.body, browser...)
		if caching := reply.Header.Values("Cache-Control"); reply.Status != call.status || len(caching) != 1 || caching[0] != "private, no-store" {
			t.Errorf("%s %s: %v with Cache-Control %q", call.method, call.target, reply, caching)
		}
		for name := range reply.Header {
			if name == "Set-Cookie" || name == "Expires" || strings.HasPrefix(name, "Access-Control-") {
				t.Errorf("%s %s: the reply has %s", call.method, call.target, name)
			}
		}
	}
	for _, r := range onlyTheGatewayCalled(t, writer) {
		if r.Header.Get("Cookie") != "" || r.Header.Get("Origin") != "" {
			t.Errorf("%s %s reached the site with %v", r.Method, r.URI, r.Header)
		}
	}
}
