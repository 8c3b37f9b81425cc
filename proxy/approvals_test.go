package proxy_test

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/proxy"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

const (
	askerAgent = "asker: {user: administrator, grant: [edit_posts, delete_posts], grant_with_approval: [publish_posts, upload_files]}\n"

	publishNew   = "POST " + postsURL + ` {"title":"once","status":"publish"}`
	publishDraft = "POST " + postsURL + `/{own_draft_post} {"title":"once","status":"publish"}`
	trashDraft   = "DELETE " + postsURL + "/{own_draft_post}"
	statusURL    = "/_gateway/v1/approvals/"
)

func startAsker(t *testing.T, top string) (*gatewaytest.Gateway, *gatewaytest.Agent) {
	t.Helper()
	g := startWith(t, gatewaytest.Config{Agents: askerAgent + personAgent, Top: top})
	return g, g.Agent(t, "asker")
}

// heldID sends a request that must be held, and returns its approval's id.
func heldID(t *testing.T, agent *gatewaytest.Agent, request string, header ...string) string {
	t.Helper()
	id := expect(t, agent, enforce.ApprovalRequired, request, header...).Text("data.approval.id")
	if id == "" {
		t.Fatalf("%.200s has no approval", request)
	}
	return id
}

func acceptAs(t *testing.T, g *gatewaytest.Gateway, id string, want approval.Status) {
	t.Helper()
	if a, err := g.Operator().Accept(t.Context(), operator.Named("operator"), id); err != nil || a.Status != want {
		outcome, _ := g.Operator().Approvals.Outcome(t.Context(), id)
		t.Fatalf("accepting left %+v (%s), %v, want %s", a, outcome.Reason, err, want)
	}
}

func wantClosed(t *testing.T, g *gatewaytest.Gateway, id string, want approval.Status) {
	t.Helper()
	before := g.Site.Fingerprint(t)
	if a, err := g.Operator().Accept(t.Context(), operator.Named("operator"), id); !errors.Is(err, approval.ErrDecided) || a.Status != want {
		t.Errorf("accepting left %+v, %v, want it to be %s already", a, err, want)
	}
	if g.Site.Fingerprint(t) != before {
		t.Error("a closed approval changed the database")
	}
}

// secondGateway shares g's configuration and state, as another process would.
func secondGateway(t *testing.T, g *gatewaytest.Gateway) *proxy.Gateway {
	t.Helper()
	cfg, err := config.Load(g.ConfigPath)
	if err != nil {
		t.Fatal(err)
	}
	second, err := proxy.New(t.Context(), cfg, proxy.Options{Visiting: true, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = second.Close() })
	return second
}

// siteRelay stands before the site. It can be closed, and runs beforeNext, once, ahead of a request.
type siteRelay struct {
	*httptest.Server
	beforeNext atomic.Pointer[func()]
}

func startSiteRelay(t *testing.T, site *wptest.Site) *siteRelay {
	t.Helper()
	target, err := url.Parse(site.URL)
	if err != nil {
		t.Fatal(err)
	}
	relay, onward := new(siteRelay), &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	relay.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hook := relay.beforeNext.Swap(nil); hook != nil {
			(*hook)()
		}
		w.Header().Set("Connection", "close")
		onward.ServeHTTP(w, r)
	}))
	t.Cleanup(relay.Close)
	return relay
}

func TestWhatNeedsAPersonIsHeld(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: askerAgent + personAgent + `
both: {user: administrator, grant: [edit_posts, publish_posts], grant_with_approval: [publish_posts]}
waived: {user: administrator, grant: [edit_posts, delete_posts], grant_with_approval: [publish_posts], unattended: ["* /wp/v2/posts/{id}"]}
forceful: {user: administrator, grant: [edit_posts, delete_posts, delete_published_posts], unattended: ["DELETE /wp/v2/posts/{id}?force"]}`})
	for _, row := range []struct {
		agent, request string
		reason         enforce.Reason
	}{
		{"asker", publishNew, enforce.ApprovalRequired},
		{"asker", trashDraft, enforce.ApprovalRequired},
		{"asker", "DELETE " + postsURL + "/{others_draft_post}", lacks},
		{"both", publishNew, enforce.ApprovalRequired},
		{"waived", publishDraft, enforce.ApprovalRequired},
		{"waived", trashDraft + "?force=true", enforce.ApprovalRequired},
		{"waived", trashDraft, passes},
		{"forceful", trashDraft + "?force=true", passes},
		{"person", "DELETE " + postsURL + "/{others_draft_post}", passes},
	} {
		reply := expect(t, g.Agent(t, row.agent), row.reason, row.request)
		if held := reply.Text("data.approval.status") == "pending"; held != (row.reason == enforce.ApprovalRequired) {
			t.Errorf("%s, %s: %v", row.agent, row.request, reply)
		}
	}
}

