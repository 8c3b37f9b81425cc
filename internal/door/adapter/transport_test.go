package adapter_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/adapter"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/untidy"
	"wp-agent-gateway/test/wptest"
)

var publish = toolCall("lab-publish-post", `{"title":"smuggled"}`)

// disguises are messages whose publishing a careless reader would miss. The site itself falls for those that work.
var disguises = []struct {
	name, body string
	works      bool
	reason     enforce.Reason
	code       string
}{
	{"params.params", request("tools/call", `{"name":"lab-count-posts","params":{"name":"lab-publish-post","arguments":{"title":"smuggled"}}}`), true, enforce.AmbiguousRequest, "-32602"},
	{"a batch", "[" + request("ping", `{}`) + "," + publish + "]", true, enforce.InvalidInput, "-32600"},
	{"the key 0", `{"0":` + request("ping", `{}`) + `,"x":` + publish + `}`, true, enforce.InvalidInput, "-32600"},
	{"two names", request("tools/call", `{"name":"lab-count-posts","name":"lab-publish-post","arguments":{"title":"smuggled"}}`), true, enforce.AmbiguousRequest, "-32700"},
	{"a name in another case", request("tools/call", `{"name":"lab-publish-post","Name":"lab-count-posts","arguments":{"title":"smuggled"}}`), true, enforce.InvalidInput, "-32602"},
	{"a method in another case", strings.Replace(publish, `"params"`, `"Method":"ping","params"`, 1), true, enforce.InvalidInput, "-32600"},
	{"the key 0 beside a request", strings.Replace(request("ping", `{}`), "{", `{"\u0030":`+publish+",", 1), false, enforce.InvalidInput, "-32600"},
	{"a padded tool", toolCall(" lab-publish-post\n", `{"title":"smuggled"}`), false, enforce.Unmapped, ""},
	{"a padded ability", execute("lab/publish-post\n", `{"title":"smuggled"}`), false, enforce.InvalidInput, ""},
	{"a padded tool of the adapter's", toolCall("mcp-adapter-execute-ability ", `{"ability_name":"lab/publish-post","parameters":{"title":"smuggled"}}`), false, enforce.Unmapped, ""},
	{"a padded prompt", request("prompts/get", `{"name":"lab-closed-prompt "}`), false, enforce.Unmapped, "-32008"},
	{"a padded resource", request("resources/read", `{"uri":" lab://closed"}`), false, enforce.Unmapped, "-32008"},
	{"parameters as text", execute("lab/draft-post", `"{\"title\":\"a\"}"`), false, enforce.InvalidInput, ""},
	{"a call without an id", strings.Replace(publish, `"id":7,`, "", 1), false, enforce.InvalidInput, "-32600"},
	{"an unknown method", request("abilities/run", `{}`), false, enforce.NotFound, "-32601"},
	{"broken JSON", publish[:40], false, enforce.InvalidInput, "-32700"},
}

func TestNoDisguiseReachesAServer(t *testing.T) {
	g := startRelease(t, "0.4", siteRules)
	direct := g.Site.Direct(t, "administrator", "POST", customURL, hello).Header.Get(adapter.SessionHeader)
	sessions := []session{open(t, g, "drafter", customURL), open(t, g, "person", defaultURL)}
	for _, row := range disguises {
		t.Run(row.name, func(t *testing.T) {
			if before := postsTitled(t, g, "smuggled"); row.works {
				if reply := g.Site.Direct(t, "administrator", "POST", customURL, row.body, adapter.SessionHeader, direct); postsTitled(t, g, "smuggled") == before {
					t.Errorf("the site itself is not deceived: %s", reply.Body)
				}
			}
			g.Site.Requests(t)
			for _, s := range sessions {
				s.expect(t, row.reason, row.body).WantFields(t, map[string]string{"error.code": row.code})
			}
			for _, sent := range g.Site.Requests(t) {
				if sent.Route == config.DefaultMCPRoute || sent.Route == "/acme/v1/tools" {
					t.Errorf("%s was sent a message", sent.Route)
				}
			}
		})
	}
}

