package proxy_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/proxy"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/issuertest"
	"wp-agent-gateway/test/testkit"
)

const (
	metadataURL  = "/.well-known/oauth-protected-resource"
	pipelineRule = "{agent: asker, claims: {sub: pipeline}}"
	outsideDraft = "POST " + postsURL + ` {"title":"from outside"}`
	outsidePing  = `POST /mcp {"jsonrpc":"2.0","id":1,"method":"ping"}`
	noPrincipal  = enforce.PrincipalUnavailable
)

var failedFetches = regexp.MustCompile(`gateway_issuer_key_fetches_total\{issuer="corp",result="failure"\} [1-9]`)

// outside is a gateway that trusts a real provider.
type outside struct {
	*gatewaytest.Gateway
	provider *issuertest.Provider
}

func trusting(p *issuertest.Provider, rule, more string) gatewaytest.Config {
	return gatewaytest.Config{
		Agents: askerAgent + drafterAgent,
		Top:    fmt.Sprintf("issuers: {corp: {issuer: %q, audience: %q, agents: [%s], %s}}", p.URL, issuertest.Audience, rule, more),
	}
}

func startOutside(t *testing.T, more string) outside {
	t.Helper()
	provider := issuertest.Start(t)
	return outside{startWith(t, trusting(provider, pipelineRule, more)), provider}
}

func (o outside) caller(t *testing.T, grant issuertest.Grant) *gatewaytest.Agent {
	t.Helper()
	return &gatewaytest.Agent{Gateway: o.Gateway, Token: o.provider.Token(t, grant)}
}

func awaitRefusal(t *testing.T, agent *gatewaytest.Agent, message string) {
	t.Helper()
	testkit.Eventually(t, message, func() bool {
		return strings.Contains(agent.Do(t, "GET", whoamiURL, "").Text("message"), message)
	})
}

func TestAProvidersTokenActsAsItsAgentAndNoMore(t *testing.T) {
	o := startOutside(t, "")
	agent := o.caller(t, issuertest.Grant{})
	who := expect(t, agent, passes, "GET "+whoamiURL)
	who.WantFields(t, map[string]string{"agent": "asker", "autonomous": "true", "auth_source": "agent_token", "identity": "corp/pipeline"})
	if record := o.Records(t, expect(t, agent, passes, outsideDraft))[0]; record.TokenID != who.Text("token_id") {
		t.Errorf("the record names the token %q, want that of %v", record.TokenID, who)
	}
	expect(t, agent, passes, outsidePing, "Accept", "application/json, text/event-stream")
	expect(t, agent, lacks, "GET /wp-json/wp/v2/settings")
	expect(t, o.Agent(t, "drafter"), passes, outsideDraft)

	expect(t, o.caller(t, issuertest.Grant{Client: "stranger"}), noPrincipal, outsideDraft)
	expect(t, o.caller(t, issuertest.Grant{Audience: "urn:example:other"}), noPrincipal, outsideDraft)

	expect(t, o.caller(t, issuertest.Grant{Scope: "wp:delete_posts"}), lacks, outsideDraft)
	greedy := o.caller(t, issuertest.Grant{Scope: "wp:edit_posts wp:manage_options wp:publish_posts wp:*"})
	expect(t, greedy, passes, outsideDraft)
	expect(t, greedy, lacks, "GET /wp-json/wp/v2/settings")
	expect(t, greedy, enforce.ApprovalRequired, publishNew)

	if log := o.Log(); strings.Contains(log, agent.Token) || !strings.Contains(log, who.Text("token_id")+" identity=corp/pipeline") {
		t.Errorf("the log must tie the id to the subject, without the token:\n%s", log)
	}
	o.Reconfigure(t, trusting(o.provider, "{agent: asker, claims: {sub: pipeline}, only: []}", ""))
	expect(t, agent, lacks, outsideDraft)
	o.Reconfigure(t, gatewaytest.Config{Agents: askerAgent})
	expect(t, agent, noPrincipal, outsideDraft)
}