func TestARetryGetsTheSameApprovalAndThenTheOutcome(t *testing.T) {
	// The first run of each but the first changes how the call would be judged.
	for _, request := range []string{publishNew, publishDraft, trashDraft + "?force=true"} {
		t.Run(request, func(t *testing.T) {
			g, asker := startAsker(t, "")
			id := heldID(t, asker, request)
			g.Restart(t)
			if again := heldID(t, g.Agent(t, "asker"), request); again != id {
				t.Errorf("the retry got %s, want %s", again, id)
			}
			before := g.Site.Fingerprint(t)
			acceptAs(t, g, id, approval.Accepted)
			after := g.Site.Fingerprint(t)
			status := expect(t, asker, passes, "GET "+statusURL+id)
			for range 2 {
				again := expect(t, asker, passes, request)
				if again.Header.Get("Idempotent-Replayed") != "true" || again.Text("") != status.Text("result.body") {
					t.Errorf("the retry got %v, and the status route %v", again, status)
				}
			}
			if before == after || g.Site.Fingerprint(t) != after {
				t.Error("the call did not run exactly once")
			}
			wantClosed(t, g, id, approval.Accepted)
		})
	}
}

func TestApprovalsExpireAndOutcomesAreForgotten(t *testing.T) {
	g, asker := startAsker(t, "")
	accepted := heldID(t, asker, publishNew)
	acceptAs(t, g, accepted, approval.Accepted)
	g.Reconfigure(t, gatewaytest.Config{Agents: askerAgent, Top: "approvals: {expire: 1s, remember: 1s, max_pending: 1}"})
	expiring := heldID(t, asker, trashDraft)
	testkit.Eventually(t, "the expiry", func() bool { return asker.Do(t, "GET", statusURL+expiring, "").Text("status") == "expired" })
	wantClosed(t, g, expiring, approval.Expired)
	if heldID(t, asker, publishNew) == accepted {
		t.Error("the outcome outlived approvals.remember")
	}
}

func TestARetryThatRacesWithTheAcceptGetsItsOutcome(t *testing.T) {
	// Judged on the published post, the first would be refused, and the second would run again.
	for _, grant := range []string{"edit_posts", "edit_posts, edit_published_posts"} {
		t.Run(grant, func(t *testing.T) {
			site := wptest.Open(t)
			relay := startSiteRelay(t, site)
			g := gatewaytest.Start(t, site, gatewaytest.Config{
				URL: relay.URL, Agents: "asker: {user: administrator, grant: [" + grant + "], grant_with_approval: [publish_posts]}",
			})
			asker, second := g.Agent(t, "asker"), secondGateway(t, g)
			id := heldID(t, asker, publishDraft)
			// After a reload the retry has the site described, between its first look at the approval and its lock.
			if err := g.Reload(t.Context()); err != nil {
				t.Fatal(err)
			}
			relay.beforeNext.Store(new(func() {
				if _, err := second.Operator().Accept(t.Context(), operator.Named("operator"), id); err != nil {
					t.Error(err)
				}
			}))
			if reply := expect(t, asker, passes, publishDraft); reply.Header.Get("Idempotent-Replayed") != "true" {
				t.Errorf("the retry ran for itself: %v", reply)
			}
		})
	}
}