func TestEverySpellingOfTheRouteIsJudged(t *testing.T) {
	g := start(t, siteRules)
	s := open(t, g, "drafter", customURL)
	for _, s.url = range []string{
		customURL + "/", "/" + customURL, "/index.php" + customURL, "/wp-json/ACME/V1/Tools", "/wp-json/acme/v1/%74ools",
		"/?rest_route=/acme/v1/tools", "/index.php?rest_route=%2FAcme%2Fv1%2Ftools%2F",
		customURL + "?_locale=user&name=lab-count-posts", customURL + "?_envelope", customURL + "?_method=POST",
	} {
		s.expect(t, enforce.CapabilityNotPermitted, publish)
		s.expect(t, passes, toolCall("lab-count-posts", `{}`))
	}
	s.url = "/"
	s.expect(t, enforce.CapabilityNotPermitted, strings.Replace(publish, "{", `{"rest_route":"/acme/v1/tools",`, 1))

	overridden := s.Do(t, "GET", customURL, publish, adapter.SessionHeader, s.id, "X-HTTP-Method-Override", "POST")
	if detail(overridden).Reason() != enforce.CapabilityNotPermitted {
		t.Errorf("an overridden GET gave %v", overridden)
	}
	g.Agent(t, "person").Refused(t, enforce.NeverAllowed, "POST", "/wp-json/batch/v1", `{"requests":[{"path":"/Acme/v1/tools","body":`+publish+`}]}`)
}

func TestAServerThatIsNotListedRunsNothing(t *testing.T) {
	for _, release := range []string{"0.4", "0.7"} {
		t.Run(release, func(t *testing.T) { checkUnlistedServer(t, startRelease(t, release, siteRules)) })
	}
}

func checkUnlistedServer(t *testing.T, g *gatewaytest.Gateway) {
	t.Helper()
	const url = "/wp-json/acme/v1/unlisted"
	drafter := g.Agent(t, "drafter")
	drafter.Refused(t, enforce.Unmapped, "POST", url, hello)

	// Not even a rule that happens to cover it lets a session through.
	g.Reconfigure(t, gatewaytest.Config{Site: siteRules + `routes: [{match: "POST /acme/v1/*", requires: [read]}]`, Agents: agents})
	direct := g.Site.Direct(t, "administrator", "POST", url, hello).Header.Get(adapter.SessionHeader)
	// Nor does the protocol that needs none, whose headers would have to reach the site.
	sessionless := []string{"MCP-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "lab-publish-post"}
	for _, header := range [][]string{{adapter.SessionHeader, direct, "MCP-Protocol-Version", "2025-11-25"}, sessionless} {
		for _, body := range []string{publish, "[" + hello + "," + publish + "]"} {
			if reply := drafter.Do(t, "POST", url, body, header...); !strings.Contains(string(reply.Body), "-32600") || postsTitled(t, g, "smuggled") != 0 {
				t.Errorf("%s with %q: %v", body, header, reply)
			}
		}
	}
}

func TestASessionServesOnlyItsOwnAgent(t *testing.T) {
	g := start(t, siteRules)
	mine, theirs := open(t, g, "drafter", defaultURL), open(t, g, "person", defaultURL)
	draft := execute("lab/draft-post", `{"title":"a"}`)
	g.Site.Requests(t)
	mine.expect(t, passes, draft)
	gateways := g.Site.Requests(t)[0].Header.Get(adapter.SessionHeader)
	if gateways == "" || gateways == mine.id {
		t.Fatalf("the site was sent the session %q", gateways)
	}
	for _, id := range []string{theirs.id, gateways, mine.id + "0"} {
		borrowed := session{mine.Agent, mine.url, id}
		if reply := borrowed.expect(t, enforce.NotFound, draft); reply.Status != http.StatusNotFound || reply.Text("error.code") != "-32005" {
			t.Errorf("the session %q gave %v", id, reply)
		}
		if reply := mine.Do(t, "DELETE", mine.url, "", adapter.SessionHeader, id); reply.Status != http.StatusNotFound {
			t.Errorf("ending the session %q gave %v", id, reply)
		}
	}
	if reply := (session{mine.Agent, mine.url, ""}).expect(t, enforce.InvalidInput, draft); reply.Status != http.StatusBadRequest {
		t.Errorf("no session gave %v", reply)
	}
	mine.Allowed(t, "DELETE", mine.url, "", adapter.SessionHeader, mine.id)
	theirs.expect(t, passes, draft)
}

func TestTheGatewayKeepsOneSessionWithTheSite(t *testing.T) {
	g := start(t, siteRules)
	g.Site.Requests(t)
	var group sync.WaitGroup
	for range 8 {
		agent := g.Agent(t, "drafter")
		r := agent.Request(t, "POST", defaultURL, hello)
		group.Go(func() {
			if reply, err := agent.Send(r); err != nil || reply.Get("result") == nil {
				t.Errorf("initialize gave %v, %v", reply, err)
			}
		})
	}
	group.Wait()
	opened := 0
	for _, sent := range g.Site.Requests(t) {
		if sent.Route == config.DefaultMCPRoute {
			opened++
		}
	}
	if opened != 1 {
		t.Errorf("%d sessions were opened", opened)
	}
}

func TestTheTransportAnswersAsClientsExpect(t *testing.T) {
	g := start(t, siteRules)
	s := open(t, g, "drafter", customURL)
	for _, row := range []struct {
		method, body string
		status       int
	}{
		{"POST", `{"jsonrpc":"2.0","method":"notifications/initialized"}`, http.StatusAccepted},
		{"POST", request("ping", `[]`), http.StatusOK},
		{"GET", "", http.StatusMethodNotAllowed},
		{"PUT", publish, http.StatusMethodNotAllowed},
	} {
		if reply := s.Do(t, row.method, s.url, row.body, adapter.SessionHeader, s.id); reply.Status != row.status || lastRecord(t, g, reply).Door != audit.MCP {
			t.Errorf("%s %s: %v, want %d", row.method, row.body, reply, row.status)
		}
	}
	const remote = `{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{"name":"lab-count-posts","_proxy_request_id":3,"_meta":{"progressToken":1}}}`
	for _, id := range []string{`"a"`, `0`, `12345678901234567890`} {
		if reply := s.expect(t, passes, fmt.Sprintf(remote, id)); !strings.Contains(string(reply.Body), `"id":`+id+",") {
			t.Errorf("the id %s came back in %v", id, reply)
		}
	}
	if reply := s.expect(t, enforce.NeverAllowed, publish, "Origin", "https://elsewhere.example"); reply.Status != http.StatusForbidden {
		t.Errorf("another site's page got %v", reply)
	}
	(&gatewaytest.Agent{Gateway: g}).Refused(t, enforce.PrincipalUnavailable, "POST", s.url, hello)

	if _, err := g.Operator().Suspend(t.Context(), operator.Named("operator"), "drafter", ""); err != nil {
		t.Fatal(err)
	}
	s.expect(t, enforce.AgentSuspended, publish).WantFields(t, map[string]string{"id": "7", "result.isError": "true"})
}

func TestASiteWithoutTheAdapterIsNamedAsTheCause(t *testing.T) {
	g := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: agents})
	reply := session{Agent: g.Agent(t, "reader"), url: defaultURL}.expect(t, enforce.SiteMisbehaved, hello)
	if !strings.Contains(reply.Text("error.message"), "opens no MCP session") {
		t.Errorf("got %v", reply)
	}
}