func TestAnOutsideTokenIsNeverAPersonEvenIfTheSettingsSaySo(t *testing.T) {
	o := startOutside(t, "")
	cfg, err := config.Load(o.ConfigPath)
	if err != nil {
		t.Fatal(err)
	}
	cfg.Agents["asker"].AuthSource = principal.User
	unchecked, err := proxy.New(t.Context(), cfg, proxy.Options{Visiting: true})
	if err != nil {
		t.Fatal(err)
	}
	defer unchecked.Close()
	request, reply := httptest.NewRequestWithContext(t.Context(), "GET", whoamiURL, nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+o.provider.Token(t, issuertest.Grant{}))
	if unchecked.ServeHTTP(reply, request); reply.Code != http.StatusUnauthorized || !strings.Contains(reply.Body.String(), "human-backed") {
		t.Errorf("got %d %s", reply.Code, reply.Body)
	}
}

func TestAProvidersKeysRotateAndOutlastItsOutage(t *testing.T) {
	o := startOutside(t, "key_refresh: 1s")
	old := o.caller(t, issuertest.Grant{})
	expect(t, old, passes, "GET "+whoamiURL)
	o.provider.Rotate(t)
	current, unused := o.caller(t, issuertest.Grant{}), o.caller(t, issuertest.Grant{})
	expect(t, current, passes, "GET "+whoamiURL)
	expect(t, old, passes, "GET "+whoamiURL)
	o.provider.Retire(t)
	awaitRefusal(t, old, "not signed by a key that its issuer publishes")

	o.provider.Stop()
	testkit.Eventually(t, "a failed fetch", func() bool {
		return failedFetches.Match(o.AdminGet(t, "/metrics").Body)
	})
	o.Reconfigure(t, trusting(o.provider, pipelineRule, "key_refresh: 1s"))
	expect(t, unused, passes, outsideDraft)
	o.Restart(t)
	expect(t, current, enforce.Unavailable, outsideDraft)
	expect(t, o.Agent(t, "drafter"), passes, outsideDraft)
}

func TestOperatorsAndRulesBindOutsideTokensAndTheirHeldCalls(t *testing.T) {
	o := startOutside(t, "")
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	voided := func(id, why string) {
		t.Helper()
		before := o.Site.Fingerprint(t)
		acceptAs(t, o.Gateway, id, approval.Void)
		if outcome, _ := o.Operator().Approvals.Outcome(t.Context(), id); !strings.Contains(outcome.Reason, why) || o.Site.Fingerprint(t) != before {
			t.Errorf("void because %q, want %q and the database unchanged", outcome.Reason, why)
		}
	}
	agent := o.caller(t, issuertest.Grant{})
	for _, row := range [][2]string{
		{"{agent: asker, claims: {sub: someone}}", "no rule"},
		{"{agent: drafter, claims: {sub: pipeline}}", "another agent"},
		{"{agent: asker, claims: {sub: pipeline}, only: [edit_posts]}", "publish_posts"},
	} {
		id := heldID(t, agent, publishNew)
		o.Reconfigure(t, trusting(o.provider, row[0], ""))
		voided(id, row[1])
		o.Reconfigure(t, trusting(o.provider, pipelineRule, ""))
	}

	id := heldID(t, agent, publishNew)
	must(o.Operator().Suspend(t.Context(), operator.Named("operator"), "asker", ""))
	expect(t, agent, enforce.AgentSuspended, outsideDraft)
	wantPostponed(t, o.Gateway, id, "suspended")
	must(o.Operator().Resume(t.Context(), operator.Named("operator"), "asker"))

	id = heldID(t, agent, publishNew)
	must(nil, o.State.Store.RevokeOutsideToken(t.Context(), expect(t, agent, passes, "GET "+whoamiURL).Text("token_id"), time.Now()))
	voided(id, "revoked")
	awaitRefusal(t, agent, "revoked")

	sibling, unseen := o.caller(t, issuertest.Grant{}), o.caller(t, issuertest.Grant{})
	id = heldID(t, sibling, publishNew)
	must(o.State.Store.RevokeAgentTokens(t.Context(), "asker", time.Now()))
	voided(id, "revoked")
	awaitRefusal(t, sibling, "revoked")
	o.Restart(t)
	expect(t, unseen, noPrincipal, outsideDraft)
	testkit.Eventually(t, "a later token to work", func() bool {
		return o.caller(t, issuertest.Grant{}).Do(t, "GET", whoamiURL, "").Status == http.StatusOK
	})
}