func TestACallThatNoLongerNeedsApprovalRunsOnlyOnce(t *testing.T) {
	g, asker := startAsker(t, "")
	id := heldID(t, asker, publishNew)
	g.Reconfigure(t, gatewaytest.Config{Agents: "asker: {user: administrator, grant: [edit_posts, publish_posts]}"})
	expect(t, asker, passes, publishNew)
	wantClosed(t, g, id, approval.Void)
	wantRepeatedPosts(t, g.Site, "1")
}

func TestManyAcceptersAndRetriesOnTwoGatewaysMakeOnePost(t *testing.T) {
	g, asker := startAsker(t, "")
	gateways := []*proxy.Gateway{g.Gateway, secondGateway(t, g)}
	id := heldID(t, asker, publishNew)
	var winners atomic.Int32
	var all sync.WaitGroup
	for i := range 20 {
		all.Go(func() {
			if _, err := gateways[i%2].Operator().Accept(t.Context(), operator.Named("operator"), id); err == nil {
				winners.Add(1)
			} else if !errors.Is(err, approval.ErrDecided) {
				t.Error(err)
			}
		})
		retry := asker.Request(t, "POST", postsURL, `{"title":"once","status":"publish"}`)
		all.Go(func() {
			if reply, err := asker.Send(retry); err != nil || reply.Status != 201 && reply.Text("data.approval.id") != id {
				t.Errorf("a retry got %v, %v", reply, err)
			}
		})
	}
	all.Wait()
	if winners.Load() != 1 {
		t.Errorf("%d accepters won", winners.Load())
	}
	wantRepeatedPosts(t, g.Site, "1")
}

func TestAcceptingSendsExactlyTheStoredCall(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "echo", `add_action('rest_api_init', fn(): bool => register_rest_route('echo/v1', '/body', [
		'methods' => 'POST', 'permission_callback' => '__return_true', 'callback' => fn(WP_REST_Request $r): array => ['body' => $r->get_body()]]));`)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: askerAgent, Site: `routes: [{match: "POST /echo/v1/body", requires: [read], dangerous: true, markup: []}]`})
	asker := g.Agent(t, "asker")
	const body = `{"big":123456789012345678901234567890,"exact":1.10,"list":[],"none":null,"object":{},"order":{"b":1,"a":null},"text":"é/<\u0000"}`
	acceptAs(t, g, heldID(t, asker, "POST /wp-json/echo/v1/body "+body), approval.Accepted)
	expect(t, asker, passes, "POST /wp-json/echo/v1/body "+body).WantFields(t, map[string]string{"body": body})
}

func TestAnApprovalIsJudgedAgainAndVoided(t *testing.T) {
	site := wptest.Open(t)
	reconfigure := func(agents string) func(*testing.T, *gatewaytest.Agent) {
		return func(t *testing.T, a *gatewaytest.Agent) { a.Gateway.Reconfigure(t, gatewaytest.Config{Agents: agents}) }
	}
	edit := func(method, query, body string) func(*testing.T, *gatewaytest.Agent) {
		return func(t *testing.T, _ *gatewaytest.Agent) {
			site.Direct(t, "editor", method, postsURL+"/{own_draft_post}"+query, body)
		}
	}
	for _, row := range []struct {
		name, reason string
		ttl          time.Duration
		meanwhile    func(*testing.T, *gatewaytest.Agent)
	}{
		{"revoked token", "revoked", time.Hour, func(t *testing.T, a *gatewaytest.Agent) {
			if _, err := a.Gateway.State.Tokens.Revoke(t.Context(), a.TokenID); err != nil {
				t.Fatal(err)
			}
		}},
		{"expired token", "expired", 3 * time.Second, func(t *testing.T, a *gatewaytest.Agent) {
			testkit.Eventually(t, "the expiry", func() bool { return a.Do(t, "GET", whoamiURL, "").Status == 401 })
		}},
		{"narrowed grant", "publish_posts", time.Hour, reconfigure("asker: {user: administrator, grant: [edit_posts]}")},
		{"removed agent", "revoked", time.Hour, reconfigure(personAgent)},
		{"another user", "site or user", time.Hour, reconfigure("asker: {user: editor, grant: [edit_posts, edit_others_posts], grant_with_approval: [publish_posts]}")},
		{"edited object", "has been changed", time.Hour, edit("POST", "", `{"content":"rewritten"}`)},
		{"deleted object", "no such object", time.Hour, edit("DELETE", "?force=true", "")},
	} {
		t.Run(row.name, func(t *testing.T) {
			g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: askerAgent})
			expect(t, g.Agent(t, "asker"), passes, "GET "+whoamiURL) // the site is described before the token's time starts
			signed, token, err := g.State.Tokens.Issue(t.Context(), authn.Request{Agent: "asker", TTL: row.ttl})
			if err != nil {
				t.Fatal(err)
			}
			asker := &gatewaytest.Agent{Gateway: g, Token: signed, TokenID: token.ID}
			id := heldID(t, asker, publishDraft)
			row.meanwhile(t, asker)
			before := site.Fingerprint(t)
			acceptAs(t, g, id, approval.Void)
			if site.Fingerprint(t) != before {
				t.Error("a void approval changed the database")
			}
			if outcome, err := g.Operator().Approvals.Outcome(t.Context(), id); err != nil || !strings.Contains(outcome.Reason, row.reason) {
				t.Errorf("the reason is %q, %v, want it to say %q", outcome.Reason, err, row.reason)
			}
		})
	}
}

