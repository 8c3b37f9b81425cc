package proxy_test

import (
	"fmt"
	"strings"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestOneRequestCannotGatherMoreThanAReplyMayHold(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent, Top: "limits: {reply: 1MiB, site_refresh: 1h}"})
	person := g.Agent(t, "person")

	t.Run("the objects of a batch", func(t *testing.T) {
		var items []string
		for i := range 3 {
			draft := person.Allowed(t, "POST", postsURL+"?_fields=id", fmt.Sprintf(`{"content":"%d%s"}`, i, strings.Repeat("x", 400<<10)))
			items = append(items, `{"path":"/wp/v2/posts/`+draft.Text("id")+`","body":{"content":"Short"}}`)
		}
		refused := expect(t, person, enforce.TooLarge, `POST /wp-json/batch/v1 {"requests":[`+strings.Join(items, ",")+`]}`)
		if !strings.Contains(refused.Text("message"), "limits.reply") {
			t.Errorf("got %v", refused)
		}
		expect(t, person, passes, `POST /wp-json/batch/v1 {"requests":[`+strings.Join(items[:2], ",")+`]}`)
	})

	t.Run("the answers of an MCP batch", func(t *testing.T) {
		ping := `{"jsonrpc":"2.0","method":"ping","id":"` + strings.Repeat("x", 300<<10) + `"}`
		reply := person.Allowed(t, "POST", "/mcp", `[`+ping+`,{"jsonrpc":"2.0","method":"ping","id":2}]`)
		if reply.Get("0.result") == nil || reply.Text("1.id") != "2" || !strings.Contains(reply.Text("1.error.message"), "limits.reply") {
			t.Errorf("the second answer is %s", reply.Get("1"))
		}
	})
}

// pausingPolicy keeps a call to the pages, with all that it holds, in its decision until the test goes on.
type pausingPolicy struct{ paused, resume chan struct{} }

func (pausingPolicy) Offer(principal.Principal, ceilingmap.Tool) bool { return true }

func (p pausingPolicy) Permit(_ principal.Principal, proposal enforce.Proposal) error {
	if proposal.Call.Route == "/wp/v2/pages" {
		close(p.paused)
		<-p.resume
	}
	return nil
}

func TestAWriteWhoseReplyFindsNoRoomIsNotReportedAsNotRun(t *testing.T) {
	policy := pausingPolicy{make(chan struct{}), make(chan struct{})}
	g := startWith(t, gatewaytest.Config{Agents: personAgent, Policy: policy, Top: "limits: {in_flight: 1MiB, site_timeout: 6s, site_refresh: 1h}"})
	g.Site.Plugin(t, "padding", `add_filter('rest_prepare_post', function (WP_REST_Response $r): WP_REST_Response { $r->data['slug'] = str_repeat('x', 1 << 20); return $r; });`)
	person, ended := g.Agent(t, "person"), make(chan error)
	large := person.Request(t, "POST", "/wp-json/wp/v2/pages?_fields=id", `{"content":"`+strings.Repeat("x", 200<<10)+`"}`)
	go func() {
		_, err := person.Send(large)
		ended <- err
	}()
	<-policy.paused
	reply := person.Do(t, "POST", postsURL, `{"title":"Sent"}`)
	close(policy.resume)
	testkit.Must(t, <-ended)
	if message := reply.Text("message"); reply.Status != 503 || reply.Text("data.outcome") != "unknown" || reply.Header.Get("Retry-After") != "" ||
		!strings.Contains(message, "limits.in_flight") || strings.Contains(message, "Nothing was changed") {
		t.Errorf("got %v", reply)
	}
	records := g.Records(t, reply)
	testkit.Equal(t, "the recorded outcome", records[len(records)-1].Phase, audit.Unknown)
	testkit.Equal(t, "the posts stored", len(g.Site.Rows(t, "SELECT 1 FROM wp_posts WHERE post_title = 'Sent' AND post_type = 'post'")), 1)
}

func TestARetryThatWaitsForItsAcceptedCallLeavesItRoom(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "slow", `add_action('rest_after_insert_post', fn(): int => sleep(1));`)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: askerAgent, Top: "limits: {in_flight: 4MiB, site_timeout: 20s, site_refresh: 1h}"})
	// The accepted call fits in its share until its reply comes, and the retry does not fit beside it.
	asker, body := g.Agent(t, "asker"), `{"status":"publish","content":"`+strings.Repeat("x", 195<<10)+`"}`
	id := heldID(t, asker, "POST "+postsURL+" "+body)
	accepted := make(chan error, 1)
	go func() {
		_, err := g.Operator().Accept(t.Context(), operator.Named("operator"), id)
		accepted <- err
	}()
	get := func() *approval.Approval {
		a, err := g.Operator().Approvals.Get(t.Context(), id)
		testkit.Must(t, err)
		return a
	}
	testkit.Eventually(t, "the call to run", func() bool { return !get().Waits() })
	asker.Do(t, "POST", postsURL, body)
	testkit.Must(t, <-accepted)
	testkit.Equal(t, "the approval's status", get().Status, approval.Accepted)
	expect(t, asker, passes, "POST "+postsURL+" "+body)
	testkit.Equal(t, "the posts stored", len(site.Rows(t, "SELECT 1 FROM wp_posts WHERE post_content LIKE 'xxxx%' AND post_type = 'post'")), 1)
}