func TestAHeldCallOutlivesItsOutsideToken(t *testing.T) {
	o := startOutside(t, "")
	later := o.caller(t, issuertest.Grant{})
	var brief *gatewaytest.Agent
	var id string
	testkit.Eventually(t, "a hold within a token's life", func() bool {
		brief = o.caller(t, issuertest.Grant{Seconds: 2})
		id = brief.Do(t, "POST", postsURL, `{"title":"once","status":"publish"}`).Text("data.approval.id")
		return id != ""
	})
	awaitRefusal(t, brief, "expired")
	if again := heldID(t, later, publishNew); again != id {
		t.Errorf("under a new token the call is held as %s, want %s", again, id)
	}
	o.provider.Stop()
	if a, err := secondGateway(t, o.Gateway).Operator().Accept(t.Context(), operator.Named("operator"), id); err != nil || a.Status != approval.Accepted {
		t.Fatalf("accepting left %+v, %v", a, err)
	}
	expect(t, later, passes, publishNew).WantFields(t, map[string]string{"status": "publish"})
}

func TestA401LeadsAClientToTheProvider(t *testing.T) {
	o := startOutside(t, "")
	nobody := &gatewaytest.Agent{Gateway: o.Gateway}
	for request, resource := range map[string]string{"GET " + postsURL: "", outsidePing: "/mcp", "GET /mcp": "/mcp"} {
		for token, wantError := range map[string]string{"": "", "junk": "invalid_token"} {
			method, rest, _ := strings.Cut(request, " ")
			target, body, _ := strings.Cut(rest, " ")
			reply := (&gatewaytest.Agent{Gateway: o.Gateway, Token: token}).Do(t, method, target, body)
			challenges, err := oauthex.ParseWWWAuthenticate(reply.Header.Values("WWW-Authenticate"))
			if reply.Status != http.StatusUnauthorized || err != nil || len(challenges) != 1 || challenges[0].Params["error"] != wantError {
				t.Fatalf("%s: %v with %v, %v", request, reply, challenges, err)
			}
			metadata, err := oauthex.GetProtectedResourceMetadata(t.Context(), challenges[0].Params["resource_metadata"], o.URL+resource, http.DefaultClient)
			if err != nil || fmt.Sprint(metadata.AuthorizationServers) != "["+o.provider.URL+"]" {
				t.Errorf("%s: the metadata is %+v, %v", request, metadata, err)
			}
		}
	}

	hidden := trusting(o.provider, pipelineRule, "unlisted: true")
	hidden.Top += "\npublic_url: https://agents.example.com"
	o.Reconfigure(t, hidden)
	expect(t, nobody, passes, "GET "+metadataURL+"/mcp").WantFields(t, map[string]string{"resource": "https://agents.example.com/mcp", "authorization_servers": ""})
	expect(t, nobody, noPrincipal, "GET "+metadataURL+"/other")

	o.Reconfigure(t, gatewaytest.Config{Agents: askerAgent})
	if challenge := expect(t, nobody, noPrincipal, "GET "+metadataURL).Header.Get("WWW-Authenticate"); challenge != "Bearer" {
		t.Errorf("with no issuer the challenge is %q", challenge)
	}
}