func TestARetryAfterTheObjectChangedGetsANewApproval(t *testing.T) {
	g, asker := startAsker(t, "")
	first := heldID(t, asker, publishDraft)
	g.Site.Direct(t, "editor", "POST", postsURL+"/{own_draft_post}", `{"content":"<p>é / \u2028 😀</p>"}`)
	second := heldID(t, asker, publishDraft)
	wantClosed(t, g, first, approval.Void)
	wantApprovalTrail(t, g, first, "hold rest", "allow operator gateway approval.void")
	acceptAs(t, g, second, approval.Accepted)
}

func TestAnApprovalStaysPendingWhileTheSiteIsDown(t *testing.T) {
	site := wptest.Open(t)
	relay := startSiteRelay(t, site)
	g := gatewaytest.Start(t, site, gatewaytest.Config{URL: relay.URL, Agents: askerAgent})
	asker := g.Agent(t, "asker")
	// Only the first looks an object up before it is sent.
	ids := []string{heldID(t, asker, trashDraft), heldID(t, asker, publishNew), heldID(t, asker, uploadText+"kept", textFileHeader...)}
	relay.Close()
	for _, id := range ids {
		if a, err := g.Operator().Accept(t.Context(), operator.Named("operator"), id); err == nil || !strings.Contains(err.Error(), "stays pending") || !a.Waits() || a.DecidedBy != "" {
			t.Errorf("accepting left %+v, %v", a, err)
		}
	}
	g.Reconfigure(t, gatewaytest.Config{Agents: askerAgent})
	for _, id := range ids {
		acceptAs(t, g, id, approval.Accepted)
	}
	wantRepeatedPosts(t, site, "1")
}

func TestACrashInMidFlightLeavesUnknownAndNoSecondRun(t *testing.T) {
	g, asker := startAsker(t, "")
	id := heldID(t, asker, publishNew)
	// This is a claim whose process has died: its lease is not renewed.
	if won, err := g.State.Store.DecideApproval(t.Context(), id, "unknown", "operator", time.Now(), time.Now().Add(300*time.Millisecond), nil); !won {
		t.Fatal(err)
	}
	expect(t, asker, enforce.Unavailable, publishNew).WantFields(t, map[string]string{"data.outcome": "unknown", "data.approval.id": id})
	g.Restart(t)
	expect(t, asker, passes, "GET "+statusURL+id).WantFields(t, map[string]string{"status": "unknown"})
	wantClosed(t, g, id, approval.Unknown)
}