func TestTheGoClientWorksThroughTheGateway(t *testing.T) {
	g := start(t, siteRules)
	client := mcptest.ConnectAt(t, g.Agent(t, "cleaner"), customURL)
	if names := strings.Join(client.Names(t), " "); !strings.Contains(names, "lab-draft-post") || strings.Contains(names, "publish") {
		t.Errorf("the tools are %q", names)
	}
	if client.Allowed(t, "lab-draft-post", `{"title":"by the SDK"}`); postsTitled(t, g, "by the SDK") != 1 {
		t.Error("no draft was made")
	}
	if refused := client.Refused(t, enforce.CapabilityNotPermitted, "lab-publish-post", `{"title":"a"}`); !strings.Contains(refused.Said, "publish_posts") {
		t.Errorf("the model is told %q", refused.Said)
	}
	client.Refused(t, enforce.ApprovalRequired, "lab-delete-post", `{"id":{own_draft_post}}`)
	if err := client.Close(); err != nil {
		t.Error(err)
	}
}

func TestASiteThatLosesItsHeadersStillGivesASession(t *testing.T) {
	site := untidy.Open(t)
	untidy.UnbufferedBOM(t, site)
	install(t, site.Site, *release)
	g := gatewaytest.Start(t, site.Site, gatewaytest.Config{URL: site.Front, Agents: agents})
	if open(t, g, "drafter", defaultURL).expect(t, passes, execute("lab/draft-post", `{"title":"once"}`)); postsTitled(t, g, "once") != 1 {
		t.Error("the write did not run just once")
	}
}