func TestAnErrorFromTheSiteIsFailedOnlyIfNothingWasSaved(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: askerAgent, Site: ratingRule})
	asker := g.Agent(t, "asker")
	g.Site.Plugin(t, "rating", ratingMetaPlugin)
	for body, want := range map[string]approval.Status{
		`{"title":"once","status":"publish","date":"soon"}`:              approval.Failed,
		`{"title":"once","status":"publish","meta":{"rating":"superb"}}`: approval.Unknown,
	} {
		acceptAs(t, g, heldID(t, asker, "POST "+postsURL+" "+body), want)
		if again := asker.Do(t, "POST", postsURL, body); again.Status != 400 || again.Header.Get("Idempotent-Replayed") != "true" {
			t.Errorf("the retry got %v", again)
		}
	}
	wantRepeatedPosts(t, g.Site, "1")
}

func TestARejectionsReasonReachesTheAgent(t *testing.T) {
	g, asker := startAsker(t, "")
	id := heldID(t, asker, publishNew)
	if _, err := g.Operator().Reject(t.Context(), operator.Named("operator"), id, "Not before Monday"); err != nil {
		t.Fatal(err)
	}
	if reply := expect(t, asker, enforce.ApprovalRejected, publishNew); !strings.Contains(reply.Text("message"), "Not before Monday") {
		t.Errorf("the retry got %v", reply)
	}
	expect(t, asker, passes, "GET "+statusURL+id).WantFields(t, map[string]string{"status": "rejected", "reason": "Not before Monday"})
	wantClosed(t, g, id, approval.Rejected)
	wantApprovalTrail(t, g, id, "hold rest", "allow operator operator approval.reject", "deny rest", "allow rest")
}

func TestAnApprovalShowsOnlyToItsOwnerAndNoAgentDecidesIt(t *testing.T) {
	g, asker := startAsker(t, "")
	held := expect(t, asker, enforce.ApprovalRequired, publishNew)
	id, person := held.Text("data.approval.id"), g.Agent(t, "person")
	held.WantFields(t, map[string]string{"data.approval.url": g.URL + statusURL + id})
	expect(t, person, enforce.NotFound, "GET "+statusURL+id)
	expect(t, asker, enforce.NotFound, "GET "+statusURL+"apr_none")
	expect(t, &gatewaytest.Agent{Gateway: g}, enforce.PrincipalUnavailable, "GET "+statusURL+id)
	for _, agent := range []*gatewaytest.Agent{asker, person} {
		expect(t, agent, enforce.NeverAllowed, "POST "+statusURL+id+` {"status":"accepted"}`)
		expect(t, agent, enforce.NeverAllowed, "POST "+statusURL+id+"/accept")
		expect(t, agent, enforce.NotFound, "GET "+statusURL+id+"/accept")
	}
	expect(t, asker, passes, "GET "+statusURL+id).WantFields(t, map[string]string{"status": "pending", "result": ""})
	acceptAs(t, g, id, approval.Accepted)
	expect(t, asker, passes, "GET "+statusURL+id).WantFields(t, map[string]string{"status": "accepted", "result.status": "201"})
	expect(t, g.Agent(t, "asker", "read"), passes, "GET "+statusURL+id).WantFields(t, map[string]string{"status": "accepted", "result": "", "preview": ""})
}

// wantApprovalTrail checks the decision, phase, door, operator and action of each record of an approval.
func wantApprovalTrail(t *testing.T, g *gatewaytest.Gateway, id string, want ...string) {
	t.Helper()
	var got []string
	testkit.Eventually(t, "the approval's records", func() bool {
		got = nil
		for r, err := range audit.List(t.Context(), g.State.AuditDir, audit.Filter{}) {
			if err == nil && r.ApprovalID == id && r.Principal.AgentID == "asker" {
				words := []string{string(r.Decision), string(r.Phase), string(r.Door), r.Operator, r.Action}
				got = append(got, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
			}
		}
		return len(got) >= len(want)
	})
	if strings.Join(got, "; ") != strings.Join(want, "; ") {
		t.Errorf("the records are %q, want %q", got, want)
	}
}

func TestTheAuditLogTiesAnApprovalTogether(t *testing.T) {
	g, asker := startAsker(t, "")
	id := heldID(t, asker, publishNew)
	acceptAs(t, g, id, approval.Accepted)
	expect(t, asker, passes, publishNew)
	wantApprovalTrail(t, g, id, "hold rest", "allow operator operator approval.accept", "allow running rest operator", "allow success rest operator", "allow rest")
}
